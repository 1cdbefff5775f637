import { TEAM_SETUP_REFUSED } from '../../../src/api/tenancy.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { formatList } from '../../../src/common/text.ts';
import { isSecret } from '../../../src/delivery/content/render.ts';
import { NEWER_CONTENT } from '../../../src/delivery/sync/sync-result.ts';
import { ApiError, hasCode } from '../../../src/kube/errors.ts';
import type { Manifest } from '../../../src/kube/objects.ts';
import { teamUserOf } from '../../../src/members/tenancy/team-identity.ts';

/** A member cannot take an object now, for a known reason that may be temporary. */
export class RetryLater extends Error {
  override readonly name = 'RetryLater';
  readonly reason: string;

  constructor(reason: string, message: string) {
    super(message);
    this.reason = reason;
  }
}

/** A member holds content that this hub has no record of delivering. */
export class NewerContent extends Stalled {
  readonly changedAt: string;

  constructor(objects: readonly string[], changedAt: string) {
    super(
      NEWER_CONTENT,
      `${formatList(objects, 10)} differs from the spec, and was delivered at ${changedAt} by an edit that this hub has no record of, as after a restore from an older backup or by an earlier object of this name. It is left as it is; "slipway diff" shows the difference. Bring the spec up to date, or run "slipway retry" to overwrite it with this spec`,
    );
    this.changedAt = changedAt;
  }
}

/** A member has refused an object for good. The member's own error is not kept, as it may quote a Secret. */
export class Refused extends Stalled {
  readonly code: number;
  /** The object broke the rules of its kind, and not a policy or a limit of the cluster. */
  readonly isInvalid: boolean;

  constructor(message: string, { code, isInvalid }: Pick<Refused, 'code' | 'isInvalid'>) {
    super('ResourceRefused', message);
    this.code = code;
    this.isInvalid = isInvalid;
  }
}

/** The fields come first, because a long message is cut and the member's own ends with the cause. */
export const cannotChange = (fields: readonly string[], name: string, why: string): Refused =>
  new Refused(`${formatList(fields)} of ${name} is immutable, and ${why}`, {
    code: 422,
    isInvalid: true,
  });

/** For `.catch()`: returns a member's final answer, and throws anything else. */
export function asRefusal(error: unknown): ApiError {
  if (error instanceof ApiError && isFinal(error)) return error;
  throw error;
}

export const fieldsIn = ({ status }: ApiError): string[] => [
  ...new Set(status.details?.causes?.flatMap(({ field }) => field || [])),
];

export const lacksNamespace = (error: unknown): boolean =>
  hasCode(error, 404) && error.status.details?.kind === 'namespaces';

/** A webhook can answer like a validator, but its answer may depend on other objects. */
export function breaksRulesOfKind(error: unknown): boolean {
  if (!(error instanceof ApiError) || error.message.startsWith('admission webhook')) return false;
  return isSchemaMismatch(error) || (error.code === 422 && fieldsIn(error).length > 0);
}

/** Whether RBAC or admission refused a request, before or after `explainWriteError`. */
export const isForbidden = (error: unknown): boolean =>
  hasCode(error, 403) || (error instanceof Refused && error.code === 403);

/** For an error while a team's namespace or identity is set up, which is never the fault of the team's objects. */
export function explainTeamSetupError(error: unknown, team: string): unknown {
  if (!hasCode(error, 403, 422)) return error;
  if (error.namespaceIsTerminating) {
    return new RetryLater('Terminating', `namespace ${team} is being deleted`);
  }
  return new Stalled(
    TEAM_SETUP_REFUSED,
    `the cluster does not let Slipway confine the team. An administrator must let the Cluster's credentials manage namespace ${team}, list bindings, write Roles and RoleBindings there, and impersonate ${teamUserOf(team)}, and then run "slipway retry". The answer was: ${error.message}`,
  );
}

/** Turns a member's error into `Stalled` if it is final and `RetryLater` if not. A Secret's values are left out. */
export function explainWriteError(error: unknown, object: Manifest, name: string): unknown {
  if (!(error instanceof ApiError)) return error;
  if (error.namespaceIsTerminating) {
    return new RetryLater('Terminating', `the namespace of ${name} is being deleted`);
  }
  const answer = isSecret(object) ? withoutValues(error) : error.message;
  if (!isFinal(error)) return new RetryLater('MemberError', `${name} was not accepted: ${answer}`);
  return new Refused(
    `${name} was refused: ${answer}; correct it, or fix the cluster and run "slipway retry"`,
    { code: error.code, isInvalid: breaksRulesOfKind(error) },
  );
}

/** Server-side apply reports a schema mismatch as a 500 with no reason or cause, so only its text can identify it. */
const isSchemaMismatch = ({ code, message }: ApiError): boolean =>
  code === 500 && message.startsWith('failed to create typed patch object');

/** The same goes for a `healthCheckNodePort` that is taken. */
const lacksHealthPort = ({ code, message }: ApiError): boolean =>
  code === 500 && message.includes('failed to allocate requested HealthCheck NodePort');

const isFinal = (error: ApiError): boolean =>
  [400, 403, 413, 415, 422].includes(error.code) ||
  isSchemaMismatch(error) ||
  lacksHealthPort(error);

/** Validators and webhooks quote the values that they reject, so only the names of fields are passed on. */
function withoutValues(error: ApiError): string {
  const fields = fieldsIn(error);
  const cause = isSchemaMismatch(error)
    ? 'an unknown or mistyped field'
    : (error.status.reason ?? `HTTP ${error.code}`);
  return `${cause}${fields.length > 0 ? ` at ${fields.join(', ')}` : ''} (the full answer is withheld, as it may quote the Secret)`;
}
