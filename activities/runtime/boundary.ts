import { ApplicationFailure, CancelledFailure, Context, type Info } from '@temporalio/activity';
import { MAX_MESSAGE_LENGTH } from '../../src/api/status.ts';
import { messageOf, Stalled, Superseded } from '../../src/common/failures.ts';
import { truncate } from '../../src/common/text.ts';
import { hasCode, UnreachableError } from '../../src/kube/errors.ts';
import { KEEPS_FAILING, SUPERSEDED, TRANSIENT } from '../../temporal/contract.ts';

type Activity = (...args: never[]) => Promise<unknown>;

/** The attempts that a local activity gets, a few seconds in all, before its error is shown in status. */
const SILENT_ATTEMPTS = 4;

/** Turns every activity's errors into failures that say whether to retry, and hold nothing but a message. */
export const wrapActivities = <Activities extends Record<string, Activity>>(
  activities: Activities,
): Activities =>
  Object.fromEntries(
    Object.entries(activities).map(([name, activity]) => [name, wrap(activity)]),
  ) as Activities;

function wrap(activity: Activity): Activity {
  return async (...args) => {
    const context = Context.current();
    try {
      return await activity(...args);
    } catch (error) {
      throw context.cancellationSignal.aborted
        ? new CancelledFailure('cancelled')
        : toFailure(error, context.info);
    }
  };
}

/** The error's cause is dropped, because an HTTP or SDK error includes its request, which may hold a key. */
function toFailure(error: unknown, info: Info): ApplicationFailure {
  const type = failureType(error, info);
  const message = truncate(messageOf(error), MAX_MESSAGE_LENGTH);
  const failure = ApplicationFailure.create({ message, type, nonRetryable: type !== TRANSIENT });
  failure.stack = '';
  return failure;
}

function failureType(error: unknown, { isLocal, attempt }: Info): string {
  if (error instanceof Superseded) return SUPERSEDED;
  if (error instanceof Stalled) return error.reason;
  if (hasCode(error, 400, 413, 422)) return 'RequestRefused';
  return isLocal && attempt >= SILENT_ATTEMPTS && !isOutage(error) ? KEEPS_FAILING : TRANSIENT;
}

/** A local activity outwaits these without limit, since no status could be written meanwhile. */
const isOutage = (error: unknown): boolean =>
  error instanceof UnreachableError || hasCode(error, 409, 429, 502, 503, 504);

/** Aborts when the running activity is cancelled, timed out or orphaned. */
export const cancellation = (): AbortSignal => Context.current().cancellationSignal;
