import { expect } from 'vitest';
import { PlatformClients } from '../../../activities/providers/platform-clients.ts';
import { cloudAccounts } from '../../../src/api/cloud-account.ts';
import { clusterUpdateClaims } from '../../../src/api/cluster-update-claim.ts';
import { provisionedClusters } from '../../../src/api/provisioned-cluster.ts';
import { isReady, nodes } from '../../../src/kube/builtin.ts';
import { ec2 } from '../providers/aws.ts';
import {
  eventually,
  folder,
  hub,
  keyOf,
  unique,
  untilStatus,
  withCondition,
} from '../sandbox/sandbox.ts';
import { decide, connectAsOwner, untilBuilt } from './claims.ts';

const LONG_TIMEOUT_MS = 400_000;

export const decideUpdate = (claim, phase, client = hub) =>
  client.patch(clusterUpdateClaims, keyOf(claim), { status: { phase } }, 'status');

export const untilUpdate = (claim, expected) =>
  untilStatus(clusterUpdateClaims, claim, expected, LONG_TIMEOUT_MS);

/** Registers an image in the AWS simulator. The simulator decides from the name how the image's machines behave. */
export async function newImage(name) {
  const { ImageId } = await ec2.registerImage({
    Name: unique(name),
    Architecture: 'x86_64',
    RootDeviceName: '/dev/sda1',
  });
  return ImageId;
}

export async function buildCluster(team, spec = {}) {
  const claim = await team.claim(spec, { name: spec.clusterName ?? 'request' });
  return connectToCluster(await untilBuilt(await decide(claim, 'Approved')));
}

/** Returns a built cluster with functions that change it and read it. */
export async function connectToCluster(built) {
  const key = keyOf(built);
  const owner = await connectAsOwner(built);
  const read = () => hub.get(provisionedClusters, key);

  async function onPlatform(work) {
    const cluster = await read();
    const account = await hub.get(cloudAccounts, { name: cluster.spec.accountName });
    const platformClients = new PlatformClients();
    const input = { hub, cluster, account, signal: AbortSignal.timeout(60_000) };
    return platformClients.withProvider(input, work).finally(() => platformClients.close());
  }

  const request = (spec, client = hub) =>
    client.create(clusterUpdateClaims, {
      metadata: { namespace: key.namespace, name: unique('update') },
      spec: { clusterName: key.name, ...spec },
    });
  const machines = async (role) =>
    (await read()).status.machines.filter((machine) => (role ?? machine.role) === machine.role);

  return {
    ...built,
    key,
    owner,
    read,
    request,
    machines,
    workflowId: `provisionedcluster/${key.namespace}/${key.name}`,
    names: async (role) => (await machines(role)).map(({ name }) => name),
    edit: (spec) => hub.patch(provisionedClusters, key, { spec }),
    retry: () =>
      hub.patch(provisionedClusters, key, {
        metadata: { annotations: { 'slipway.dev/retry': unique('again') } },
      }),
    until: (expected) => untilStatus(provisionedClusters, built, expected, LONG_TIMEOUT_MS),
    /** Destroys a machine on its platform, without telling Slipway. */
    destroy: (machine) => onPlatform((provider) => provider.removeMachine(machine)),
    update: async (spec) =>
      untilUpdate(await decideUpdate(await request(spec), 'Approved'), withCondition('Ready')),

    /** The log entries of the cluster's simulated etcd that contain `message`. */
    etcdLog(message) {
      const initNode = built.status.machines[0].providerID.split('/').at(-1);
      const lines = folder.read('logs/simulator.log').split('\n');
      return lines
        .filter((line) => line.includes(`built-${initNode}`) && line.includes(message))
        .map((line) => JSON.parse(line));
    },

    /**
     * Waits until the cluster is Ready, and checks that its status, the platform and its Nodes list the same
     * machines. `workers` counts those of all pools.
     */
    async expectSettled({ version, masterNum, workerNum, workers = workerNum }) {
      const { status } = await this.until({
        ...withCondition('Ready'),
        version,
        masterNum,
        workerNum,
      });
      const roles = [...Array(masterNum).fill('master'), ...Array(workers).fill('worker')];
      expect(status.machines).toMatchObject(
        roles.map((role) => ({ role, version, phase: 'Joined' })),
      );
      const ids = new Set(status.machines.map(({ providerID }) => providerID));
      const found = await onPlatform((provider) => provider.findMachines());
      expect(new Set(found.map(({ providerID }) => providerID))).toEqual(ids);
      const joined = await eventually(() => owner.list(nodes));
      expect(new Set(joined.map(({ spec }) => spec.providerID))).toEqual(ids);
      expect(
        joined.map((node) => [
          node.status.nodeInfo.kubeletVersion,
          isReady(node),
          node.spec.unschedulable,
        ]),
      ).toEqual(roles.map(() => [version, true, undefined]));
      return status;
    },
  };
}

export const budgets = {
  apiVersion: 'policy/v1',
  kind: 'PodDisruptionBudget',
  plural: 'poddisruptionbudgets',
  namespaced: true,
};

/** Runs a Deployment named `web`, with a PodDisruptionBudget of the same name. */
export async function runWeb(
  owner,
  { replicas, minAvailable, container = { image: 'example.invalid/web:1' }, spec = {} },
) {
  const metadata = { namespace: 'default', name: 'web' };
  const labels = { app: 'web' };
  const selector = { matchLabels: labels };
  const template = {
    metadata: { labels },
    spec: { containers: [{ name: 'web', ...container }], ...spec },
  };
  await owner.applyManifest({
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata,
    spec: { replicas, selector, template },
  });
  await owner.apply(budgets, { metadata, spec: { minAvailable, selector } });
  await eventually(async () =>
    expect((await owner.get(budgets, metadata)).status.currentHealthy).toBe(replicas),
  );
  return metadata;
}
