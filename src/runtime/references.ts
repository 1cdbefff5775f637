import { isObjectKey } from '../api/fields.ts';
import { annotations, isOpenTo } from '../api/names.ts';
import { Stalled } from '../common/failures.ts';
import type { KubeClient } from '../kube/client.ts';
import { hasCode } from '../kube/errors.ts';
import { keyText, type KubeObject, type ObjectKey, type Resource } from '../kube/objects.ts';

/** The object that refers to a Secret or a ConfigMap. */
export interface Referrer {
  /** For messages, such as "HarvesterCluster dev". */
  name: string;
  namespace: string;
  /** An object in another namespace that an administrator has allowed it to read. */
  granted?: ObjectKey;
}

/**
 * Reads an object that a user has named. One in another namespace must be shared with the referrer's
 * namespace. If it is not, the error does not reveal whether it exists.
 */
export async function readReferenced<T extends KubeObject>(
  hub: KubeClient,
  resource: Resource<T>,
  key: Required<ObjectKey>,
  { name, namespace, granted }: Referrer,
  reason: string,
): Promise<T> {
  const object = isObjectKey(key)
    ? await hub.get(resource, key).catch(explainForbidden)
    : undefined;
  const isOwn = key.namespace === namespace || (granted && keyText(granted) === keyText(key));
  const sharedWith = object?.metadata.annotations?.[annotations.sharedWith]?.split(/[\s,]+/);
  if (object && (isOwn || isOpenTo(namespace, sharedWith))) return object;
  const problem = isOwn
    ? 'does not exist; create it, or correct the reference'
    : `does not exist or is not shared with namespace ${namespace}; its owner must list that namespace in its annotation ${annotations.sharedWith}`;
  throw new Stalled(reason, `${name} needs ${resource.kind} ${keyText(key)}, which ${problem}`);
}

/** For `.catch()`, on a request that Slipway is allowed only when it was installed with `--cluster-api`. */
export function explainForbidden(error: unknown): never {
  if (!hasCode(error, 403)) throw error;
  throw new Stalled(
    'NotAuthorized',
    `${error.message}; an administrator must run "slipway install --cluster-api", then "slipway retry"`,
  );
}
