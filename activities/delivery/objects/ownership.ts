// Who owns an object in a member, and the labels and annotations that record it.
import type { LRUCache } from 'lru-cache';
import type { ObjectRef } from '../../../src/api/delivery.ts';
import { annotations, labels } from '../../../src/api/names.ts';
import { tenancyLabels } from '../../../src/api/tenancy.ts';
import { digest } from '../../../src/common/digest.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { describeRef } from '../../../src/delivery/content/render.ts';
import { isOfTeam } from '../../../src/delivery/intent/owner-id.ts';
import type { Stamp } from '../../../src/delivery/sync/known-content.ts';
import { namespaces } from '../../../src/kube/builtin.ts';
import type { KubeObject, Manifest, ObjectMeta, Resource } from '../../../src/kube/objects.ts';
import { RetryLater } from './errors.ts';

/** A Distribution or an Application, as it acts on one member. */
export interface Owner {
  /** The workflow id of the hub object. Unlike a UID, it survives a restore of the hub. */
  id: string;
  /** The hub namespace that it is in. */
  namespace: string;
  /** It may deliver only into its own namespace. */
  isConfined: boolean;
  /** It has delivered nothing to this cluster before. */
  isNewHere: boolean;
  /** It has `spec.adoptExisting`. */
  adopts: boolean;
  /** The object's metadata in the spec, which the cluster may not have been given. */
  specifiedMarksOf(ref: ObjectRef): ObjectMeta | undefined;
  /** Asks the hub about another owner, whose mark is on this object. */
  fetchOtherOwnerState(otherId: string, ref: ObjectRef): Promise<OtherOwnerState>;
  /** The time with which copies that change are stamped. */
  changedAt: string;
  /** Whether the hub has no record of the write that left this stamp. */
  isUnknownStamp(stamp: Stamp): boolean;
  /** The versions that this worker wrote. An object that is still at such a version is still this owner's. */
  lastWritten: LRUCache<string, LastWrite>;
}

/** `dropping` means that the other owner no longer wants the object there, and may hand it to this one. */
export type OtherOwnerState = 'keeping' | 'dropping' | 'gone';

export interface LastWrite {
  resourceVersion?: string;
  stamp?: Stamp;
  /** The object was there before this owner took it over. */
  isTakenOver?: boolean;
}

/** "rocket" is the value that tools written for the original API select by. */
const MANAGER = 'rocket';
/** The kinds with which an administrator limits a team's namespace. A team may never take these over. */
const POLICY_KINDS = ['ResourceQuota', 'LimitRange', 'NetworkPolicy'];

export const ownerMarkOf = ({ metadata }: KubeObject): string | undefined =>
  metadata.annotations?.[annotations.owner];

/** Selects an owner's copies by their label. */
export const ownerSelectorOf = (ownerId: string): string => `${labels.owner}=${digest(ownerId)}`;

/** Whether Slipway created this Namespace only because a delivered object needed it. */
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
  // The namespace of a cluster-scoped object is empty in a reference.
  const { name, namespace = '' } = live.metadata;
  const ref = { apiVersion, kind, namespace, name };
  const description = describeRef(ref);
  const ownerMark = ownerMarkOf(live);
  const mayAdopt = !owner.isConfined || mayTeamAdopt(owner.namespace, kind, live);
  if (ownerMark === undefined) {
    if (!isImplicitNamespace(resource, live)) {
      checkUnowned({ ...live, kind }, owner, description, mayAdopt);
    }
  } else if (ownerMark !== owner.id) {
    const otherState = await owner.fetchOtherOwnerState(ownerMark, ref);
    // This is retried, because the new owner of a moving object may ask before the old one has dropped it.
    if (otherState === 'keeping' || (otherState === 'gone' && !(mayAdopt && owner.adopts))) {
      const afterGone = mayAdopt
        ? 'set spec.adoptExisting, since that owner is no longer on the hub'
        : 'ask an administrator to delete it';
      const wayOut = otherState === 'keeping' ? 'remove it from that owner' : afterGone;
      throw new RetryLater(
        'NotOwned',
        `${description} belongs to ${ownerMark}, so it is left alone; rename yours, or ${wayOut}`,
      );
    }
  }
  if (live.metadata.deletionTimestamp) {
    throw new RetryLater('Terminating', `waiting for the old ${description} to finish terminating`);
  }
}

/** Whether a team may take over this object of its namespace, which none of its owners manages. */
function mayTeamAdopt(team: string, kind: string, live: KubeObject): boolean {
  const { name, labels: present = {}, annotations: marks = {}, ownerReferences } = live.metadata;
  if (POLICY_KINDS.includes(kind) || ownerReferences?.length) return false;
  const lastOwner = ownerMarkOf(live) ?? marks[annotations.releasedBy];
  if (lastOwner !== undefined) return isOfTeam(team, lastOwner);
  return (
    !isCredential(kind, name) ||
    present[tenancyLabels.tenant] === team ||
    present[labels.managedBy] === MANAGER
  );
}

const isCredential = (kind: string | undefined, name: string): boolean =>
  kind === 'Secret' || (kind === 'ServiceAccount' && name !== 'default');

function checkUnowned(
  { kind, metadata }: KubeObject,
  owner: Owner,
  description: string,
  mayAdopt: boolean,
): void {
  const { [annotations.releasedBy]: releasedBy, [annotations.releasedTo]: releasedTo } =
    metadata.annotations ?? {};
  if (isOfTeam(owner.namespace, releasedBy) || isOfTeam(owner.namespace, releasedTo)) return;
  if (mayAdopt && owner.adopts) return;
  const origin = releasedBy ? `was left there by ${releasedBy}` : 'was not delivered by Slipway';
  const needsLabel =
    !releasedBy && !metadata.ownerReferences?.length && isCredential(kind, metadata.name);
  const label = `have the cluster's administrator label it ${tenancyLabels.tenant}=${owner.namespace} and `;
  const adoption = mayAdopt || needsLabel ? `${mayAdopt ? '' : label}set spec.adoptExisting, ` : '';
  throw new Stalled(
    'NotOwned',
    `${description} already exists and ${origin}, so it is left alone; rename yours, ${adoption}or delete the existing object and run "slipway retry"`,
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

/** A merge patch that removes the owner's marks from exactly this version, and records who may take the object. */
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
