import { isIP } from 'node:net';
import { API_LISTENER } from '../../src/api/constants.ts';
import {
  cloudProviderRequestOf,
  endpointHostOf,
  type HarvesterCluster,
} from '../../src/api/harvester-cluster.ts';
import { ownerOf } from '../../src/cluster-api/contract.ts';
import {
  harvesterClusterLifecycle,
  isProvisioned,
  type Stage,
} from '../../src/cluster-api/harvester-cluster.ts';
import type { Precondition } from '../../temporal/contract.ts';
import type { MemberDependencies } from '../members/dependencies.ts';
import {
  ensureBalancer,
  removeBalancer,
  type BalancerRequest,
} from '../providers/harvester/balancer.ts';
import { removeCloudProviderAccess } from '../providers/harvester/cloud-provider.ts';
import { ensurePool, removePool } from '../providers/harvester/pools.ts';
import {
  checkAvailable,
  ensureNamespace,
  type HarvesterSession,
} from '../providers/harvester/session.ts';
import { fillManifests } from './manifests.ts';
import { guestOf, Step } from './step.ts';

type ClusterStep = Step<HarvesterCluster, unknown>;
/** `isWithOwner` once Cluster API has copied the address, which it does only once. */
type Order = BalancerRequest & { isWithOwner: boolean };

export function harvesterClusterActivities({ hub }: MemberDependencies) {
  const stepOf = (precondition: Precondition): ClusterStep =>
    new Step(hub, harvesterClusterLifecycle, precondition);
  const stage =
    (
      name: Stage | undefined,
      work: (harvester: HarvesterSession, order: Order, step: ClusterStep) => Promise<unknown>,
    ) =>
    async (precondition: Precondition): Promise<void> => {
      const step = stepOf(precondition);
      const cluster = await step.read();
      const { owner } = await ownerOf(cluster, 'Cluster', hub);
      const withOwner = owner?.spec && endpointHostOf(owner.spec);
      // A host that a user typed into a new object is overwritten, as the original provider does.
      const own =
        isProvisioned(cluster) || cluster.metadata.deletionTimestamp
          ? endpointHostOf(cluster.spec)
          : undefined;
      // A Cluster may be given a DNS name for the address instead.
      const isWithOwner = withOwner !== undefined && isIP(withOwner) > 0;
      const order = {
        guest: guestOf(cluster, owner),
        spec: cluster.spec,
        published: own ?? (isWithOwner ? withOwner : undefined),
        isWithOwner,
      };
      await step.onHarvester(
        cluster,
        cluster.spec,
        (harvester) => work(harvester, order, step),
        name,
      );
    };

  return {
    connectToHarvester: stage('HarvesterConnectionReady', async (harvester, _order, step) => {
      await checkAvailable(harvester);
      await step.recordHome(harvester);
    }),

    ensureTargetNamespace: stage('TargetNamespaceReady', ensureNamespace),

    ensureAddressPool: stage('CustomIPPoolCreated', (harvester, { guest, spec }) =>
      ensurePool(harvester, guest, spec),
    ),

    writeCloudProviderConfig: stage(
      'CloudProviderConfigReady',
      async (harvester, { guest, spec }) => {
        const request = cloudProviderRequestOf(spec);
        if (request) await fillManifests(harvester, guest, request);
      },
    ),

    ensureHarvesterBalancer: stage('LoadBalancerReady', async (harvester, order, step) => {
      const host = await ensureBalancer(harvester, order);
      // A ClusterClass puts its stub back after every write, so the first has to do.
      const controlPlaneEndpoint =
        order.isWithOwner && !endpointHostOf(order.spec)
          ? undefined
          : { host, port: API_LISTENER.port };
      await step.publish({ server: harvester.client.endpoint.server, controlPlaneEndpoint });
    }),

    /** One that never reached Harvester can be deleted without it. */
    async hasMadeAnything(precondition: Precondition): Promise<boolean> {
      const cluster = await stepOf(precondition).read();
      const { owner } = await ownerOf(cluster, 'Cluster', hub);
      return Boolean(
        cluster.status?.home ?? (isProvisioned(cluster) || (owner && endpointHostOf(cluster.spec))),
      );
    },

    removeHarvesterBalancer: stage(undefined, removeBalancer),

    removeAddressPool: stage(undefined, (harvester, { guest }) => removePool(harvester, guest)),

    removeCloudProviderAccess: stage(undefined, (harvester, { guest }) =>
      removeCloudProviderAccess(harvester, guest),
    ),
  };
}
