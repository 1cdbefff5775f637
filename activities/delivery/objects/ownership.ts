// Whose an object in a member is, and the marks that say so.
import type { LRUCache } from 'lru-cache';
import type { ObjectRef } from '../../../src/api/delivery.ts';
import { annotations, labels } from '../../../src/api/names.ts';
import { digest } from '../../../src/common/digest.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { describeRef } from '../../../src/delivery/content/render.ts';
import type { Stamp } from '../../../src/delivery/sync/known-content.ts';
import { namespaces } from '../../../src/kube/builtin.ts';
import type { KubeObject, Manifest, Resource } from '../../../src/kube/objects.ts';
import { parseOwnerId } from '../other-owners.ts';
import { RetryLater } from './errors.ts';

export interface Owner {
  /** The workflow id of the hub object. Unlike a UID, it survives a restore of the hub. */
  id: string;
  /** Whether a namespace that has to be created is held to Pod Security `baseline`. */
  enforcesBaseline: (namespace: string) => boolean;
  /** It may deliver only into its own namespace. */
  isConfined: boolean;
  /** It has delivered nothing to this cluster before. */
  isNewHere: boolean;
  /** It has `spec.adoptExisting`. */
  adopts: boolean;
  /** How the owner `holder`, whose mark is on an object, stands to it now. */
  fetchOtherOwnerState(holder: string, ref: ObjectRef): Promise<OtherOwnerState>;
  /** The time with which copies that change are stamped. */
  changedAt: string;
  /** Whether the hub has no record of the write that left this stamp. */
  isUnknownStamp(stamp: Stamp): boolean;
  /** Versions that this worker wrote. An object that is still at one is still ours, without a look. */
  lastWritten: LRUCache<string, LastWrite>;
}

/** `yields` means that the holder no longer wants the object there, and may hand it to this owner. */
export type OtherOwnerState = 'holds' | 'yields' | 'gone';

export interface LastWrite {
  resourceVersion?: string;
  stamp?: Stamp;
  /** The object was there before this owner took it over. */
  isTakenOver?: boolean;
}

/** "rocket" is the value that tools written for the original API select by. */
const MANAGER = 'rocket';
/** What an administrator puts in a team's namespace to hold the team in. */
const FENCES = ['ResourceQuota', 'LimitRange', 'NetworkPolicy'];

export const ownerMarkOf = ({ metadata }: KubeObject): string | undefined =>
  metadata.annotations?.[annotations.owner];

export const isImplicitNamespace = (
  { apiVersion, kind }: Resource,
  { metadata }: KubeObject,
): boolean =>
  apiVersion === namespaces.apiVersion &&
  kind === namespaces.kind &&
  metadata.labels?.[labels.implicitNamespace] !== undefined;

/** Throws unless the owner may write to this object. */
export async function checkOwnership(
  resource: Resource,
  live: KubeObject,
  owner: Owner,
): Promise<void> {
  const { apiVersion, kind } = resource;
  const { name, namespace = '' } = live.metadata;
  const ref = { apiVersion, kind, namespace, name };
  const what = describeRef(ref);
  const holder = ownerMarkOf(live);
  const isFence = owner.isConfined && FENCES.includes(kind);
  if (holder === undefined) {
    if (!isImplicitNamespace(resource, live)) checkUnowned(live, owner, what, isFence);
  } else if (holder !== owner.id) {
    const claim = await owner.fetchOtherOwnerState(holder, ref);
    // Not final at once: when an object moves, its new owner asks before the old one lets go.
    if (claim === 'holds' || (claim === 'gone' && (isFence || !owner.adopts))) {
      const wayOut =
        claim === 'holds' || isFence
          ? 'remove it from that one'
          : 'set spec.adoptExisting, since that one is no longer on the hub';
      throw new RetryLater(
        'NotOwned',
        `${what} belongs to ${holder}, so it is left alone; rename yours, or ${wayOut}`,
      );
    }
  }
  if (live.metadata.deletionTimestamp) {
    throw new RetryLater('Terminating', `waiting for the old ${what} to finish terminating`);
  }
}

function checkUnowned(
  { metadata }: KubeObject,
  owner: Owner,
  what: string,
  isFence: boolean,
): void {
  const { [annotations.releasedBy]: releasedBy, [annotations.releasedTo]: releasedTo } =
    metadata.annotations ?? {};
  const { namespace } = parseOwnerId(owner.id) ?? {};
  if (
    namespace &&
    [releasedBy, releasedTo].some((id) => parseOwnerId(id)?.namespace === namespace)
  ) {
    return;
  }
  // What an administrator or another team has left is not a team's to take.
  const mayAdopt = !isFence && !(owner.isConfined && releasedBy);
  if (mayAdopt && owner.adopts) return;
  const origin = releasedBy ? `was left there by ${releasedBy}` : 'was not delivered by Slipway';
  throw new Stalled(
    'NotOwned',
    `${what} already exists and ${origin}, so it is left alone; rename yours, ${mayAdopt ? 'set spec.adoptExisting, ' : ''}or delete that one and run "slipway retry"`,
  );
}

export const ownerMarks = (
  { metadata }: Manifest,
  owner: Owner,
  { stamp, isTakenOver }: LastWrite,
): Pick<Manifest['metadata'], 'labels' | 'annotations'> => ({
  labels: { [labels.managedBy]: MANAGER, ...metadata.labels, [labels.owner]: digest(owner.id) },
  annotations: {
    ...metadata.annotations,
    [annotations.owner]: owner.id,
    ...(stamp && { [annotations.digest]: stamp.digest, [annotations.changedAt]: stamp.changedAt }),
    ...(isTakenOver && { [annotations.takenOver]: 'true' }),
  },
});

/** A merge patch that makes this very version nobody's, and notes who may take it. */
export const releasePatch = (
  { metadata }: KubeObject,
  owner: Owner,
  successor?: string,
): object => ({
  metadata: {
    resourceVersion: metadata.resourceVersion,
    labels: {
      [labels.owner]: null,
      ...(metadata.labels?.[labels.managedBy] === MANAGER && { [labels.managedBy]: null }),
    },
    annotations: {
      [annotations.owner]: null,
      [annotations.digest]: null,
      [annotations.changedAt]: null,
      [annotations.takenOver]: null,
      [annotations.releasedBy]: owner.id,
      [annotations.releasedTo]: successor ?? null,
    },
  },
});

export const wasReleased = ({ metadata }: KubeObject): boolean =>
  metadata.annotations?.[annotations.releasedBy] !== undefined;

/** A merge patch for a released object that has an owner again. */
export const clearReleasePatch = ({ metadata }: KubeObject): object => ({
  metadata: {
    resourceVersion: metadata.resourceVersion,
    annotations: { [annotations.releasedBy]: null, [annotations.releasedTo]: null },
  },
});

export const implicitNamespaceLabels = (
  namespace: string,
  owner: Owner,
): Record<string, string> => ({
  [labels.implicitNamespace]: 'true',
  ...(owner.enforcesBaseline(namespace) && { 'pod-security.kubernetes.io/enforce': 'baseline' }),
});
