import { ApplicationFailure, isCancellation, TemporalFailure } from '@temporalio/workflow';
import type { Report } from '../../src/api/status.ts';
import { messageOf } from '../../src/common/failures.ts';
import { SUPERSEDED, TRANSIENT } from '../../temporal/contract.ts';

/** What an activity threw, from under the wrappers of activities and child workflows. */
function rootOf(error: unknown): unknown {
  const isWrapper = error instanceof TemporalFailure && !(error instanceof ApplicationFailure);
  return isWrapper && error.cause ? rootOf(error.cause) : error;
}

export const causeOf = (error: unknown): string => messageOf(rootOf(error));

export function isSuperseded(error: unknown): boolean {
  const root = rootOf(error);
  return root instanceof ApplicationFailure && root.type === SUPERSEDED;
}

/**
 * Whether a step has failed for good. Anything else that a workflow catches must be thrown on: a
 * cancellation, a superseded step, or a bug, which must fail the workflow task and not the run.
 */
export const isStepFailure = (error: unknown): error is TemporalFailure =>
  rootOf(error) instanceof TemporalFailure && !isCancellation(error) && !isSuperseded(error);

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
  return {
    state: 'Stalled',
    reason: 'RetriesExhausted',
    message: `${causeOf(failure)} (Slipway gave up; fix the cause, then run "slipway retry")`,
  };
}

/** To be removed. */
export function stalledBy(error: unknown): Report {
  if (!isStepFailure(error)) throw error;
  return toStalledReport(error);
}

/** Ends the pass as if its object had changed, so that the next one plans afresh. */
export const startOver = (): ApplicationFailure => stalledFailure(SUPERSEDED, 'starting over');

export const stalledFailure = (reason: string, message: string): ApplicationFailure => {
  const failure = ApplicationFailure.nonRetryable(message, reason);
  failure.stack = '';
  return failure;
};
