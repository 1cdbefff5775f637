import { isIP } from 'node:net';
import { API_LISTENER } from '../../src/api/constants.ts';
import {
  cloudProviderRequestOf,
  endpointHostOf,
  type FailureDomain,
  type HarvesterCluster,
} from '../../src/api/harvester-cluster.ts';
import { fetchCapiOwner, type CapiCluster } from '../../src/cluster-api/contract.ts';
import { harvesterClusterLifecycle } from '../../src/cluster-api/harvester-cluster/lifecycle.ts';
import {
  isProvisioned,
  type ProvisioningStep,
} from '../../src/cluster-api/harvester-cluster/status.ts';
import { ignoring } from '../../src/kube/errors.ts';
import type { Precondition } from '../../temporal/contract.ts';
import {
  ensureBalancer,
  removeBalancer,
  type BalancerRequest,
} from '../providers/harvester/balancer.ts';
import { updateIssuedRights } from '../providers/harvester/cloud-provider-rights.ts';
import { removeCloudProviderAccess } from '../providers/harvester/cloud-provider.ts';
import { fetchFailureDomains } from '../providers/harvester/placement.ts';
import {
  describeDistantPool,
  ensureBalancerPool,
  ensureVmPools,
  removePools,
} from '../providers/harvester/pools.ts';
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
  /** Under the v1beta1 contract, Cluster API expects a map of failure domains, and fails on a list. */
  readsFailureDomains: boolean;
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
    <Result>(
      work: (
        harvester: HarvesterSession,
        request: ClusterRequest,
        scope: HarvesterClusterScope,
      ) => Promise<Result>,
      step?: ProvisioningStep,
    ) =>
    async (precondition: Precondition): Promise<Result> => {
      const scope = new ObjectScope(hub, harvesterClusterLifecycle, precondition);
      const cluster = await scope.fetch();
      const request = requestFor(cluster, await fetchCapiOwner(cluster, 'Cluster', hub));
      return scope.callHarvester(
        cluster,
        cluster.spec,
        (harvester) => work(harvester, request, scope),
        step,
      );
    };

  return {
    connectToHarvester: activity(async (harvester, { readsFailureDomains }, scope) => {
      await checkAvailable(harvester);
      const failureDomains = readsFailureDomains ? await listFailureDomains(harvester) : undefined;
      await scope.recordLocation(harvester, { failureDomains });
    }, 'HarvesterConnectionReady'),

    ensureTargetNamespace: activity(async (harvester, { guest }) => {
      await ensureNamespace(harvester);
      // This early, so that a cluster does not keep old rights by stalling at a later step.
      await updateIssuedRights(harvester, guest);
    }, 'TargetNamespaceReady'),

    ensureAddressPool: activity(
      (harvester, { guest, spec }) => ensureBalancerPool(harvester, guest, spec),
      'CustomIPPoolCreated',
    ),

    ensureVmPools: activity(
      (harvester, { guest, spec }) => ensureVmPools(harvester, guest, spec),
      'VMIPPoolReady',
    ),

    writeCloudProviderConfig: activity(async (harvester, { guest, spec }) => {
      const request = cloudProviderRequestOf(spec);
      if (request) await writeCloudProviderConfig(harvester, guest, request);
    }, 'CloudProviderConfigReady'),

    /** Returns a warning if the address may be out of reach. */
    ensureHarvesterBalancer: activity(async (harvester, request, scope) => {
      const host = await ensureBalancer(harvester, request);
      const warning = await describeDistantPool(harvester, request.spec);
      // A ClusterClass puts its placeholder back after every write. Once the Cluster has the address, it may stay.
      const keepsPlaceholder = request.isAddressCopied && !endpointHostOf(request.spec);
      await scope.patchSpec({
        server: harvester.client.endpoint.server,
        controlPlaneEndpoint: keepsPlaceholder ? undefined : { host, port: API_LISTENER.port },
      });
      return warning;
    }, 'LoadBalancerReady'),

    removeHarvesterBalancer: activity(removeBalancer),

    removeAddressPool: activity((harvester, { guest }) => removePools(harvester, guest)),

    removeCloudProviderAccess: activity((harvester, { guest }) =>
      removeCloudProviderAccess(harvester, guest),
    ),
  };
}

/** An identity need not be able to list the hosts. The masters are then spread by their anti-affinity alone. */
async function listFailureDomains(
  harvester: HarvesterSession,
): Promise<FailureDomain[] | undefined> {
  const domains = await fetchFailureDomains(harvester).catch(ignoring(403));
  return domains?.names.map((name) => ({
    name,
    controlPlane: true,
    attributes: { topologyKey: domains.key },
  }));
}

function requestFor(
  cluster: HarvesterCluster,
  { owner, apiVersion }: { owner?: CapiCluster; apiVersion?: string },
): ClusterRequest {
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
    readsFailureDomains: !apiVersion?.endsWith('/v1beta1'),
  };
}
