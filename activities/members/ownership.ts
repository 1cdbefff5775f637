// Whose an object in a member is, and the marks that say so.
import type { LRUCache } from 'lru-cache';
import { digest } from '../../src/digest.ts';
import { Stalled } from '../../src/domain/failures.ts';
import { annotations, labels } from '../../src/domain/names.ts';
import { namespaces } from '../../src/kube/builtin.ts';
import type { KubeObject, Manifest, Resource } from '../../src/kube/objects.ts';
import { NotYet } from './refusals.ts';

export interface Owner {
  /** The workflow id of the hub object. Unlike a UID, it survives a restore of the hub. */
  id: string;
  /** Whether a namespace that has to be created is held to Pod Security `baseline`. */
  restricts: (namespace: string) => boolean;
  /** It may deliver only into its own namespace. */
  isConfined: boolean;
  /** It has delivered nothing to this cluster before. */
  isNewHere: boolean;
  /** Only with `spec.adoptExisting`. */
  adoption?: { isGone: (owner: string) => Promise<boolean> };
  /** Versions that this worker wrote. An object that is still at one is still ours, without a look. */
  lastWritten: LRUCache<string, string>;
}

/** "rocket" is the value that tools written for the original API select by. */
const MANAGER = 'rocket';
/** What an administrator puts in a team's namespace to hold the team in. */
const FENCES = ['ResourceQuota', 'LimitRange', 'NetworkPolicy'];

export const ownerOf = ({ metadata }: KubeObject): string | undefined =>
  metadata.annotations?.[annotations.owner];

export const isImplicit = ({ apiVersion, kind }: Resource, { metadata }: KubeObject): boolean =>
  apiVersion === namespaces.apiVersion &&
  kind === namespaces.kind &&
  metadata.labels?.[labels.implicitNamespace] !== undefined;

export async function checkOurs(
  resource: Resource,
  live: KubeObject,
  owner: Owner,
  what: string,
): Promise<void> {
  const holder = ownerOf(live);
  const isFence = owner.isConfined && FENCES.includes(resource.kind);
  const adoption = isFence ? undefined : owner.adoption;
  if (holder === undefined && !adoption && !isImplicit(resource, live)) {
    throw new Stalled(
      'NotOwned',
      `${what} already exists and was not delivered by Slipway, so it is left alone; rename yours, ${isFence ? '' : 'set spec.adoptExisting, '}or delete that one and run "slipway retry"`,
    );
  }
  // Not final at once: when an owner is renamed, the new one comes before the old one goes.
  if (holder !== undefined && holder !== owner.id && !(await adoption?.isGone(holder))) {
    throw new NotYet(
      'NotOwned',
      `${what} belongs to ${holder}, so it is left alone; rename yours, or remove it from that one`,
    );
  }
  if (live.metadata.deletionTimestamp) {
    throw new NotYet('Terminating', `waiting for the old ${what} to finish terminating`);
  }
}

export const marks = (
  { metadata }: Manifest,
  owner: Owner,
): Pick<Manifest['metadata'], 'labels' | 'annotations'> => ({
  labels: { [labels.managedBy]: MANAGER, ...metadata.labels, [labels.owner]: digest(owner.id) },
  annotations: { ...metadata.annotations, [annotations.owner]: owner.id },
});

/** A merge patch that takes the marks off this very version. */
export const unmarking = ({ metadata }: KubeObject): object => ({
  metadata: {
    resourceVersion: metadata.resourceVersion,
    labels: {
      [labels.owner]: null,
      ...(metadata.labels?.[labels.managedBy] === MANAGER && { [labels.managedBy]: null }),
    },
    annotations: { [annotations.owner]: null },
  },
});

export const implicitLabels = (namespace: string, owner: Owner): Record<string, string> => ({
  [labels.implicitNamespace]: 'true',
  ...(owner.restricts(namespace) && { 'pod-security.kubernetes.io/enforce': 'baseline' }),
});
