// Digests of what a Distribution asks of its source. `status.source` has the digests that were last acted
// on, so a step runs only when its own request has changed.
import type { Distribution } from '../../../api/distribution.ts';
import { annotations } from '../../../api/names.ts';
import { DEFAULT_INTERVAL_SECONDS } from '../../../api/source.ts';
import { digest } from '../../../common/digest.ts';
import type { Problem } from '../../../common/failures.ts';
import { memoize } from '../../../common/memoize.ts';
import { isPaused } from '../../../runtime/lifecycle.ts';
import { isPinned, specContentOf } from '../../content/content.ts';
import { addressOf, mayChange } from '../address.ts';

/** The other objects on the hub that a pin depends on. */
export interface SourceInputs {
  /** A digest of the versions of what `secretsFrom` and `valuesFrom` name. */
  references: string;
  /** While a fetch has failed: a digest of the Repositories and their credentials. */
  access?: string;
  changesSeen?: number;
}

export interface SourceRequests {
  /** What is to be fetched. Undefined without a source. */
  fetch?: string;
  /** What is to be pinned. */
  pin: string;
  /** After a failure, Slipway tries again when this changes. */
  attempt: string;
}

export const retryOf = ({ metadata }: Distribution): string | undefined =>
  metadata.annotations?.[annotations.retry];

/** Of the fields of the spec that go into a pin. */
export const pinnedSpecDigestOf = memoize((spec: Distribution['spec']): string =>
  digest([
    specContentOf({ spec }),
    spec.secretsFrom,
    { ...spec.source, intervalSeconds: undefined },
  ]),
);

export function sourceRequestsOf(object: Distribution, inputs: SourceInputs): SourceRequests {
  const { source } = object.spec;
  const retry = retryOf(object);
  const fetch =
    source && digest([addressOf(source), mayChange(source) && [retry, inputs.changesSeen]]);
  const pin = digest([fetch, pinnedSpecDigestOf(object.spec), inputs.references, retry]);
  return { fetch, pin, attempt: digest([pin, inputs.changesSeen]) };
}

/** Why the newest fetch or render for this spec has failed. */
export function sourceProblemOf({ spec, status }: Distribution): Problem | undefined {
  const problem = status?.source?.problem;
  if (!problem || !isPinned(spec) || problem.spec !== pinnedSpecDigestOf(spec)) return undefined;
  return { reason: problem.reason, message: problem.message };
}

/** The same, but only if this spec has never been pinned. Such an edit is refused like any invalid spec. */
export function problemOfSourceEdit(object: Distribution): Problem | undefined {
  const problem = sourceProblemOf(object);
  return problem && object.status?.source?.spec !== pinnedSpecDigestOf(object.spec)
    ? problem
    : undefined;
}

/** In seconds. Undefined if the source is not to be checked for a new version. */
export function checkIntervalOf(object: Distribution): number | undefined {
  const { metadata, spec, status } = object;
  const { source } = spec;
  if (!source || !status?.source || !spec.deploy) return undefined;
  if (metadata.deletionTimestamp || isPaused(object)) return undefined;
  const hasFetchFailed = status.source.problem?.access !== undefined;
  return mayChange(source) || hasFetchFailed
    ? (source.intervalSeconds ?? DEFAULT_INTERVAL_SECONDS)
    : undefined;
}
