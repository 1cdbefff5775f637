import type { LRUCache } from 'lru-cache';
import type { ObjectRef } from '../../src/api/distribution.ts';
import { digest } from '../../src/digest.ts';
import { Stalled } from '../../src/domain/failures.ts';
import { asRecord } from '../../src/domain/json.ts';
import { annotations, labels } from '../../src/domain/names.ts';
import { describeRef, inDeliveryOrder, isSecret } from '../../src/domain/render.ts';
import { listed } from '../../src/domain/text.ts';
import { namespaces, secretData } from '../../src/kube/builtin.ts';
import { ONLY_IF_ABSENT, type KubeClient } from '../../src/kube/client.ts';
import { hasCode, ignoring, retryOnConflict } from '../../src/kube/errors.ts';
import {
  metadataOf,
  type KubeObject,
  type Manifest,
  type ObjectKey,
  type Resource,
} from '../../src/kube/objects.ts';
import { explainRefusal, NotYet } from './refusals.ts';

export interface Owner {
  /** The workflow id of the hub object. Unlike a UID, it survives a restore of the hub. */
  id: string;
  /** Whether a namespace that has to be created is held to Pod Security `baseline`. */
  restricts: (namespace: string) => boolean;
  /** It has delivered nothing to this cluster before. */
  isNewHere: boolean;
  /** Versions that this worker wrote. An object that is still at one is still ours, without a look. */
  lastWritten: LRUCache<string, string>;
}

export async function resourceOf(
  member: KubeClient,
  type: { apiVersion: string; kind: string },
): Promise<Resource> {
  const resource = await member.discover(type);
  if (resource) return metadataOf(resource);
  throw new NotYet(
    'KindNotServed',
    `the cluster does not serve ${type.apiVersion} ${type.kind}; correct the kind, or deliver its CRD`,
  );
}

/** Applies one object under the owner's mark, unless someone else's is there. Returns its UID. */
export async function applyOwned(
  member: KubeClient,
  owner: Owner,
  object: Manifest,
): Promise<string | undefined> {
  const resource = await resourceOf(member, object);
  const key = keyIn(resource, object.metadata);
  const what = describeRef({ kind: object.kind, ...key });
  const applyAt = (resourceVersion: string): Promise<KubeObject> =>
    member.apply(resource, {
      ...withPlainData(object),
      metadata: { ...key, ...marks(object, owner), resourceVersion },
    });
  const checkThenApply = (): Promise<KubeObject> =>
    retryOnConflict(async () => {
      const live = await member.get(resource, key);
      if (live) checkOurs(resource, live, owner, what);
      return applyAt(live?.metadata.resourceVersion ?? ONLY_IF_ABSENT);
    });

  const memo = `${member.endpoint.server} ${owner.id} ${object.apiVersion} ${what}`;
  const write = async (): Promise<KubeObject> => {
    // A right guess of the version saves the look, and a wrong one is refused. Only the API server's
    // own groups, which have no dot, are trusted to refuse for an object that may be someone else's.
    const mayBeAbsent = owner.isNewHere && !object.apiVersion.includes('.');
    const guess = owner.lastWritten.get(memo) ?? (mayBeAbsent && ONLY_IF_ABSENT);
    return (guess && (await applyAt(guess).catch(ignoring(409)))) || checkThenApply();
  };
  try {
    const { metadata } = await write().catch(async (error: unknown) => {
      if (!key.namespace || !hasCode(error, 404) || error.status.details?.kind !== 'namespaces') {
        throw error;
      }
      await createNamespace(member, key.namespace, owner);
      return write();
    });
    // An object with a generation has a controller, whose status writes would spoil the guess.
    if (!metadata.generation) owner.lastWritten.set(memo, metadata.resourceVersion);
    return metadata.uid;
  } catch (error) {
    throw explainRefusal(error, object, what);
  }
}

/**
 * Deletes those of `refs` that carry the owner's mark, and fails until they are gone. `wanted`
 * holds UIDs to spare: two references can name one object, as after a change of API version.
 */
