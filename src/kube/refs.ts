// When two references name the same object in a member.

export interface ObjectType {
  apiVersion: string;
  kind: string;
}

interface ObjectRef extends ObjectType {
  namespace?: string;
  name: string;
}

/** Empty for Kubernetes' core group. */
export const groupOf = ({ apiVersion }: { apiVersion: string }): string =>
  apiVersion.includes('/') ? apiVersion.slice(0, apiVersion.indexOf('/')) : '';

/** As in `Deployment.apps`. A kind is the same in every version of its group. */
export const groupKindOf = (type: ObjectType): string =>
  [type.kind, groupOf(type)].filter(Boolean).join('.');

/**
 * A key that is equal for two references to one object. A rendered object always has a namespace,
 * and only the member knows whether its kind has one, so the caller says which to use.
 */
export const refIdOf = (ref: ObjectRef, namespace = ref.namespace): string =>
  [groupKindOf(ref), namespace, ref.name].join('/');

/** The keys under which a rendered object may be found: in its namespace, or cluster-scoped. */
export const possibleRefIdsOf = (ref: ObjectRef): string[] => [refIdOf(ref), refIdOf(ref, '')];
