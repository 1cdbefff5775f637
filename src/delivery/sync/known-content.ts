// How a hub that was restored from a backup recognises content that was delivered after the backup.
//
// Before it delivers anything new, an owner records a time in `status.knownContent.until`. Each copy
// that then changes is stamped with that time and with a digest of its own. So a copy with a later
// stamp was written by a hub that knew more than this one does.
import type { Copy, DeliveryStatus, KnownContent } from '../../api/delivery.ts';
import { annotations } from '../../api/names.ts';
import { digest } from '../../common/digest.ts';
import { memoize } from '../../common/memoize.ts';
import type { KubeObject, Manifest } from '../../kube/objects.ts';
import { contentOf, isApplication, type Deliverable } from '../content/content.ts';
import { NEWER_CONTENT } from './sync-result.ts';

/** The annotations on a copy that say which content it has, and since when. */
export interface Stamp {
  digest: string;
  /** An ISO time with milliseconds, so that comparing two as text compares the times. */
  changedAt: string;
}

export const contentDigestOf = memoize((object: Manifest): string => digest(object));

export function stampOn({ metadata }: KubeObject): Stamp | undefined {
  const { [annotations.digest]: value, [annotations.changedAt]: changedAt } =
    metadata.annotations ?? {};
  return value && changedAt ? { digest: value, changedAt } : undefined;
}

/** Whether the owner has no record of the write that left this stamp. */
export function isUnknownStamp(
  { changedAt }: Stamp,
  { until, gap }: KnownContent,
  { isVerified }: Pick<Copy, 'isVerified'>,
): boolean {
  // Once a cluster has been found to match the spec, what it got during the gap is known too.
  const isInGap = gap !== undefined && gap.from < changedAt && changedAt < gap.to && !isVerified;
  return changedAt > until || isInGap;
}

/** The status to write before delivering. If nothing has to be written, it is the stored object itself. */
export function withKnownContent(object: Deliverable, now: number): DeliveryStatus {
  const { metadata } = object;
  const status: DeliveryStatus = object.status ?? {};
  const stored = status.knownContent;
  const current = {
    spec: digest([contentOf(object), isApplication(object) && object.spec.replicas]),
    uid: metadata.uid,
    handledRetry: metadata.annotations?.[annotations.retry],
  };
  const isSameSpec = stored?.spec === current.spec;

  // The object is new, or comes from a backup. Its status counts only for the spec that it was written
  // for, and a retry from before this pass does not accept newer content.
  if (!stored || stored.uid !== current.uid) {
    const until = new Date(now).toISOString();
    // An empty `from` sorts before every time, so the gap then has no beginning.
    const gap = { from: stored && isSameSpec ? stored.until : '', to: until };
    return {
      ...status,
      knownContent: { ...current, until, gap },
      copies: status.copies?.map((group) => ({ ...group, isVerified: undefined })),
    };
  }
  // A retry accepts whatever the members hold.
  if (stored.handledRetry !== current.handledRetry) {
    return {
      ...status,
      knownContent: { ...advanceKnownContent(stored, now), ...current, gap: undefined },
    };
  }
  // An edit that corrects one object must not allow the others to be overwritten.
  if (isSameSpec || hasFoundNewerContent(status.copies)) return status;
  return { ...status, knownContent: { ...advanceKnownContent(stored, now), ...current } };
}

/** The record for content that is newer than all before it, even if the clock has gone back. */
export const advanceKnownContent = (known: KnownContent, now: number): KnownContent => ({
  ...known,
  until: new Date(Math.max(now, Date.parse(known.until) + 1)).toISOString(),
});

export const hasFoundNewerContent = (copies: DeliveryStatus['copies'] = []): boolean =>
  copies.some(({ reason }) => reason === NEWER_CONTENT);
