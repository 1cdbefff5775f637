// Liqo finds its objects by label, so they may have any name.
import {
  annotationOf,
  incumbent,
  labelOf,
  liqoAnnotations,
  liqoFinalizers,
  liqoLabels,
  liqoNames,
  originOf,
  peerOf,
} from '../../api/liqo-names.ts';
import {
  identities,
  resourceSlices,
  tenants,
  type Identity,
  type ResourceSlice,
  type Tenant,
} from '../../api/liqo.ts';
import { namespaces, secrets, type Secret } from '../../kube/builtin.ts';
import type { KubeObject, Resource } from '../../kube/objects.ts';
import type { ObjectReader } from '../../runtime/readers.ts';
import type { Holder } from '../credentials/logins.ts';

/** Nonces, issued credentials and kubeconfigs: the only Secrets of a member that are watched whole. */
export const peerSecrets: Resource<Secret> = { ...secrets, labelSelector: liqoLabels.peer };

export const tenantNamespaces: Resource = {
  ...namespaces,
  labelSelector: `${liqoLabels.tenantNamespace}=true`,
};

export async function tenantNamespacesOf(
  member: ObjectReader,
  peer: string,
): Promise<KubeObject[]> {
  return (await member.list(tenantNamespaces)).filter((namespace) => peerOf(namespace) === peer);
}

export async function isTenantNamespace(
  member: ObjectReader,
  name: string | undefined,
  peer: string,
): Promise<boolean> {
  const namespace = await member.get(tenantNamespaces, { name: name ?? '' });
  return labelOf(namespace, liqoLabels.tenantNamespace) === 'true' && peerOf(namespace) === peer;
}

type NonceLabel = (typeof liqoLabels)['nonce' | 'signedNonce'];

export async function noncesIn(
  member: ObjectReader,
  label: NonceLabel,
  namespace?: string,
): Promise<Secret[]> {
  return (await member.list(peerSecrets, { namespace })).filter(
    (secret) => labelOf(secret, label) === 'true',
  );
}

export async function noncesOf(
  member: ObjectReader,
  label: NonceLabel,
  namespace: string | undefined,
  peer: string,
): Promise<Secret[]> {
  return (await noncesIn(member, label, namespace)).filter((secret) => peerOf(secret) === peer);
}

export const consumerOf = (tenant: Tenant): string | undefined =>
  tenant.spec?.clusterID ?? peerOf(tenant);

/** The Tenant that speaks for a consumer. One in another's namespace only claims to. */
export async function tenantOf(
  provider: ObjectReader,
  consumer: string,
  namespace?: string,
): Promise<Tenant | undefined> {
  const [all, homes] = await Promise.all([
    provider.list(tenants, { namespace }),
    namespace
      ? [namespace]
      : tenantNamespacesOf(provider, consumer).then((found) =>
          found.map(({ metadata }) => metadata.name),
        ),
  ]);
  const isAtHome = ({ metadata, status }: Tenant): boolean =>
    status?.tenantNamespace !== undefined || homes.includes(metadata.namespace ?? '');
  return incumbent(
    all.filter((tenant) => consumerOf(tenant) === consumer && isAtHome(tenant)),
    ({ metadata }) => metadata.finalizers?.includes(liqoFinalizers.tenant) ?? false,
  );
}

export async function controlPlaneIdentityOf(
  consumer: ObjectReader,
  provider: string,
): Promise<Identity | undefined> {
  const all = await consumer.list(identities);
  return incumbent(
    all.filter(({ spec }) => spec?.type === 'ControlPlane' && spec.clusterID === provider),
    ({ status }) => status?.kubeconfigSecretRef !== undefined,
  );
}

export const kubeconfigOf = (
  consumer: ObjectReader,
  { metadata }: KubeObject,
): Promise<Secret | undefined> =>
  consumer.get(peerSecrets, {
    namespace: metadata.namespace,
    name: liqoNames.kubeconfig(metadata.name),
  });

/** The kubeconfig through which a namespace's objects are copied to a provider. It needs no Identity. */
export async function linkTo(
  consumer: ObjectReader,
  provider: string,
  namespace: string | undefined,
): Promise<Secret | undefined> {
  const links = (await consumer.list(peerSecrets, { namespace })).filter(
    (secret) =>
      peerOf(secret) === provider &&
      labelOf(secret, liqoLabels.identityType) === 'ControlPlane' &&
      annotationOf(secret, liqoAnnotations.remoteNamespace),
  );
  return incumbent(links, ({ metadata }) => metadata.ownerReferences !== undefined);
}

/** The provider's own record of what it issued. */
export const issuedTo = (
  provider: ObjectReader,
  { slice }: Holder,
  namespace: string | undefined,
): Promise<Secret | undefined> =>
  provider.get(peerSecrets, { namespace, name: liqoNames.issued(slice) });

/** The names of the consumer's slices that have such a record. */
export async function slicesIssuedTo(
  provider: ObjectReader,
  consumer: string,
  namespace: string | undefined,
): Promise<string[]> {
  const prefix = `${liqoNames.issued()}-`;
  return (await provider.list(peerSecrets, { namespace }))
    .filter((secret) => peerOf(secret) === consumer && secret.metadata.name.startsWith(prefix))
    .map(({ metadata }) => metadata.name.slice(prefix.length));
}

export async function copiesFrom(
  provider: ObjectReader,
  kind: Resource,
  consumer: string,
  namespace: string | undefined,
): Promise<KubeObject[]> {
  return (await provider.list(kind, { namespace })).filter(
    (object) => originOf(object) === consumer,
  );
}

export async function sliceCopyOf(
  provider: ObjectReader,
  { consumer, slice }: Required<Holder>,
  namespace: string | undefined,
): Promise<ResourceSlice | undefined> {
  const found = await provider.get(resourceSlices, { namespace, name: slice });
  return found && originOf(found) === consumer ? found : undefined;
}
