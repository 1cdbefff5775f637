// How `status.source` changes. Each function gives the value to write.
import { SOURCE_UNAVAILABLE } from '../../api/constants.ts';
import type { Distribution } from '../../api/distribution.ts';
import type { PinnedRevision, SourceProblem, SourceStatus } from '../../api/source.ts';
import { isUnderway } from '../../api/status.ts';
import { digest } from '../../common/digest.ts';
import { isPinned } from '../content/content.ts';
import { pinnedSpecDigestOf } from '../sources/pins/requests.ts';
import { pinnedRevisionsInUse } from './pins-in-use.ts';
import { sourceOf } from './spec-problems.ts';

export type Fetched = NonNullable<SourceStatus['fetched']>;

export const withSourceStatus = (object: Distribution, source?: SourceStatus): Distribution => ({
  ...object,
  status: { ...object.status, source },
});

export const afterFetch = (stored: SourceStatus, fetched: Fetched | undefined): SourceStatus =>
  fetched
    ? { ...stored, fetched, lastSeenVersion: fetched.version, checkFailure: undefined }
    : stored;

/** With `revision` as the current one. `request` is what it was made for. */
export function afterPin(
  { spec }: Distribution,
  stored: SourceStatus,
  revision: PinnedRevision,
  { request, usesLookup }: Pick<SourceStatus, 'request' | 'usesLookup'>,
): SourceStatus {
  const others = stored.pinned?.filter(({ pin }) => pin !== revision.pin) ?? [];
  return {
    ...stored,
    version: revision.version,
    usesLookup,
    pin: revision.pin,
    spec: pinnedSpecDigestOf(spec),
    request,
    fetched: spec.source && stored.fetched,
    problem: undefined,
    pinned: [...others, revision],
  };
}

export const afterRender = (stored: SourceStatus, pin: string, renders: string): SourceStatus => ({
  ...stored,
  pinned: stored.pinned?.map((each) => (each.pin === pin ? { ...each, renders } : each)),
});

/** After a failed fetch, the next check that succeeds asks for another one, unless that has already failed in the same way. */
export function afterFailure(stored: SourceStatus, problem: SourceProblem): SourceStatus {
  const mayPass =
    problem.access !== undefined &&
    (problem.reason === SOURCE_UNAVAILABLE || problem.message !== stored.problem?.message);
  return { ...stored, problem, lastSeenVersion: mayPass ? undefined : stored.lastSeenVersion };
}

/** It is equal to `stored` if the check has found nothing new. */
export const afterCheck = (stored: SourceStatus, version: string): SourceStatus => ({
  ...stored,
  checkFailure: undefined,
  lastSeenVersion: version,
  changesSeen:
    version === stored.lastSeenVersion ? stored.changesSeen : (stored.changesSeen ?? 0) + 1,
});

/** Without what no revision needs any more. `object` has the spec that is in force. */
export function withoutUnused(object: Distribution): SourceStatus | undefined {
  const stored = object.status?.source;
  if (isPinned(object.spec)) return stored && { ...stored, pinned: pinnedRevisionsInUse(object) };
  const pinned = pinnedRevisionsInUse(withSourceStatus(object, { pinned: stored?.pinned }));
  return pinned.length > 0 ? { pinned } : undefined;
}

/**
 * A fingerprint of the pins to discard, if there are any. Only the last report of a pass shows that no cluster
 * holds them, so they go in one more pass.
 */
export function findUnusedPins(object: Distribution): string | undefined {
  const { spec, status } = object;
  if (!status?.source?.pinned || isUnderway(status.phase) || !spec.deploy) return undefined;
  if (status.lastValidSpec?.source !== sourceOf(object)) return undefined;
  const { length } = withoutUnused(object)?.pinned ?? [];
  return length < status.source.pinned.length ? digest(status.source.pinned) : undefined;
}

/** The SHA-256 of every content that this status needs. */
export const contentsNamedBy = ({ fetched, pinned = [] }: SourceStatus = {}): string[] =>
  [
    fetched?.archive,
    ...pinned.flatMap(({ pin, archive, renders }) => [pin, archive, renders]),
  ].filter((sha256) => sha256 !== undefined);
