import { ApplicationFailure, isCancellation, TemporalFailure } from '@temporalio/workflow';
import type { Report } from '../../src/api/status.ts';
import { messageOf } from '../../src/common/failures.ts';
import { KEEPS_FAILING, SUPERSEDED, TRANSIENT } from '../../temporal/contract.ts';

/** The error that an activity threw. Temporal wraps it once for the activity and once for each child workflow. */
function rootOf(error: unknown): unknown {
  const isWrapper = error instanceof TemporalFailure && !(error instanceof ApplicationFailure);
  return isWrapper && error.cause ? rootOf(error.cause) : error;
}

export const causeOf = (error: unknown): string => messageOf(rootOf(error));

function hasType(error: unknown, type: string): boolean {
  const root = rootOf(error);
  return root instanceof ApplicationFailure && root.type === type;
}

/** Whether a step refused to run because its object had changed. */
export const isSuperseded = (error: unknown): boolean => hasType(error, SUPERSEDED);

/** Whether a local activity has failed several times with an error that is not an outage. */
export const keepsFailing = (error: unknown): boolean => hasType(error, KEEPS_FAILING);

/**
 * Whether a step has failed for good. Anything else that a workflow catches must be thrown on:
 * `runLifecycle` handles cancellations and the two cases above, and a bug must fail the workflow task.
 */
export const isStepFailure = (error: unknown): error is TemporalFailure =>
  rootOf(error) instanceof TemporalFailure &&
  !isCancellation(error) &&
  !isSuperseded(error) &&
  !keepsFailing(error);

/** Whether a step failed with an error that is usually temporary, until it had used up its attempts. */
export function hasExhaustedRetries(failure: TemporalFailure): boolean {
  const root = rootOf(failure);
  return !(root instanceof ApplicationFailure && root.type && root.type !== TRANSIENT);
}

/** The Stalled report that says why a step failed. */
export function toStalledReport(failure: TemporalFailure): Report {
  const root = rootOf(failure);
  if (root instanceof ApplicationFailure && root.type && root.type !== TRANSIENT) {
    return { state: 'Stalled', reason: root.type, message: root.message };
  }
  return retriesExhausted(failure);
}

export const retriesExhausted = (error: unknown): Report => ({
  state: 'Stalled',
  reason: 'RetriesExhausted',
  message: `${causeOf(error)} (Slipway gave up; fix the cause, then run "slipway retry")`,
});

/** Fails a run. A stack trace would only hide the message in the Temporal UI. */
export const stalledFailure = (reason: string, message: string): ApplicationFailure => {
  const failure = ApplicationFailure.nonRetryable(message, reason);
  failure.stack = '';
  return failure;
};