export async function removeOwned(
  member: KubeClient,
  owner: Owner,
  refs: ObjectRef[],
  wanted: ReadonlySet<string | undefined> = new Set(),
): Promise<void> {
  const lingering: string[] = [];
  for (const ref of inDeliveryOrder(refs).reverse()) {
    const served = await member.discover(ref);
    if (!served) continue;
    const resource = metadataOf(served);
    const key = keyIn(resource, ref);
    const live = await member.get(resource, key);
    if (!live || ownerOf(live) !== owner.id || wanted.has(live.metadata.uid)) continue;
    if (isImplicit(resource, live)) {
      // It was there before this owner took it over, and holds other owners' objects.
      const { name, uid } = live.metadata;
      await member.apply(namespaces, {
        metadata: { name, uid, labels: implicitLabels(name, owner) },
      });
      continue;
    }
    if (!live.metadata.deletionTimestamp) await member.delete(resource, live.metadata);
    const left = await member.get(resource, key);
    if (left && left.metadata.uid === live.metadata.uid) {
      lingering.push(describeRef({ kind: ref.kind, ...key }));
    }
  }
  if (lingering.length > 0) {
    throw new NotYet('Terminating', `waiting for ${listed(lingering)} to finish terminating`);
  }
}

const keyIn = ({ namespaced }: Resource, { name, namespace }: ObjectKey): ObjectKey =>
  namespaced ? { name, namespace } : { name };

const ownerOf = ({ metadata }: KubeObject): string | undefined =>
  metadata.annotations?.[annotations.owner];

const isImplicit = ({ apiVersion, kind }: Resource, { metadata }: KubeObject): boolean =>
  apiVersion === namespaces.apiVersion &&
  kind === namespaces.kind &&
  metadata.labels?.[labels.implicitNamespace] !== undefined;

function checkOurs(resource: Resource, live: KubeObject, owner: Owner, what: string): void {
  const holder = ownerOf(live);
  if (holder === undefined && !isImplicit(resource, live)) {
    throw new Stalled(
      'NotOwned',
      `${what} already exists and was not delivered by Slipway, so it is left alone; rename yours, or delete that one and run "slipway retry"`,
    );
  }
  // Not final at once: when a Distribution is renamed, the new one comes before the old one goes.
  if (holder !== undefined && holder !== owner.id) {
    throw new NotYet(
      'NotOwned',
      `${what} belongs to ${holder}, so it is left alone; rename yours, or remove it from that one`,
    );
  }
  if (live.metadata.deletionTimestamp) {
    throw new NotYet('Terminating', `waiting for the old ${what} to finish terminating`);
  }
}

const marks = (
  { metadata }: Manifest,
  owner: Owner,
): Pick<Manifest['metadata'], 'labels' | 'annotations'> => ({
  // "rocket" is the value that tools written for the original API select by.
  labels: { [labels.managedBy]: 'rocket', ...metadata.labels, [labels.owner]: digest(owner.id) },
  annotations: { ...metadata.annotations, [annotations.owner]: owner.id },
});

/** Server-side apply never removes a key that was set through `stringData`. */
function withPlainData(object: Manifest): Manifest {
  if (!isSecret(object) || !object.stringData) return object;
  const texts = Object.entries(asRecord(object.stringData)).map(([key, text]): [string, string] => [
    key,
    typeof text === 'string' ? text : '',
  ]);
  return {
    ...object,
    stringData: undefined,
    data: { ...asRecord(object.data), ...secretData(Object.fromEntries(texts)) },
  };
}

const implicitLabels = (namespace: string, owner: Owner): Record<string, string> => ({
  [labels.implicitNamespace]: 'true',
  ...(owner.restricts(namespace) && { 'pod-security.kubernetes.io/enforce': 'baseline' }),
});

/** Created and not applied, so that its labels outlast a later apply of the same Namespace. */
async function createNamespace(member: KubeClient, name: string, owner: Owner): Promise<void> {
  await member
    .create(namespaces, { metadata: { name, labels: implicitLabels(name, owner) } })
    .catch(ignoring(409));
}
