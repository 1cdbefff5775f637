import { liqoFinalizers } from '../../../src/api/liqo-names.ts';
import { digest } from '../../../src/common/digest.ts';
import { pollFor } from '../../../src/common/wait.ts';
import { ONLY_IF_ABSENT, type KubeClient } from '../../../src/kube/client.ts';
import { ignoring } from '../../../src/kube/errors.ts';
import type { KubeObject, OwnerReference, Resource } from '../../../src/kube/objects.ts';
import { cancellation } from '../../runtime/boundary.ts';

export const ownerReferencesTo = (
  { apiVersion, kind }: Resource,
  { metadata: { name, uid } }: KubeObject,
): OwnerReference[] => [{ apiVersion, kind, name, uid, controller: true }];

export const isOwnedBy = (owner: KubeObject, object: KubeObject | undefined): boolean =>
  object?.metadata.ownerReferences?.some(({ uid }) => uid === owner.metadata.uid) ?? false;

/**
 * Creates `wanted`, or gives `existing` the spec, labels and annotations of `wanted`. Fails with a
 * conflict if `existing` is out of date.
 */
export function createOrUpdate<T extends KubeObject & { spec?: object }>(
  server: KubeClient,
  resource: Resource<T>,
  existing: T | undefined,
  wanted: T,
): Promise<T> {
  // The API server delays a POST by two seconds while the CRD is new. It does not delay an apply.
  if (!existing) {
    return server.apply(resource, {
      ...wanted,
      metadata: { ...wanted.metadata, resourceVersion: ONLY_IF_ABSENT },
    });
  }
  const withContentOf = ({ metadata, spec }: T): T => ({
    ...existing,
    spec,
    metadata: {
      ...existing.metadata,
      labels: { ...existing.metadata.labels, ...metadata.labels },
      annotations: { ...existing.metadata.annotations, ...metadata.annotations },
      ownerReferences: metadata.ownerReferences ?? existing.metadata.ownerReferences,
    },
  });
  return digest(withContentOf(wanted)) === digest(withContentOf(existing))
    ? Promise.resolve(existing)
    : server.replace(resource, withContentOf(wanted));
}

/** For a ResourceSlice or a Renew whose clean-up has been done by other means. */
export async function removeReplicationFinalizer(
  server: KubeClient,
  resource: Resource,
  { metadata: key }: KubeObject,
): Promise<void> {
  const { metadata } = (await server.get(resource, key)) ?? {};
  if (!metadata?.finalizers?.includes(liqoFinalizers.replicated)) return;
  const finalizers = metadata.finalizers.filter((name) => name !== liqoFinalizers.replicated);
  await server
    .patch(resource, key, { metadata: { resourceVersion: metadata.resourceVersion, finalizers } })
    .catch(ignoring(404));
}

/** Waits for objects that were deleted. False if any is still there after the timeout. */
export async function waitUntilGone(
  member: KubeClient,
  kind: Resource,
  objects: KubeObject[],
  timeoutMs = 15_000,
): Promise<boolean> {
  const areAllGone = async (): Promise<boolean> => {
    const found = await Promise.all(objects.map(({ metadata }) => member.get(kind, metadata)));
    return found.every((object) => object === undefined);
  };
  return (await pollFor(areAllGone, { timeoutMs, signal: cancellation() })) ?? false;
}
