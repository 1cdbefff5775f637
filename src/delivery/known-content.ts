// How a hub that was restored from a backup recognises content that was delivered after the backup.
//
// Before it delivers anything new, an owner records a time in `status.knownContent.until`. Each copy
// that then changes is stamped with that time and with a digest of its own. So a copy with a later
// stamp was written by a hub that knew more than this one does.
import type { Copy, DeliveryStatus, KnownContent } from '../api/delivery.ts';
import { digest } from '../digest.ts';
import { annotations } from '../domain/names.ts';
import type { KubeObject, Manifest } from '../kube/objects.ts';
import { contentOf, isApplication, type Deliverable } from './content.ts';

export const NEWER_CONTENT = 'NewerContent';

export interface Stamp {
  digest: string;
  /** An ISO time with milliseconds, so that comparing two as text compares the times. */
  changedAt: string;
}

export const contentDigestOf = (object: Manifest): string => digest(object);

export function stampOn({ metadata }: KubeObject): Stamp | undefined {
  const { [annotations.digest]: value, [annotations.changedAt]: changedAt } =
    metadata.annotations ?? {};
  return value && changedAt ? { digest: value, changedAt } : undefined;
}

/**
 * Whether the owner has no record of the write that left this stamp. A record that started afresh
 * says nothing of earlier stamps on a cluster, until that cluster has been found to match the spec.
 */
export const isUnknown = (
  { changedAt }: Stamp,
  { since, until }: KnownContent,
  { isVerified }: Pick<Copy, 'isVerified'>,
): boolean => changedAt > until || (changedAt < since && !isVerified);

const retryOf = ({ metadata }: Deliverable): string | undefined =>
  metadata.annotations?.[annotations.retry];

/** Whether the status was written for an earlier life of this object, and no retry has accepted that. */
export function isRestored(object: Deliverable): boolean {
  const known = object.status?.knownContent;
  return (
    known !== undefined &&
    known.uid !== object.metadata.uid &&
    known.handledRetry === retryOf(object)
  );
}

/** The status to write before delivering. The same object if the stored one will do. */
export function withKnownContent(object: Deliverable, now: number): DeliveryStatus {
  const { metadata, spec } = object;
  const status: DeliveryStatus = object.status ?? {};
  const stored = status.knownContent;
  const current = {
    spec: digest([contentOf({ spec }), isApplication(object) && object.spec.replicas]),
    uid: metadata.uid,
    handledRetry: retryOf(object),
  };
  if (!stored || (isRestored(object) && stored.spec !== current.spec)) {
    const time = new Date(now).toISOString();
    return {
      ...status,
      knownContent: { ...current, since: time, until: time },
      copies: status.copies?.map((group) => ({ ...group, isVerified: undefined })),
    };
  }
  if (stored.handledRetry !== current.handledRetry) {
    return { ...status, knownContent: { ...advanced(stored, now), ...current, since: '' } };
  }
  // An edit that corrects one object must not open the way to overwriting the others.
  if (stored.spec !== current.spec && !hasMetNewerContent(status.copies)) {
    return { ...status, knownContent: { ...advanced(stored, now), ...current } };
  }
  return stored.uid === current.uid
    ? status
    : { ...status, knownContent: { ...stored, uid: current.uid } };
}

/** The record for content that is newer than all before it, even if the clock has gone back. */
export const advanced = (known: KnownContent, now: number): KnownContent => ({
  ...known,
  until: new Date(Math.max(now, Date.parse(known.until) + 1)).toISOString(),
});

export const hasMetNewerContent = (copies: DeliveryStatus['copies'] = []): boolean =>
  copies.some(({ reason }) => reason === NEWER_CONTENT);
