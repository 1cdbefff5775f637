import { truncate } from '../common/text.ts';

/**
 * The states of a lifecycle. An object that is Progressing or Deleting has an open run. In the
 * other states it has none, unless it waits for a date. NotReady means that the object waits for
 * something outside itself, such as a member that is offline.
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

/** What a workflow reports about its object. `details` holds what is specific to the kind. */
export interface Report<Details = never> {
  state: State;
  /** One CamelCase word. Slipway records an Event whenever the reason changes. */
  reason: string;
  message: string;
  details?: Details;
  /** Keeps the run open and starts another pass at this time, in milliseconds since the epoch. */
  wakeAt?: number;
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

/** A time without its milliseconds, because Kubernetes stores times to the second. */
export const timestamp = (date: Date): string => date.toISOString().replace(/\.\d+Z$/, 'Z');

export interface ConditionStamp {
  generation?: number;
  now: string;
}

/** Completes a condition. Its `lastTransitionTime` changes only when its status changes. */
export function stampCondition(
  condition: Omit<Condition, 'lastTransitionTime'>,
  previous: readonly Condition[],
  { generation, now }: ConditionStamp,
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
  at: ConditionStamp,
): Condition[] {
  const values = {
    Ready: state === 'Ready',
    Reconciling: isUnderway(state),
    Stalled: state === 'Stalled',
  };
  return Object.entries(values).map(([type, isTrue]) => {
    // Ready always carries the message. The other two carry it only while they are True.
    const shown = isTrue || type === 'Ready' ? message : '';
    return stampCondition(
      { type, status: isTrue ? 'True' : 'False', reason, message: shown },
      previous,
      at,
    );
  });
}

export const findCondition = (
  conditions: readonly Condition[] | undefined,
  type: string,
): Condition | undefined => conditions?.find((condition) => condition.type === type);

/** Reconstructs the report from which these conditions were made, as far as they show it. */
export function reportFromConditions(
  conditions: readonly Condition[] | undefined,
): Report | undefined {
  const ready = findCondition(conditions, 'Ready');
  if (!ready) return undefined;
  const isTrue = (type: string): boolean => findCondition(conditions, type)?.status === 'True';
  const { reason, message } = ready;
  if (isTrue('Stalled')) return { state: 'Stalled', reason, message };
  if (isTrue('Reconciling')) return { state: 'Progressing', reason, message };
  if (reason === 'Paused') return { state: 'Paused', reason, message };
  return { state: isTrue('Ready') ? 'Ready' : 'NotReady', reason, message };
}
