// Finds the objects of a peering in a member. Liqo finds most of them by label, so they may have any name.
import {
  annotationOf,
  destinationOf,
  labelOf,
  liqoAnnotations,
  liqoFinalizers,
  liqoLabels,
  liqoNames,
  originOf,
  peerOf,
  pickActive,
} from '../../api/liqo-names.ts';
import {
  identities,
  tenants,
  type Identity,
  type ResourceSlice,
  type Tenant,
} from '../../api/liqo.ts';
import { namespaces, secrets, type Secret } from '../../kube/builtin.ts';
import type { KubeObject, ObjectKey, Resource } from '../../kube/objects.ts';
import type { ObjectReader } from '../../runtime/readers.ts';

/** Nonces, credential records and kubeconfigs. They are the only Secrets of a member whose data the watcher caches. */
export const peerSecrets: Resource<Secret> = { ...secrets, labelSelector: liqoLabels.peer };

/** A cluster has one such namespace for each peer. It holds the objects that concern that peer. */
export const tenantNamespaces: Resource = {
  ...namespaces,
  labelSelector: `${liqoLabels.tenantNamespace}=true`,
};

export async function listTenantNamespaces(
  member: ObjectReader,
  peer: string,
): Promise<KubeObject[]> {
  return (await member.list(tenantNamespaces)).filter((namespace) => peerOf(namespace) === peer);
}

/** The ID of the peer whose tenant namespace this is. Undefined for any other namespace. */
export async function fetchNamespacePeer(
  member: ObjectReader,
  name: string,
): Promise<string | undefined> {
  const namespace = await member.get(tenantNamespaces, { name });
  return labelOf(namespace, liqoLabels.tenantNamespace) === 'true' ? peerOf(namespace) : undefined;
}

export type NonceLabel = (typeof liqoLabels)['nonce' | 'signedNonce'];

export async function listNonceSecrets(
  member: ObjectReader,
  label: NonceLabel,
  { namespace, peer }: { namespace?: string; peer?: string } = {},
): Promise<Secret[]> {
  return (await member.list(peerSecrets, { namespace })).filter(
    (secret) =>
      labelOf(secret, label) === 'true' && (peer === undefined || peerOf(secret) === peer),
  );
}

export const consumerOf = (tenant: Tenant): string | undefined =>
  tenant.spec?.clusterID ?? peerOf(tenant);

/**
 * The Tenant that represents a consumer. A Tenant outside the consumer's tenant namespace does not
 * count, unless it was accepted before. A caller that knows the namespace passes it.
 */
export async function fetchTenant(
  provider: ObjectReader,
  consumer: string,
  namespace?: string,
): Promise<Tenant | undefined> {
  const [all, ownNamespaces] = await Promise.all([
    provider.list(tenants, { namespace }),
    namespace ? undefined : listTenantNamespaces(provider, consumer),
  ]);
  const isInOwnNamespace = (tenant: Tenant): boolean =>
    ownNamespaces?.some(({ metadata }) => metadata.name === tenant.metadata.namespace) ?? true;
  const candidates = all
    .filter((tenant) => consumerOf(tenant) === consumer)
    .filter((tenant) => tenant.status?.tenantNamespace !== undefined || isInOwnNamespace(tenant));
  return pickActive(
    candidates,
    ({ metadata }) => metadata.finalizers?.includes(liqoFinalizers.tenant) ?? false,
  );
}

export async function fetchControlPlaneIdentity(
  consumer: ObjectReader,
  provider: string,
): Promise<Identity | undefined> {
  const all = await consumer.list(identities);
  return pickActive(
    all.filter(({ spec }) => spec?.type === 'ControlPlane' && spec.clusterID === provider),
    ({ status }) => status?.kubeconfigSecretRef !== undefined,
  );
}

export const sliceIdentityKeyOf = ({ metadata }: ResourceSlice): Required<ObjectKey> => ({
  namespace: metadata.namespace,
  name: liqoNames.sliceIdentity(metadata.name),
});

export const fetchKubeconfigSecret = (
  consumer: ObjectReader,
  { metadata }: Identity,
): Promise<Secret | undefined> =>
  consumer.get(peerSecrets, {
    namespace: metadata.namespace,
    name: liqoNames.kubeconfig(metadata.name),
  });

/** The control-plane kubeconfig through which the objects of a namespace are copied to a provider. It may have no Identity. */
export async function fetchLinkSecret(
  consumer: ObjectReader,
  provider: string,
  namespace: string,
): Promise<Secret | undefined> {
  const candidates = (await consumer.list(peerSecrets, { namespace })).filter(
    (secret) =>
      peerOf(secret) === provider &&
      labelOf(secret, liqoLabels.identityType) === 'ControlPlane' &&
      annotationOf(secret, liqoAnnotations.remoteNamespace),
  );
  return pickActive(candidates, ({ metadata }) => metadata.ownerReferences !== undefined);
}

export async function listCopies(
  provider: ObjectReader,
  kind: Resource,
  consumer: string,
  namespace: string,
): Promise<KubeObject[]> {
  return (await provider.list(kind, { namespace })).filter(
    (object) => originOf(object) === consumer,
  );
}

export async function listOriginals<T extends KubeObject>(
  consumer: ObjectReader,
  kind: Resource<T>,
  provider: string,
): Promise<T[]> {
  return (await consumer.list(kind)).filter((object) => destinationOf(object) === provider);
}
