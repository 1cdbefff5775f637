import { ApplicationFailure, isCancellation, TemporalFailure } from '@temporalio/workflow';
import { messageOf } from '../src/domain/failures.ts';
import type { Report } from '../src/domain/status.ts';
import { SUPERSEDED, TRANSIENT } from '../temporal/contract.ts';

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
 * The report for a step that has failed for good. Anything else is thrown on: a cancellation, a
 * superseded step, or a bug, which must fail the task and not the run.
 */
export function stalledBy(error: unknown): Report {
  const root = rootOf(error);
  if (!(root instanceof TemporalFailure) || isCancellation(error) || isSuperseded(error)) {
    throw error;
  }
  if (root instanceof ApplicationFailure && root.type && root.type !== TRANSIENT) {
    return { state: 'Stalled', reason: root.type, message: root.message };
  }
  return {
    state: 'Stalled',
    reason: 'RetriesExhausted',
    message: `${root.message} (gave up; run "slipway retry" once it is mended)`,
  };
}

/** Ends the pass as if its object had changed, so that the next one plans afresh. */
export const startOver = (): ApplicationFailure => stall(SUPERSEDED, 'starting over');

export const stall = (reason: string, message: string): ApplicationFailure => {
  const failure = ApplicationFailure.nonRetryable(message, reason);
  failure.stack = '';
  return failure;
};
