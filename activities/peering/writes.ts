import { liqoFinalizers } from '../../src/api/liqo-names.ts';
import { digest } from '../../src/common/digest.ts';
import { pollFor } from '../../src/common/wait.ts';
import { ONLY_IF_ABSENT, type KubeClient } from '../../src/kube/client.ts';
import { ignoring } from '../../src/kube/errors.ts';
import type { KubeObject, OwnerReference, Resource } from '../../src/kube/objects.ts';
import { cancellation } from '../runtime/boundary.ts';

export const ownedBy = (
  { apiVersion, kind }: Resource,
  { metadata: { name, uid } }: KubeObject,
): OwnerReference[] => [{ apiVersion, kind, name, uid, controller: true }];

export const isOwnedBy = (owner: KubeObject, object: KubeObject | undefined): boolean =>
  object?.metadata.ownerReferences?.some(({ uid }) => uid === owner.metadata.uid) ?? false;

/**
 * Makes `wanted`, or gives `existing` its whole spec and its marks. Fails with a conflict if
 * `existing` is out of date.
 */
export function put<T extends KubeObject & { spec?: object }>(
  server: KubeClient,
  resource: Resource<T>,
  existing: T | undefined,
  wanted: T,
): Promise<T> {
  // A POST is held for two seconds while its CRD is new, and an apply is not.
  if (!existing) {
    return server.apply(resource, {
      ...wanted,
      metadata: { ...wanted.metadata, resourceVersion: ONLY_IF_ABSENT },
    });
  }
  const changed = ({ metadata, spec }: T): T => ({
    ...existing,
    spec,
    metadata: {
      ...existing.metadata,
      labels: { ...existing.metadata.labels, ...metadata.labels },
      annotations: { ...existing.metadata.annotations, ...metadata.annotations },
      ownerReferences: metadata.ownerReferences ?? existing.metadata.ownerReferences,
    },
  });
  return digest(changed(wanted)) === digest(changed(existing))
    ? Promise.resolve(existing)
    : server.replace(resource, changed(wanted));
}

/** Takes the replicator's finalizer off a ResourceSlice or a Renew whose clean-up is done elsewhere. */
export async function letGo(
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

/** Waits for objects that were deleted. */
export async function areGone(
  member: KubeClient,
  kind: Resource,
  objects: KubeObject[],
  timeoutMs = 15_000,
): Promise<boolean> {
  const check = async (): Promise<boolean> =>
    (await Promise.all(objects.map(({ metadata }) => member.get(kind, metadata)))).every(
      (left) => !left,
    );
  return (await pollFor(check, { timeoutMs, signal: cancellation() })) ?? false;
}
