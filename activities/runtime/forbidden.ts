import { Stalled } from '../../src/common/failures.ts';
import type { ApiError } from '../../src/kube/errors.ts';

/** For a 403 that cannot be waited out: a quota or a policy in a team's namespace forbids a write, and would forbid every retry. */
export const forbiddenByHub = ({ message }: ApiError): Stalled =>
  new Stalled('RequestRefused', `${message}; once the hub allows it, run "slipway retry"`);
