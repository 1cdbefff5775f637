// A hub in memory for the tests of claims and fleet upgrades, with their real inputs, steps and status.
import { asyncLocalStorage } from '@temporalio/activity';
import { claimActivities } from '../../../activities/clusters/claims/claims.ts';
import { updateClaimActivities } from '../../../activities/clusters/claims/update-claims.ts';
import { fleetUpgradeActivities } from '../../../activities/clusters/fleet-upgrades.ts';
import { provisionedClusterLifecycle } from '../../../activities/clusters/lifecycles.ts';
import { handoverActivities } from '../../../activities/clusters/provisioning/handover.ts';
import { cloudAccounts } from '../../../src/api/cloud-account.ts';
import { clusters } from '../../../src/api/cluster.ts';
import { provisionedClusters } from '../../../src/api/provisioned-cluster.ts';
import { subjectOf } from '../../../src/runtime/lifecycle.ts';
import { observe } from '../../../src/runtime/observation.ts';
import { statusWithReport } from '../../../src/runtime/status.ts';
import { MemoryServer } from '../../support/kube/memory-server.ts';

export const [OLD, NEW] = ['v1.33.4', 'v1.34.3'];
export const NAMESPACE = 'team';

const IMAGES = [OLD, NEW].map((version) => ({ version, name: `node-${version}` }));

export const inTeam = (name) => ({ namespace: NAMESPACE, name });
export const says = (state, reason, message = `${reason} message`) => ({ state, reason, message });

export async function memoryHub() {
  const server = new MemoryServer('hub');
  const { client } = server;
  const dependencies = { hub: client, reader: client };
  const activities = {
    ...claimActivities(dependencies),
    ...updateClaimActivities(dependencies),
    ...fleetUpgradeActivities(dependencies),
    ...handoverActivities(dependencies),
  };
  const context = { cancellationSignal: new AbortController().signal };

  const hub = {
    client,
    server,
    addAccount: (name, spec) =>
      client.apply(cloudAccounts, {
        metadata: { name },
        ...cloudAccounts.schema.parse({
          spec: {
            provider: 'AWS',
            allowedNamespaces: [NAMESPACE],
            credentialsSecretRef: { name: 'login' },
            images: IMAGES,
            ...spec,
          },
        }),
      }),
    editAccount: (spec) => client.patch(cloudAccounts, { name: 'aws' }, { spec }),

    /** A built, registered and Ready cluster, with one master and one worker on the old version. */
    async addCluster(name, spec = {}) {
      const size = { version: OLD, masterNum: 1, workerNum: 1, ...spec };
      const { version, masterNum, workerNum } = size;
      const id = `id-${name}`;
      await client.create(provisionedClusters, {
        metadata: {
          ...inTeam(name),
          annotations: { 'slipway.dev/built-at': '2026-01-01T00:00:00Z' },
        },
        spec: {
          id,
          clusterName: name,
          provider: 'AWS',
          accountName: 'aws',
          claim: { name },
          ...size,
        },
        status: { version, masterNum, workerNum },
      });
      await client.create(clusters, {
        metadata: { name: `${name}.${NAMESPACE}`, labels: { 'slipway.dev/cluster-id': id } },
        spec: { ownerNamespace: NAMESPACE },
        status: { state: 'Approved' },
      });
      await hub.clusterSays(name, says('Ready', 'Provisioned'));
    },
    cluster: (name) => client.get(provisionedClusters, inTeam(name)),
    patchCluster: (name, patch) => client.patch(provisionedClusters, inTeam(name), patch),
    annotateCluster: (name, annotations) => hub.patchCluster(name, { metadata: { annotations } }),
    /** As the cluster's own workflow would report. */
    async clusterSays(name, report, status = {}) {
      await hub.objectOf(provisionedClusterLifecycle, inTeam(name)).report(report);
      await hub.patchCluster(name, { status });
    },

    /** One object, as the watcher and its workflow see it. */
    objectOf(lifecycle, key) {
      const object = {
        read: () => client.get(lifecycle.kind, key),
        patch: (patch) => client.patch(lifecycle.kind, key, patch),
        observe: async (reader = client) => observe(lifecycle, await object.read(), reader),
        inputs: async () => (await object.observe()).inputs,
        async precondition() {
          const { requestDigest, inputsDigest } = await object.observe();
          return { ...subjectOf(lifecycle, await object.read()), requestDigest, inputsDigest };
        },
        /** Runs an activity on the object as it is now. */
        step: async (name, ...args) => object.stepWith(await object.precondition(), name, ...args),
        stepWith: (precondition, name, ...args) =>
          asyncLocalStorage.run(context, () => activities[name](precondition, ...args)),
        /** Writes the report, and returns the new status. */
        async report(report) {
          const live = await object.read();
          const status = statusWithReport(lifecycle, live, report, await object.precondition());
          return (await client.replace(lifecycle.kind, { ...live, status }, 'status')).status;
        },
        /** Whether the watcher would signal the object's workflow because of `change`. */
        async isWokenBy(change) {
          const before = await object.observe();
          await change();
          return (await object.observe()).inputsDigest !== before.inputsDigest;
        },
      };
      return object;
    },

    /** Lists in the opposite order, as the watcher's cache may. */
    reversed: {
      get: (resource, key) => client.get(resource, key),
      list: async (resource, within) => (await client.list(resource, within)).toReversed(),
    },
  };
  await hub.addAccount('aws');
  return hub;
}
