import { clusters, type Cluster } from '../api/cluster.ts';
import { isObjectKey } from '../api/fields.ts';
import { configMaps, secrets, type Secret } from '../kube/builtin.ts';
import { ignoring } from '../kube/errors.ts';
import {
  keyText,
  metadataOf,
  type KubeObject,
  type ObjectKey,
  type Resource,
} from '../kube/objects.ts';

/** Reads the hub or a member: from the cache in the watcher, and live in the worker. */
export interface ObjectReader {
  get<T extends KubeObject>(resource: Resource<T>, key: ObjectKey): Promise<T | undefined>;
  list<T extends KubeObject>(resource: Resource<T>, within?: { namespace?: string }): Promise<T[]>;
}

/**
 * A cache lists objects in the order of their arrival, and an API server by name. A digest of inputs
 * must be the same from both, or the watcher would signal for ever.
 */
export const withSortedLists = (reader: ObjectReader): ObjectReader => ({
  get: (resource, key) => reader.get(resource, key),
  list: async (resource, within) => (await reader.list(resource, within)).toSorted(byKey),
});

/** The same reader, except that its list of Clusters comes from `listFleet`. */
export const withFleetFrom = (
  reader: ObjectReader,
  listFleet: () => Promise<Cluster[]>,
): ObjectReader => ({
  get: (resource, key) => reader.get(resource, key),
  list: <T extends KubeObject>(resource: Resource<T>, within?: { namespace?: string }) =>
    (resource as Resource) === clusters
      ? (listFleet() as Promise<T[]>)
      : reader.list(resource, within),
});

const readersThatRemember = new WeakSet<ObjectReader>();

/** A reader that gives the same answer each time that it is asked the same. One that does so already is returned as it is. */
export function readingOnce(reader: ObjectReader): ObjectReader {
  if (readersThatRemember.has(reader)) return reader;
  const answers = new Map<Resource, Map<string, Promise<unknown>>>();
  function once<T>(resource: Resource, question: string, read: () => Promise<T>): Promise<T> {
    const known = answers.get(resource) ?? new Map<string, Promise<unknown>>();
    const answer = (known.get(question) as Promise<T> | undefined) ?? read();
    answers.set(resource, known.set(question, answer));
    return answer;
  }
  const remembering: ObjectReader = {
    get: (resource, key) => once(resource, `get ${keyText(key)}`, () => reader.get(resource, key)),
    list: (resource, within) =>
      once(resource, `list ${within?.namespace ?? ''}`, () => reader.list(resource, within)),
  };
  readersThatRemember.add(remembering);
  return remembering;
}

const byKey = (a: KubeObject, b: KubeObject): number =>
  keyText(a.metadata) < keyText(b.metadata) ? -1 : 1;

/** The cluster that an object is in. */
export interface HostCluster {
  /** The name of its Cluster, or empty for the hub. */
  cluster: string;
  reader: ObjectReader;
}

export const hubAsHost = (hub: ObjectReader): HostCluster => ({ cluster: '', reader: hub });

/** A cache has no current list of the kind that was read. The watcher checks again once it has one. */
export class CacheNotSynced extends Error {
  override readonly name = 'CacheNotSynced';
  /** Whether the list has failed, and is not merely still on its way. */
  readonly isOutage: boolean;

  constructor(isOutage = false) {
    super('not listed yet');
    this.isOutage = isOutage;
  }
}

/** The watcher's caches. A read of a member or a provider never waits: it throws `CacheNotSynced`. */
export interface CacheReaders {
  hub: ObjectReader;
  member(name: string): ObjectReader;
  /** Reads a provider through one of a consumer's kubeconfigs. */
  through(consumer: string, kubeconfig: Secret, provider?: string): ObjectReader;
}

export const secretVersions = metadataOf(secrets);

export const configMapVersions = metadataOf(configMaps);

/** Undefined if the object does not exist, or Slipway may not read it. The step that needs the object reports which. */
export async function fetchResourceVersion(
  hub: ObjectReader,
  resource: Resource,
  key: Required<ObjectKey>,
): Promise<string | undefined> {
  const object = isObjectKey(key) ? await hub.get(resource, key).catch(ignoring(403)) : undefined;
  return object?.metadata.resourceVersion;
}
