import { ApplicationFailure, CancelledFailure, Context } from '@temporalio/activity';
import { MAX_MESSAGE_LENGTH } from '../../src/api/status.ts';
import { messageOf, Stalled, Superseded } from '../../src/common/failures.ts';
import { truncate } from '../../src/common/text.ts';
import { hasCode } from '../../src/kube/errors.ts';
import { SUPERSEDED, TRANSIENT } from '../../temporal/contract.ts';

type Activity = (...args: never[]) => Promise<unknown>;

const HEARTBEAT_MS = 1000;

/**
 * Wraps activities in what they all owe Temporal: heartbeats, so that a killed worker is noticed
 * and a cancellation arrives, and failures that hold a message and nothing else.
 */
export const wrapActivities = <Activities extends Record<string, Activity>>(
  activities: Activities,
): Activities =>
  Object.fromEntries(
    Object.entries(activities).map(([name, activity]) => [name, wrap(activity)]),
  ) as Activities;

function wrap(activity: Activity): Activity {
  return async (...args) => {
    const context = Context.current();
    const heartbeats = context.info.isLocal
      ? undefined
      : setInterval(() => context.heartbeat(), HEARTBEAT_MS);
    try {
      return await activity(...args);
    } catch (error) {
      throw context.cancellationSignal.aborted
        ? new CancelledFailure('cancelled')
        : toFailure(error);
    } finally {
      clearInterval(heartbeats);
    }
  };
}

/** Causes are left behind: an HTTP or SDK error drags its request along, and that may hold a key. */
function toFailure(error: unknown): ApplicationFailure {
  const type = failureType(error);
  const message = truncate(messageOf(error), MAX_MESSAGE_LENGTH);
  const failure = ApplicationFailure.create({ message, type, nonRetryable: type !== TRANSIENT });
  failure.stack = '';
  return failure;
}

function failureType(error: unknown): string {
  if (error instanceof Superseded) return SUPERSEDED;
  if (error instanceof Stalled) return error.reason;
  return hasCode(error, 400, 413, 422) ? 'RequestRefused' : TRANSIENT;
}

/** Aborts when the running activity is cancelled, timed out or orphaned. */
export const cancellation = (): AbortSignal => Context.current().cancellationSignal;
