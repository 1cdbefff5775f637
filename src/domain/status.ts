import { truncate } from './text.ts';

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

/** Ready, Reconciling and Stalled, as kubectl, Flux and Argo CD read them. */
export function conditionsFor(
  { state, reason, message }: Report<unknown>,
  previous: readonly Condition[] = [],
  { generation, now }: { generation?: number; now: string },
): Condition[] {
  const truths = {
    Ready: state === 'Ready',
    Reconciling: isUnderway(state),
    Stalled: state === 'Stalled',
  };
  return Object.entries(truths).map(([type, holds]) => {
    const status = holds ? 'True' : 'False';
    const unchanged = previous.find((old) => old.type === type && old.status === status);
    return {
      type,
      status,
      reason,
      message: holds || type === 'Ready' ? truncate(message, MAX_MESSAGE_LENGTH) : '',
      observedGeneration: generation,
      lastTransitionTime: unchanged?.lastTransitionTime ?? now,
    };
  });
}

export const findCondition = (
  conditions: readonly Condition[] | undefined,
  type: string,
): Condition | undefined => conditions?.find((condition) => condition.type === type);

/** The report that these conditions were made from, as far as they tell. */
export function reportIn(conditions: readonly Condition[] | undefined): Report | undefined {
  const ready = findCondition(conditions, 'Ready');
  if (!ready) return undefined;
  const holds = (type: string): boolean => findCondition(conditions, type)?.status === 'True';
  const { reason, message } = ready;
  if (holds('Stalled')) return { state: 'Stalled', reason, message };
  if (holds('Reconciling')) return { state: 'Progressing', reason, message };
  if (reason === 'Paused') return { state: 'Paused', reason, message };
  return { state: holds('Ready') ? 'Ready' : 'NotReady', reason, message };
}
