import { isIP } from 'node:net';
import { API_LISTENER } from '../../src/api/constants.ts';
import {
  cloudProviderRequestOf,
  endpointHostOf,
  type HarvesterCluster,
} from '../../src/api/harvester-cluster.ts';
import { fetchCapiOwner, type CapiCluster } from '../../src/cluster-api/contract.ts';
import { harvesterClusterLifecycle } from '../../src/cluster-api/harvester-cluster/lifecycle.ts';
import {
  isProvisioned,
  type ProvisioningStep,
} from '../../src/cluster-api/harvester-cluster/status.ts';
import type { Precondition } from '../../temporal/contract.ts';
import {
  ensureBalancer,
  removeBalancer,
  type BalancerRequest,
} from '../providers/harvester/balancer.ts';
import { updateIssuedRights } from '../providers/harvester/cloud-provider-rights.ts';
import { removeCloudProviderAccess } from '../providers/harvester/cloud-provider.ts';
import { ensurePool, removePool } from '../providers/harvester/pools.ts';
import {
  checkAvailable,
  ensureNamespace,
  type HarvesterSession,
} from '../providers/harvester/session.ts';
import type { Dependencies } from '../runtime/dependencies.ts';
import { writeCloudProviderConfig } from './cloud-provider-config.ts';
import { guestClusterOf } from './identities.ts';
import { ObjectScope } from './object-scope.ts';

type HarvesterClusterScope = ObjectScope<HarvesterCluster, unknown>;

interface ClusterRequest extends BalancerRequest {
  /** Whether Cluster API has copied the address to its Cluster, which it does only once. */
  isAddressCopied: boolean;
}

export const harvesterClusterLocalActivities = ({ hub }: Dependencies) => ({
  /** A HarvesterCluster that never reached Harvester can be deleted without Harvester. */
  async checkIfAnythingCreated(precondition: Precondition): Promise<boolean> {
    const cluster = await new ObjectScope(hub, harvesterClusterLifecycle, precondition).fetch();
    if (cluster.status?.home || isProvisioned(cluster)) return true;
    // `clusterctl move` drops the status, and leaves only the endpoint as a trace.
    const { owner } = await fetchCapiOwner(cluster, 'Cluster', hub);
    return owner !== undefined && endpointHostOf(cluster.spec) !== undefined;
  },
});

export function harvesterClusterActivities({ hub }: Dependencies) {
  /** `step` names the condition that shows the activity's errors while they are retried. */
  const activity =
    (
      work: (
        harvester: HarvesterSession,
        request: ClusterRequest,
        scope: HarvesterClusterScope,
      ) => Promise<unknown>,
      step?: ProvisioningStep,
    ) =>
    async (precondition: Precondition): Promise<void> => {
      const scope = new ObjectScope(hub, harvesterClusterLifecycle, precondition);
      const cluster = await scope.fetch();
      const { owner } = await fetchCapiOwner(cluster, 'Cluster', hub);
      const request = requestFor(cluster, owner);
      await scope.callHarvester(
        cluster,
        cluster.spec,
        (harvester) => work(harvester, request, scope),
        step,
      );
    };

  return {
    connectToHarvester: activity(async (harvester, _request, scope) => {
      await checkAvailable(harvester);
      await scope.recordLocation(harvester);
    }, 'HarvesterConnectionReady'),

    ensureTargetNamespace: activity(async (harvester, { guest }) => {
      await ensureNamespace(harvester);
      // This early, so that a cluster does not keep old rights by stalling at a later step.
      await updateIssuedRights(harvester, guest);
    }, 'TargetNamespaceReady'),

    ensureAddressPool: activity(
      (harvester, { guest, spec }) => ensurePool(harvester, guest, spec),
      'CustomIPPoolCreated',
    ),

    writeCloudProviderConfig: activity(async (harvester, { guest, spec }) => {
      const request = cloudProviderRequestOf(spec);
      if (request) await writeCloudProviderConfig(harvester, guest, request);
    }, 'CloudProviderConfigReady'),

    ensureHarvesterBalancer: activity(async (harvester, request, scope) => {
      const host = await ensureBalancer(harvester, request);
      // A ClusterClass puts its placeholder back after every write. Once the Cluster has the address, it may stay.
      const keepsPlaceholder = request.isAddressCopied && !endpointHostOf(request.spec);
      await scope.patchSpec({
        server: harvester.client.endpoint.server,
        controlPlaneEndpoint: keepsPlaceholder ? undefined : { host, port: API_LISTENER.port },
      });
    }, 'LoadBalancerReady'),

    removeHarvesterBalancer: activity(removeBalancer),

    removeAddressPool: activity((harvester, { guest }) => removePool(harvester, guest)),

    removeCloudProviderAccess: activity((harvester, { guest }) =>
      removeCloudProviderAccess(harvester, guest),
    ),
  };
}

function requestFor(cluster: HarvesterCluster, owner: CapiCluster | undefined): ClusterRequest {
  // A host that a user typed into a new object is overwritten, as the original provider does.
  const ownAddress =
    isProvisioned(cluster) || cluster.metadata.deletionTimestamp
      ? endpointHostOf(cluster.spec)
      : undefined;
  // A user may give the Cluster a DNS name for the address. That is no copy.
  const ownerHost = owner?.spec && endpointHostOf(owner.spec);
  const copiedAddress = ownerHost && isIP(ownerHost) ? ownerHost : undefined;
  return {
    guest: guestClusterOf(cluster, owner),
    spec: cluster.spec,
    published: ownAddress ?? copiedAddress,
    isAddressCopied: copiedAddress !== undefined,
  };
}
