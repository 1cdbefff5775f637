import type { Report } from '../../src/api/status.ts';
import { Stalled } from '../../src/common/failures.ts';
import { hasCode } from '../../src/kube/errors.ts';

/** The API server passes etcd's refusal on as an internal error, so only its text tells it from others. */
const isTooLarge = (error: unknown): boolean =>
  hasCode(error, 413) || (hasCode(error, 500) && error.message.includes('request is too large'));

/**
 * For `.catch()` on the write of a report. An object within a few hundred bytes of the server's limit has
 * no room for a whole status. The failure is shown in an Event, and so must carry what the report says.
 */
export const explainingFullObject =
  ({ message }: Report<unknown>) =>
  (error: unknown): never => {
    throw isTooLarge(error) ? new Stalled('InputTooLarge', `no status fits: ${message}`) : error;
  };
