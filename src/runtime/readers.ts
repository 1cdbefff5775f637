import { isObjectKey } from '../api/fields.ts';
import { configMaps, secrets, type Secret } from '../kube/builtin.ts';
import { ignoring } from '../kube/errors.ts';
import { metadataOf, type KubeObject, type ObjectKey, type Resource } from '../kube/objects.ts';

/** The hub, or a member, as the watcher has it cached or as the worker reads it live. */
export interface ObjectReader {
  get<T extends KubeObject>(resource: Resource<T>, key: ObjectKey): Promise<T | undefined>;
  list<T extends KubeObject>(resource: Resource<T>, within?: { namespace?: string }): Promise<T[]>;
}

/** The cluster that an object is in. The hub's name is empty. */
export interface HostCluster {
  cluster: string;
  member: ObjectReader;
}

export const hubAsHost = (hub: ObjectReader): HostCluster => ({ cluster: '', member: hub });

/** The watcher has no current picture of what was read, and will look again when that changes. */
export class CacheNotSynced extends Error {
  override readonly name = 'CacheNotSynced';
  /** Whether it has tried and failed. */
  readonly isOutage: boolean;

  constructor(isOutage = false) {
    super('not listed yet');
    this.isOutage = isOutage;
  }
}

/** What the watcher sees beyond the hub. Its reads never wait: they throw `CacheNotSynced`. */
export interface CacheReaders {
  hub: ObjectReader;
  member(name: string): ObjectReader;
  /** A provider, through one of a consumer's kubeconfigs. */
  through(consumer: string, kubeconfig: Secret, provider?: string): ObjectReader;
}

export const secretVersions = metadataOf(secrets);

export const configMapVersions = metadataOf(configMaps);

/** Undefined if there is no such object, or none that Slipway may read. The step that needs it says which. */
export async function fetchResourceVersion(
  hub: ObjectReader,
  resource: Resource,
  key: Required<ObjectKey>,
): Promise<string | undefined> {
  const object = isObjectKey(key) ? await hub.get(resource, key).catch(ignoring(403)) : undefined;
  return object?.metadata.resourceVersion;
}
