import { truncate } from '../common/text.ts';

/**
 * Where a lifecycle stands. Progressing and Deleting have an open run; the others have none.
 * NotReady waits for something outside the object, such as a member that is offline.
 */
export const STATES = [
  'Progressing',
  'Deleting',
  'Ready',
  'NotReady',
  'Paused',
  'Stalled',
] as const;
export type State = (typeof STATES)[number];

export const isUnderway = (state: State | undefined): boolean =>
  state === 'Progressing' || state === 'Deleting';

/** What a workflow says about its object. `details` is the part that only one kind understands. */
export interface Report<Details = never> {
  state: State;
  /** CamelCase. A change of reason is also an Event. */
  reason: string;
  message: string;
  details?: Details;
  /** Keeps the run open, to look again then. In milliseconds since the epoch. */
  reviewAt?: number;
}

export type ConditionStatus = 'True' | 'False' | 'Unknown';

export interface Condition {
  type: string;
  status: ConditionStatus;
  reason: string;
  message: string;
  observedGeneration?: number;
  lastTransitionTime: string;
}

export const MAX_MESSAGE_LENGTH = 2000;

/** Kubernetes keeps times to the second. */
export const timestamp = (date: Date): string => date.toISOString().replace(/\.\d+Z$/, 'Z');

export interface Moment {
  generation?: number;
  now: string;
}

/** Its time moves only when its status does. */
export function stampCondition(
  condition: Omit<Condition, 'lastTransitionTime'>,
  previous: readonly Condition[],
  { generation, now }: Moment,
): Condition {
  const unchanged = previous.find(
    ({ type, status }) => type === condition.type && status === condition.status,
  );
  return {
    ...condition,
    message: truncate(condition.message, MAX_MESSAGE_LENGTH),
    observedGeneration: generation,
    lastTransitionTime: unchanged?.lastTransitionTime ?? now,
  };
}

/** Ready, Reconciling and Stalled, as kubectl, Flux and Argo CD read them. */
export function conditionsFor(
  { state, reason, message }: Report<unknown>,
  previous: readonly Condition[] = [],
  at: Moment,
): Condition[] {
  const truths = {
    Ready: state === 'Ready',
    Reconciling: isUnderway(state),
    Stalled: state === 'Stalled',
  };
  return Object.entries(truths).map(([type, holds]) => {
    const said = holds || type === 'Ready' ? message : '';
    return stampCondition(
      { type, status: holds ? 'True' : 'False', reason, message: said },
      previous,
      at,
    );
  });
}

export const findCondition = (
  conditions: readonly Condition[] | undefined,
  type: string,
): Condition | undefined => conditions?.find((condition) => condition.type === type);

/** The report that these conditions were made from, as far as they tell. */
export function reportFromConditions(
  conditions: readonly Condition[] | undefined,
): Report | undefined {
  const ready = findCondition(conditions, 'Ready');
  if (!ready) return undefined;
  const holds = (type: string): boolean => findCondition(conditions, type)?.status === 'True';
  const { reason, message } = ready;
  if (holds('Stalled')) return { state: 'Stalled', reason, message };
  if (holds('Reconciling')) return { state: 'Progressing', reason, message };
  if (reason === 'Paused') return { state: 'Paused', reason, message };
  return { state: holds('Ready') ? 'Ready' : 'NotReady', reason, message };
}
