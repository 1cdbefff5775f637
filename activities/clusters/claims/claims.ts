import { randomBytes } from 'node:crypto';
import type { ClusterClaim } from '../../../src/api/cluster-claim.ts';
import { annotations } from '../../../src/api/names.ts';
import {
  provisionedClusters,
  type ProvisionedCluster,
} from '../../../src/api/provisioned-cluster.ts';
import { blueprintOf, type Blueprint } from '../../../src/clusters/blueprint/blueprint.ts';
import { planClaim, type ClaimPlan } from '../../../src/clusters/claims/claim-plan.ts';
import { boundCluster } from '../../../src/clusters/claims/lifecycle.ts';
import { isBuilt } from '../../../src/clusters/provisioned/state.ts';
import { digest } from '../../../src/common/digest.ts';
import { Superseded } from '../../../src/common/failures.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { hasCode, retryOnConflict } from '../../../src/kube/errors.ts';
import type { Precondition } from '../../../temporal/contract.ts';
import { platforms } from '../../providers/index.ts';
import { cancellation } from '../../runtime/boundary.ts';
import { forbiddenByHub } from '../../runtime/forbidden.ts';
import { getIfCurrent } from '../../runtime/precondition.ts';
import type { ClusterDependencies } from '../dependencies.ts';
import { clusterClaimLifecycle, provisionedClusterLifecycle } from '../lifecycles.ts';
import { renderAddons } from '../provisioning/addons.ts';
import { withinLimits } from './limits.ts';

export function claimActivities({ hub, providers }: ClusterDependencies) {
  /** The cluster that the claim would get. Superseded if it has or had one. */
  async function draft(precondition: Precondition): Promise<Blueprint> {
    const claim = await getIfCurrent(hub, clusterClaimLifecycle, precondition);
    if (claim.status?.clusterId || (await boundCluster(claim, hub))) throw new Superseded();
    const plan = await planClaim(claim, hub, platforms);
    return blueprintOf(clusterFor(claim, plan), plan.account, platforms);
  }

  return {
    /** Asks the cloud about the claim before anything exists, so that bad input leaves nothing behind. */
    async preflightClaim(precondition: Precondition): Promise<void> {
      const site = { hub, ...(await draft(precondition)), signal: cancellation() };
      await renderAddons(site);
      await providers.withProvider(site, (provider) => provider.preflight());
    },

    /** Returns the new cluster's id. Of two claims for one name, the hub lets only one through. */
    async createCluster(precondition: Precondition): Promise<string> {
      const { account } = await draft(precondition);
      return withinLimits(hub, account, precondition.namespace, async () => {
        try {
          return (await hub.create(provisionedClusters, (await draft(precondition)).cluster)).spec
            .id;
        } catch (error) {
          if (hasCode(error, 403)) throw forbiddenByHub(error);
          throw hasCode(error, 409) ? new Superseded() : error;
        }
      });
    },

    /** Deletes the claim's cluster if it was never handed over. One that was is never touched. */
    discardUnfinishedCluster: (precondition: Precondition): Promise<void> =>
      retryOnConflict(async () => {
        const cluster = await boundCluster(
          await getIfCurrent(hub, clusterClaimLifecycle, precondition),
          hub,
        );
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

const clusterFor = ({ metadata, spec }: ClusterClaim, plan: ClaimPlan): ProvisionedCluster => ({
  metadata: {
    namespace: metadata.namespace ?? '',
    name: spec.clusterName,
    finalizers: [...provisionedClusterLifecycle.finalizers],
  },
  spec: {
    ...plan.spec,
    id: randomBytes(8).toString('hex'),
    claim: { name: metadata.name, specDigest: digest(spec) },
  },
});
