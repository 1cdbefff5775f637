// Each side is cleaned with the hub's own credential for it, so neither needs the other.
import { destinationOf, liqoLabels, liqoNames } from '../../src/api/liqo-names.ts';
import { identities, renews, resourceSlices, tenants } from '../../src/api/liqo.ts';
import type { Peering } from '../../src/api/peering.ts';
import { secrets } from '../../src/kube/builtin.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { keyText, type KubeObject, type Resource } from '../../src/kube/objects.ts';
import { isMadeBy } from '../../src/peering/lifecycles/peering-progress.ts';
import { peeringLifecycle, type Role } from '../../src/peering/lifecycles/peering.ts';
import {
  controlPlaneIdentityOf,
  copiesFrom,
  noncesOf,
  slicesIssuedTo,
  tenantNamespacesOf,
  tenantOf,
} from '../../src/peering/peers/lookups.ts';
import type { Precondition } from '../../temporal/contract.ts';
import type { MemberDependencies } from '../members/dependencies.ts';
import { getIfCurrent } from '../runtime/precondition.ts';
import { deleteIdentity } from './identities.ts';
import { partyTo, type Party } from './step.ts';
import { areGone, letGo } from './writes.ts';

export function unpeeringActivities(dependencies: MemberDependencies) {
  const { hub } = dependencies;

  async function enterSide(
    precondition: Precondition,
    role: Role,
  ): Promise<Party & { peering: Peering; peer: string }> {
    const peering = await getIfCurrent(hub, peeringLifecycle, precondition);
    const peer = peering.status?.[role === 'consumer' ? 'provider' : 'consumer']?.clusterID ?? '';
    return { ...(await partyTo(dependencies, peering, role)), peering, peer };
  }

  return {
    /** Liqo lets go of a slice only once it has deleted the copy, for which it needs its rights. */
    async extentOf(
      precondition: Precondition,
    ): Promise<{ hasBegun: boolean; consumerGoesFirst: boolean }> {
      const { consumer } = (await getIfCurrent(hub, peeringLifecycle, precondition)).status ?? {};
      return {
        hasBegun: consumer !== undefined,
        consumerGoesFirst: consumer?.answeredBy === 'Liqo',
      };
    },

    async clearConsumer(precondition: Precondition): Promise<void> {
      const { peering, peer, member, answeredBy } = await enterSide(precondition, 'consumer');
      const originals = async (kind: Resource): Promise<KubeObject[]> =>
        (await member.list(kind)).filter((object) => destinationOf(object) === peer);
      const slices = (await originals(resourceSlices)).filter((slice) => isMadeBy(peering, slice));
      for (const { metadata } of slices) await member.delete(resourceSlices, metadata);
      if (answeredBy === 'Liqo' && !(await areGone(member, resourceSlices, slices))) {
        for (const slice of slices) await letGo(member, resourceSlices, slice);
      }

      const identity = await controlPlaneIdentityOf(member, peer);
      if (!identity || isMadeBy(peering, identity)) {
        for (const { metadata, spec } of await member.list(identities)) {
          if (spec?.clusterID === peer) await deleteIdentity(member, metadata);
        }
        // Their copies go with the Tenant, and nobody may be left to answer for the originals.
        for (const kind of [resourceSlices, renews]) {
          for (const original of await originals(kind)) await letGo(member, kind, original);
        }
      }
      await deleteNonces(peering, member, liqoLabels.signedNonce, peer);
    },

    async clearProvider(precondition: Precondition): Promise<void> {
      const { peering, peer, member, answeredBy } = await enterSide(precondition, 'provider');
      const tenant = await tenantOf(member, peer);
      if (tenant && isMadeBy(peering, tenant)) {
        await member.delete(tenants, tenant.metadata);
        if (!(await areGone(member, tenants, [tenant]))) {
          const { message } = (await member.get(tenants, tenant.metadata))?.status ?? {};
          throw new Error(
            `Tenant ${keyText(tenant.metadata)} is not gone yet${message ? `: ${message}` : ''}`,
          );
        }
      } else if (tenant) {
        return;
      }
      if (answeredBy === 'Liqo') await sweepAfterLiqo(member, peer);
      await deleteNonces(peering, member, liqoLabels.nonce, peer);
    },
  };
}

async function deleteNonces(
  peering: Peering,
  member: KubeClient,
  label: Parameters<typeof noncesOf>[1],
  peer: string,
): Promise<void> {
  for (const secret of await noncesOf(member, label, undefined, peer)) {
    if (isMadeBy(peering, secret)) await member.delete(secrets, secret.metadata);
  }
}

/** Liqo keeps the certificates that it issued, and would refuse the next peering's request because of them. */
async function sweepAfterLiqo(provider: KubeClient, consumer: string): Promise<void> {
  for (const {
    metadata: { name: namespace },
  } of await tenantNamespacesOf(provider, consumer)) {
    for (const kind of [resourceSlices, renews]) {
      for (const { metadata } of await copiesFrom(provider, kind, consumer, namespace)) {
        await provider.delete(kind, metadata);
      }
    }
    for (const slice of [undefined, ...(await slicesIssuedTo(provider, consumer, namespace))]) {
      await provider.delete(secrets, { namespace, name: liqoNames.issued(slice) });
    }
  }
}
