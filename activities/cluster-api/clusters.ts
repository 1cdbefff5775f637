import type { HarvesterCluster } from '../../src/api/harvester-cluster.ts';
import {
  API_LISTENER,
  cloudProviderRequestOf,
  endpointHostOf,
} from '../../src/domain/harvester.ts';
import { configMaps } from '../../src/kube/builtin.ts';
import { explainForbidden } from '../../src/kube/references.ts';
import { ownerOf } from '../../src/lifecycles/cluster-api.ts';
import {
  harvesterClusterLifecycle,
  isProvisioned,
  type Stage,
} from '../../src/lifecycles/harvester-cluster.ts';
import type { Ticket } from '../../temporal/contract.ts';
import type { Dependencies } from '../dependencies.ts';
import { ensureBalancer, removeBalancer, type BalancerOrder } from '../harvester/balancer.ts';
import {
  ensureCloudProviderAccess,
  readManifests,
  removeCloudProviderAccess,
  withCredentials,
} from '../harvester/cloud-provider.ts';
import { ensurePool, removePool } from '../harvester/pools.ts';
import { checkAvailable, ensureNamespace, type Harvester } from '../harvester/session.ts';
import { guestOf, Step } from './step.ts';

type ClusterStep = Step<HarvesterCluster, unknown>;

export function harvesterClusterActivities({ hub }: Dependencies) {
  const stepOf = (ticket: Ticket): ClusterStep => new Step(hub, harvesterClusterLifecycle, ticket);
  const stage =
    (
      name: Stage | undefined,
      work: (harvester: Harvester, order: BalancerOrder, step: ClusterStep) => Promise<unknown>,
    ) =>
    async (ticket: Ticket): Promise<void> => {
      const step = stepOf(ticket);
      const cluster = await step.read();
      const { owner } = await ownerOf(cluster, 'Cluster', hub);
      const host = endpointHostOf(cluster.spec);
      // A host that a user typed into a new object is overwritten, as the original provider does.
      const isPublished =
        isProvisioned(cluster) ||
        host === owner?.spec?.controlPlaneEndpoint?.host ||
        cluster.metadata.deletionTimestamp;
      const order = {
        guest: guestOf(cluster, owner),
        spec: cluster.spec,
        published: isPublished ? host : undefined,
      };
      await step.onHarvester(
        cluster,
        cluster.spec,
        (harvester) => work(harvester, order, step),
        name,
      );
    };

  return {
    connectToHarvester: stage('HarvesterConnectionReady', async (harvester, { spec }, step) => {
      await checkAvailable(harvester);
      await step.recordHome(spec);
    }),

    ensureTargetNamespace: stage('TargetNamespaceReady', ensureNamespace),

    ensureAddressPool: stage('CustomIPPoolCreated', (harvester, { guest, spec }) =>
      ensurePool(harvester, guest, spec),
    ),

    writeCloudProviderConfig: stage(
      'CloudProviderConfigReady',
      async (harvester, { guest, spec }) => {
        const request = cloudProviderRequestOf(spec);
        if (!request) return;
        const {
          configMap: { metadata },
          text,
        } = await readManifests(harvester, request);
        const filled = withCredentials(
          text,
          request,
          await ensureCloudProviderAccess(harvester, guest),
        );
        if (filled === text) return;
        const patch = {
          metadata: { resourceVersion: metadata.resourceVersion },
          data: { [request.manifestsConfigMapKey]: filled },
        };
        await hub.patch(configMaps, metadata, patch).catch(explainForbidden);
      },
    ),

    ensureHarvesterBalancer: stage('LoadBalancerReady', async (harvester, order, step) => {
      const host = await ensureBalancer(harvester, order);
      await step.publish({
        server: harvester.client.endpoint.server,
        controlPlaneEndpoint: { host, port: API_LISTENER.port },
      });
    }),

    /** One that never reached Harvester can be deleted without it. */
    async hasMadeAnything(ticket: Ticket): Promise<boolean> {
      const cluster = await stepOf(ticket).read();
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
