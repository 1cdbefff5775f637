import { required } from '../common/failures.ts';

export interface ObjectKey {
  name: string;
  namespace?: string;
}

export interface OwnerReference {
  apiVersion: string;
  kind: string;
  name: string;
  uid?: string;
  controller?: boolean;
}

export interface ObjectMeta extends ObjectKey {
  uid?: string;
  resourceVersion?: string;
  generation?: number;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  deletionGracePeriodSeconds?: number;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  finalizers?: string[];
  ownerReferences?: OwnerReference[];
  managedFields?: unknown;
}

export interface KubeObject {
  apiVersion?: string;
  kind?: string;
  metadata: ObjectMeta;
}

/** An object of a namespaced kind. The API server always fills its namespace in. */
export interface NamespacedObject extends KubeObject {
  metadata: ObjectMeta & { namespace: string };
}

/** An object of any kind, as a user wrote it. */
export interface Manifest extends KubeObject {
  apiVersion: string;
  kind: string;
  [field: string]: unknown;
}

/** Where the API server keeps objects of type `T`. */
export interface Resource<T extends KubeObject = KubeObject> {
  apiVersion: string;
  kind: string;
  plural: string;
  namespaced: boolean;
  /** Read only `metadata`, so that the contents never reach this process. */
  metadataOnly?: boolean;
  /** Lists and watches see only the objects that match. */
  labelSelector?: string;
  /** Never set: it carries the type. */
  object?: T;
}

/** For an object that was read from a server and is of a namespaced kind, where its type does not say so. */
export const namespaceOf = ({ metadata }: KubeObject): string =>
  required(metadata.namespace, `the namespace of ${metadata.name}`);

/** For an object that was read from a server. */
export const uidOf = ({ metadata }: KubeObject): string =>
  required(metadata.uid, `the UID of ${metadata.name}`);

export const keyText = ({ namespace, name }: ObjectKey): string =>
  namespace ? `${namespace}/${name}` : name;

/** For sorting objects that were read from a server. */
export const newestFirst = (a: KubeObject, b: KubeObject): number =>
  (b.metadata.creationTimestamp ?? '').localeCompare(a.metadata.creationTimestamp ?? '');

export const keyIn = ({ namespaced }: Resource, { name, namespace }: ObjectKey): ObjectKey =>
  namespaced ? { name, namespace } : { name };

export const metadataOf = ({ apiVersion, kind, plural, namespaced }: Resource): Resource => ({
  apiVersion,
  kind,
  plural,
  namespaced,
  metadataOnly: true,
});
