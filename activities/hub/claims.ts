import { randomBytes } from 'node:crypto';
import type { CloudAccount } from '../../src/api/cloud-account.ts';
import type { ClusterClaim } from '../../src/api/cluster-claim.ts';
import { provisionedClusters, type ProvisionedCluster } from '../../src/api/provisioned-cluster.ts';
import { digest } from '../../src/digest.ts';
import { Superseded } from '../../src/domain/failures.ts';
import { annotations } from '../../src/domain/names.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { hasCode, retryOnConflict } from '../../src/kube/errors.ts';
import { boundCluster, clusterClaimLifecycle } from '../../src/lifecycles/cluster-claim.ts';
import { planClaim } from '../../src/lifecycles/claim-plan.ts';
import { isBuilt, provisionedClusterLifecycle } from '../../src/lifecycles/provisioned-cluster.ts';
import type { Ticket } from '../../temporal/contract.ts';
import { cancellation } from '../boundary.ts';
import type { Dependencies } from '../dependencies.ts';
import { renderAddons } from '../provisioning/addons.ts';
import { withProvider } from '../provisioning/providers.ts';
import { withinLimits } from './limits.ts';
import { forbiddenByHub } from './refusals.ts';
import { standing } from './standing.ts';

export function claimActivities({ hub, vcenters }: Dependencies) {
  /** The cluster that the claim would get. Superseded if it has or had one. */
  async function draft(
    ticket: Ticket,
  ): Promise<{ cluster: ProvisionedCluster; account: CloudAccount }> {
    const claim = await standing(hub, clusterClaimLifecycle, ticket);
    if (claim.status?.clusterId || (await boundCluster(claim, hub))) throw new Superseded();
    const plan = await planClaim(claim, hub);
    return { cluster: clusterFor(claim, plan), account: plan.account };
  }

  return {
    /** Asks the cloud about the claim before anything exists, so that bad input leaves nothing behind. */
    async preflightClaim(ticket: Ticket): Promise<void> {
      const site = { hub, vcenters, ...(await draft(ticket)), signal: cancellation() };
      await renderAddons(site);
      await withProvider(site, (provider) => provider.preflight());
    },

    /** Returns the new cluster's id. Of two claims for one name, the hub lets only one through. */
    async createCluster(ticket: Ticket): Promise<string> {
      const { account } = await draft(ticket);
      return withinLimits(hub, account, ticket.namespace, async () => {
        try {
          return (await hub.create(provisionedClusters, (await draft(ticket)).cluster)).spec.id;
        } catch (error) {
          if (hasCode(error, 403)) throw forbiddenByHub(error);
          throw hasCode(error, 409) ? new Superseded() : error;
        }
      });
    },

    /** Deletes the claim's cluster if it was never handed over. One that was is never touched. */
    discardUnfinishedCluster: (ticket: Ticket): Promise<void> =>
      retryOnConflict(async () => {
        const cluster = await boundCluster(await standing(hub, clusterClaimLifecycle, ticket), hub);
        if (!cluster || cluster.metadata.deletionTimestamp) return;
        if (isBuilt(cluster)) throw new Superseded();
        await deleteConfirmed(hub, cluster);
      }),
  };
}

/** Fails with a conflict if the cluster has changed since it was read. */
export async function deleteConfirmed(hub: KubeClient, cluster: ProvisionedCluster): Promise<void> {
  const { name, resourceVersion } = cluster.metadata;
  const { metadata } = await hub.patch(provisionedClusters, cluster.metadata, {
    metadata: { resourceVersion, annotations: { [annotations.confirmDelete]: name } },
  });
  await hub.delete(provisionedClusters, metadata, metadata);
}

const clusterFor = (
  { metadata, spec }: ClusterClaim,
  { account, fixed }: Awaited<ReturnType<typeof planClaim>>,
): ProvisionedCluster => ({
  metadata: {
    namespace: metadata.namespace ?? '',
    name: spec.clusterName,
    finalizers: [...provisionedClusterLifecycle.finalizers],
  },
  spec: {
    ...spec,
    providerVsphereSpec: undefined,
    id: randomBytes(8).toString('hex'),
    accountName: account.metadata.name,
    claim: { name: metadata.name, specDigest: digest(spec) },
    ...fixed,
  },
});
