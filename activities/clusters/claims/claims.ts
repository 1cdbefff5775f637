import { randomBytes } from 'node:crypto';
import type { ClusterClaim } from '../../../src/api/cluster-claim.ts';
import { annotations } from '../../../src/api/names.ts';
import {
  provisionedClusters,
  type ProvisionedCluster,
} from '../../../src/api/provisioned-cluster.ts';
import { blueprintOf, type Blueprint } from '../../../src/clusters/blueprint/blueprint.ts';
import {
  boundClusterProgressOf,
  fetchBoundCluster,
  type BoundClusterProgress,
} from '../../../src/clusters/claims/bound-cluster.ts';
import { planClaim, type ClaimPlan } from '../../../src/clusters/claims/claim-plan.ts';
import { inputsWithCluster, readClusterClaimInputs } from '../../../src/clusters/claims/inputs.ts';
import { isBuilt } from '../../../src/clusters/provisioned/state.ts';
import { digest } from '../../../src/common/digest.ts';
import {
  Stalled,
  Superseded,
  throwSuperseded,
  type Problem,
} from '../../../src/common/failures.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { hasCode, retryOnConflict } from '../../../src/kube/errors.ts';
import type { ObjectReader } from '../../../src/runtime/readers.ts';
import type { Precondition } from '../../../temporal/contract.ts';
import { platforms } from '../../providers/index.ts';
import { cancellation } from '../../runtime/boundary.ts';
import { forbiddenByHub } from '../../runtime/forbidden.ts';
import { checkSameInputs, getIfCurrent } from '../../runtime/precondition.ts';
import { checkAddons } from '../addons/check.ts';
import { fetchFromRepository } from '../addons/fetch.ts';
import type { ClusterDependencies } from '../dependencies.ts';
import { clusterClaimLifecycle, provisionedClusterLifecycle } from '../lifecycles.ts';
import { withLimitsLease } from './limits.ts';

export interface ClaimCheck {
  /** Why the claim cannot be built. */
  problem?: Problem;
  /** Whether the claim is within limits that have `autoApprove`. */
  isAutoApproveOn?: boolean;
  /** A sentence that says why its machines are too large for `autoApprove`. */
  oversize?: string;
  /** Whether the claim was approved automatically, and would not be now: its templates or the limits have changed. */
  hasOutgrownApproval?: boolean;
}

type ClaimPrecondition = Precondition<'ClusterClaim'>;

export const claimActivities = ({ hub, reader }: ClusterDependencies) => ({
  /** Makes the checks that need only the hub. */
  async checkClaim(precondition: ClaimPrecondition): Promise<ClaimCheck> {
    const claim = await getIfCurrent(hub, clusterClaimLifecycle, precondition);
    const check = await checkAgainstHub(claim, reader);
    checkSameInputs(precondition, await readClusterClaimInputs(claim, reader, platforms));
    return check;
  },

  /** Returns the new cluster's id. Of two claims for one name, the hub lets only one through. */
  async createCluster(precondition: ClaimPrecondition): Promise<string> {
    const { account } = await draftCluster(hub, precondition);
    return withLimitsLease(hub, account, precondition.namespace, async () => {
      // The limits are checked again, now that no other request can take the same capacity.
      const { cluster } = await draftCluster(hub, precondition);
      try {
        await hub.create(provisionedClusters, cluster);
      } catch (error) {
        if (hasCode(error, 403)) throw forbiddenByHub(error);
        throw hasCode(error, 409) ? new Superseded() : error;
      }
      return cluster.spec.id;
    });
  },

  async readClusterProgress(precondition: ClaimPrecondition): Promise<BoundClusterProgress> {
    const claim = await getIfCurrent(hub, clusterClaimLifecycle, precondition);
    const cluster = (await fetchBoundCluster(claim, hub)) ?? throwSuperseded();
    checkSameInputs(precondition, inputsWithCluster(claim, cluster));
    return boundClusterProgressOf(cluster);
  },

  /** Deletes the claim's cluster, unless its build has finished. */
  discardUnfinishedCluster: (precondition: ClaimPrecondition): Promise<void> =>
    retryOnConflict(async () => {
      const claim = await getIfCurrent(hub, clusterClaimLifecycle, precondition);
      const cluster = await fetchBoundCluster(claim, hub);
      if (!cluster || cluster.metadata.deletionTimestamp) return;
      if (isBuilt(cluster)) throw new Superseded();
      await deleteConfirmed(hub, cluster);
    }),
});

export const claimCloudActivities = ({ hub, platformClients }: ClusterDependencies) => ({
  /** Stores nothing, because no cluster exists that could hold the files. */
  async checkClaimAddons(precondition: ClaimPrecondition): Promise<void> {
    const scope = { hub, ...(await draftCluster(hub, precondition)), signal: cancellation() };
    await checkAddons(scope, (source) => fetchFromRepository(scope, source));
  },

  /** Asks the cloud about the claim before anything exists, so that bad input leaves nothing behind. */
  async preflightClaim(precondition: ClaimPrecondition): Promise<void> {
    const scope = { hub, ...(await draftCluster(hub, precondition)), signal: cancellation() };
    await platformClients.withProvider(scope, (provider) => provider.preflight());
  },
});

async function checkAgainstHub(claim: ClusterClaim, hub: ObjectReader): Promise<ClaimCheck> {
  try {
    const plan = await planClaim(claim, hub, platforms);
    const { isGranted, oversize } = plan.autoApproval;
    if (hasOutgrownApproval(claim, plan)) return { oversize, hasOutgrownApproval: true };
    return { isAutoApproveOn: isGranted, oversize };
  } catch (error) {
    if (!(error instanceof Stalled)) throw error;
    return { problem: { reason: error.reason, message: error.message } };
  }
}

const hasOutgrownApproval = (claim: ClusterClaim, { autoApproval }: ClaimPlan): boolean =>
  claim.status?.autoApproved === true && autoApproval.oversize !== undefined;

/** The cluster that the claim would get. The step is superseded if the claim has a cluster, or had one. */
async function draftCluster(hub: KubeClient, precondition: ClaimPrecondition): Promise<Blueprint> {
  const claim = await getIfCurrent(hub, clusterClaimLifecycle, precondition);
  if (claim.status?.clusterId || (await fetchBoundCluster(claim, hub))) throw new Superseded();
  const plan = await planClaim(claim, hub, platforms);
  if (hasOutgrownApproval(claim, plan)) throw new Superseded();
  return blueprintOf(clusterFor(claim, plan), plan.account, platforms);
}

/** Confirms the deletion, and then deletes. Fails with a conflict if the cluster has changed since it was read. */
export async function deleteConfirmed(hub: KubeClient, cluster: ProvisionedCluster): Promise<void> {
  const { name, resourceVersion } = cluster.metadata;
  const { metadata } = await hub.patch(provisionedClusters, cluster.metadata, {
    metadata: { resourceVersion, annotations: { [annotations.confirmDelete]: name } },
  });
  await hub.delete(provisionedClusters, metadata, metadata);
}

const clusterFor = ({ metadata, spec }: ClusterClaim, plan: ClaimPlan): ProvisionedCluster => ({
  metadata: {
    namespace: metadata.namespace,
    name: spec.clusterName,
    finalizers: [...provisionedClusterLifecycle.finalizers],
  },
  spec: {
    ...plan.spec,
    id: randomBytes(8).toString('hex'),
    claim: { name: metadata.name, specDigest: digest(spec) },
  },
});
