// Each side is cleaned up with the hub's own credential for that cluster, so neither side needs the other.
import { liqoLabels, liqoNames } from '../../../src/api/liqo-names.ts';
import { identities, renews, resourceSlices, tenants, type Tenant } from '../../../src/api/liqo.ts';
import type { Peering } from '../../../src/api/peering.ts';
import { required } from '../../../src/common/failures.ts';
import { formatList } from '../../../src/common/text.ts';
import { secrets } from '../../../src/kube/builtin.ts';
import { KubeClient } from '../../../src/kube/client.ts';
import { keyText, type KubeObject } from '../../../src/kube/objects.ts';
import { workloadNamespaceOf } from '../../../src/peering/credentials/principals.ts';
import { peeringLifecycle } from '../../../src/peering/peerings/lifecycle.ts';
import { isCreatedBy } from '../../../src/peering/peerings/marks.ts';
import { listSlicesWithCredential } from '../../../src/peering/peers/credential-records.ts';
import {
  fetchControlPlaneIdentity,
  fetchTenant,
  listCopies,
  listNonceSecrets,
  listOriginals,
  listTenantNamespaces,
  type NonceLabel,
} from '../../../src/peering/peers/lookups.ts';
import type { PeerRole } from '../../../src/peering/peers/scope.ts';
import type { Precondition } from '../../../temporal/contract.ts';
import type { MemberDependencies } from '../../members/dependencies.ts';
import { getIfCurrent } from '../../runtime/precondition.ts';
import { removeReplicationFinalizer, waitUntilGone } from '../common/writes.ts';
import { deleteIdentity } from '../identities/removal.ts';
import { deleteNamespaceMaps } from '../workloads/namespace-maps.ts';
import { connectToRole, type PeerConnection } from './context.ts';

interface SideContext extends PeerConnection {
  peering: Peering;
  /** The cluster ID of the other side. */
  peerID: string;
}

export function unpeeringActivities(dependencies: MemberDependencies) {
  async function loadSide(
    precondition: Precondition<'Peering'>,
    role: PeerRole,
  ): Promise<SideContext> {
    const peering = await getIfCurrent(dependencies.hub, peeringLifecycle, precondition);
    const otherRole = role === 'consumer' ? 'provider' : 'consumer';
    const peerID = required(peering.status?.[otherRole], `status.${otherRole}`).clusterID;
    return { ...(await connectToRole(dependencies, peering, role)), peering, peerID };
  }

  return {
    async cleanUpConsumer(precondition: Precondition<'Peering'>): Promise<void> {
      const side = await loadSide(precondition, 'consumer');
      await deleteOwnSlices(side);
      const identity = await fetchControlPlaneIdentity(side.member, side.peerID);
      if (!identity || isCreatedBy(side.peering, identity)) await deleteIdentities(side);
      await deleteOwnNonces(side, liqoLabels.signedNonce);
    },

    /** Returns a note if it leaves something in which the consumer keeps rights. */
    async cleanUpProvider(precondition: Precondition<'Peering'>): Promise<string | undefined> {
      const side = await loadSide(precondition, 'provider');
      const { peering, peerID, member } = side;
      const tenant = await fetchTenant(member, peerID);
      if (tenant && !isCreatedBy(peering, tenant)) return undefined;
      if (tenant) await deleteTenant(member, tenant);
      await deleteOwnNonces(side, liqoLabels.nonce);
      if (side.answeredBy !== 'Liqo') return undefined;
      await deleteLiqoLeftovers(member, peerID);
      return deleteSliceNamespaces(side);
    },
  };
}

async function deleteOwnSlices({
  peering,
  peerID,
  member,
  answeredBy,
}: SideContext): Promise<void> {
  const originals = await listOriginals(member, resourceSlices, peerID);
  const slices = originals.filter((slice) => isCreatedBy(peering, slice));
  for (const { metadata } of slices) await member.delete(resourceSlices, metadata);
  if (answeredBy === 'Liqo' && !(await waitUntilGone(member, resourceSlices, slices))) {
    for (const slice of slices) await removeReplicationFinalizer(member, resourceSlices, slice);
  }
}

async function deleteIdentities({ peerID, member }: SideContext): Promise<void> {
  for (const { metadata, spec } of await member.list(identities)) {
    if (spec?.clusterID === peerID) await deleteIdentity(member, metadata);
  }
  // The provider deletes the copies with the Tenant, and no workflow may be left to remove these finalizers.
  for (const kind of [resourceSlices, renews]) {
    for (const original of await listOriginals<KubeObject>(member, kind, peerID)) {
      await removeReplicationFinalizer(member, kind, original);
    }
  }
}

async function deleteTenant(provider: KubeClient, tenant: Tenant): Promise<void> {
  await provider.delete(tenants, tenant.metadata);
  if (await waitUntilGone(provider, tenants, [tenant])) return;
  const { message } = (await provider.get(tenants, tenant.metadata))?.status ?? {};
  throw new Error(
    `Tenant ${keyText(tenant.metadata)} is not gone yet${message ? `: ${message}` : ''}`,
  );
}

async function deleteOwnNonces(
  { peering, peerID, member }: SideContext,
  label: NonceLabel,
): Promise<void> {
  for (const secret of await listNonceSecrets(member, label, { peer: peerID })) {
    if (isCreatedBy(peering, secret)) await member.delete(secrets, secret.metadata);
  }
}

/** Liqo keeps its credential records after the Tenant is gone, and would refuse the next peering's CSR because of them. */
async function deleteLiqoLeftovers(provider: KubeClient, consumer: string): Promise<void> {
  for (const tenantNamespace of await listTenantNamespaces(provider, consumer)) {
    const namespace = tenantNamespace.metadata.name;
    for (const kind of [resourceSlices, renews]) {
      for (const { metadata } of await listCopies(provider, kind, consumer, namespace)) {
        await provider.delete(kind, metadata);
      }
    }
    const slices = await listSlicesWithCredential(provider, consumer, namespace);
    for (const name of [liqoNames.issued(), ...slices.map(liqoNames.issued)]) {
      await provider.delete(secrets, { namespace, name });
    }
  }
}

/**
 * Liqo keeps a consumer's namespaces after its Tenant is gone, with the bindings in them. Only those of the
 * Peering's own slices are deleted. Returns a note on the others.
 */
async function deleteSliceNamespaces({
  peering,
  peerID: consumer,
  name,
  member,
}: SideContext): Promise<string | undefined> {
  const own = [...(peering.spec.slices ?? []), ...(peering.status?.slices ?? [])].map(
    ({ name: slice }) => workloadNamespaceOf({ consumer, slice }),
  );
  const kept = await deleteNamespaceMaps(member, { consumer }, (map) => own.includes(map));
  const namespaces = kept.flatMap(({ spec }) => Object.values(spec?.desiredMapping ?? {}));
  if (namespaces.length === 0) return undefined;
  return `On ${name}, these namespaces are not for the Peering's slices, and stay: ${formatList(namespaces)}. The consumer's slice credentials keep their rights there. To remove them with their workloads, delete NamespaceMap ${formatList(kept.map(({ metadata }) => keyText(metadata)))}`;
}
