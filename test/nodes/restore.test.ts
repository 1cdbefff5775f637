// One cluster of real nodes has a tainted pool, loses its only master, and is restored. The tests run in order.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { cloudAccounts } from '../../src/api/cloud-account.ts';
import { configMaps, isReady, nodes, pods, secretData, secrets } from '../../src/kube/builtin.ts';
import { prepareBackups } from '../../src/sandbox/platforms/backups.ts';
import { sandboxRestart } from '../../src/sandbox/sandbox.ts';
import { connectToCluster, runWeb } from '../support/clusters/built-clusters.ts';
import { connectAsOwner, deleteCluster } from '../support/clusters/claims.ts';
import { REGION } from '../support/providers/aws.ts';
import { folder, hub, slipwayOk } from '../support/sandbox/sandbox.ts';
import { startAwsFarm } from './aws-farm.ts';
import { buildOn } from './build.ts';
import { expectEtcdOnMasters, nodeOf, update } from './changes.ts';
import { BUSYBOX_IMAGE } from './image/container-images.ts';
import { outputOf } from './inspect.ts';

const TAINT = { key: 'gpu', effect: 'NoSchedule' };
/** A kubelet may set the first label, and not the second. */
const LABELS = { accelerator: 'a10g', 'node-role.kubernetes.io/gpu': '' };
const container = { name: 'main', image: BUSYBOX_IMAGE, command: ['pause'] };
const watching = new AbortController();
let farm, dev, target, owner;

const inDefault = (name) => ({ namespace: 'default', name });
const startPod = (client, name, spec) =>
  client.create(pods, { metadata: inDefault(name), spec: { containers: [container], ...spec } });
const untilRunning = (client, name) =>
  farm.eventually(async () => {
    const pod = await client.get(pods, inDefault(name));
    expect(isReady(pod), JSON.stringify(pod.status)).toBe(true);
    return pod;
  });
const untilReason = (reason, timeoutMs) =>
  farm.eventually(async () => {
    const { status } = await dev.read();
    expect(status.conditions.find(({ type }) => type === 'Ready').reason, status.message).toBe(
      reason,
    );
    return status;
  }, timeoutMs);
const kubeletOf = (worker) =>
  outputOf(nodeOf(farm, worker), 'sh', '-c', 'grep -lx kubelet /proc/[0-9]*/comm || true');

beforeAll(async () => {
  farm = await startAwsFarm(watching.signal);
  const backups = await prepareBackups(folder, hub);
  await hub.patch(cloudAccounts, { name: 'aws' }, { spec: { backups } });
});

afterAll(async () => {
  watching.abort();
  owner?.close();
  if (dev) await deleteCluster(dev);
  await hub.patch(cloudAccounts, { name: 'aws' }, { spec: { backups: null } });
  await farm?.stop();
});

test("a pool's taint keeps an ordinary Pod off it", async () => {
  const { cluster } = await buildOn(farm, {
    provider: 'AWS',
    masterNum: 1,
    workerPools: [{ name: 'gpu', replicas: 1, labels: LABELS, taints: [TAINT] }],
    providerAwsSpec: { region: REGION },
  });
  dev = await connectToCluster(cluster);
  target = ['provisionedcluster/real', '-n', dev.key.namespace];
  const gpu = (await dev.machines()).find(({ pool }) => pool === 'gpu');
  const node = await dev.owner.get(nodes, { name: gpu.nodeName });
  expect(node.metadata.labels).toMatchObject({ ...LABELS, 'slipway.dev/pool': 'gpu' });
  expect(node.spec.taints).toEqual([TAINT]);
  const registered = node.metadata.managedFields.find(({ manager }) => manager === 'kubelet');
  expect(registered.fieldsV1['f:metadata']['f:labels']).toHaveProperty(['f:slipway.dev/pool']);

  const nodeSelector = { 'slipway.dev/pool': 'gpu' };
  await startPod(dev.owner, 'ordinary', { nodeSelector });
  await startPod(dev.owner, 'tolerant', {
    nodeSelector,
    tolerations: [{ ...TAINT, operator: 'Exists' }],
  });
  expect((await untilRunning(dev.owner, 'tolerant')).spec.nodeName).toBe(gpu.nodeName);
  const ordinary = await dev.owner.get(pods, inDefault('ordinary'));
  expect(ordinary.spec.nodeName).toBeUndefined();
  expect(ordinary.status.conditions).toMatchObject([
    { reason: 'Unschedulable', message: expect.stringContaining('untolerated taint') },
  ]);
});

test('a cluster whose only master is destroyed is restored, though the worker process is killed', async () => {
  await runWeb(dev.owner, {
    replicas: 1,
    minAvailable: 1,
    container: { ...container, name: 'web' },
  });
  const data = { text: 'written before the backup' };
  await dev.owner.create(configMaps, { metadata: inDefault('before'), data });
  await dev.owner.create(secrets, { metadata: inDefault('before'), data: secretData(data) });
  await slipwayOk('backup', ...target);
  await dev.owner.create(configMaps, { metadata: inDefault('after') });
  await slipwayOk('rotate', ...target);
  owner = await connectAsOwner(dev);
  const [master, ...workers] = await dev.machines();
  const kubelets = await Promise.all(workers.map(kubeletOf));

  await dev.destroy(master);
  const lost = await untilReason('QuorumLost');
  expect(lost.message).toContain(`"slipway restore ${target.join(' ')}"`);
  expect(await slipwayOk('restore', ...target)).toContain('Lost: every change since');
  await slipwayOk('approve', ...target);
  await farm.eventually(async () =>
    expect(await dev.machines('master')).toMatchObject([{ phase: 'Booting' }]),
  );
  await sandboxRestart(folder, 'worker');
  await untilReason('Provisioned', 540_000);

  expect((await owner.get(configMaps, inDefault('before'))).data).toEqual(data);
  expect((await owner.get(secrets, inDefault('before'))).data).toEqual(secretData(data));
  expect(await owner.get(configMaps, inDefault('after'))).toBeUndefined();
  await expect(dev.owner.list(nodes), 'a revoked kubeconfig stays revoked').rejects.toThrow(
    /forbidden/,
  );
  const machines = await dev.machines();
  expect(machines.map(({ name }) => name)).toEqual([
    'real-master-1',
    ...workers.map(({ name }) => name),
  ]);
  expect(new Set((await owner.list(nodes)).map(({ spec }) => spec.providerID))).toEqual(
    new Set(machines.map(({ providerID }) => providerID)),
  );
  await expectEtcdOnMasters(farm, dev);

  // This etcd cannot raise its revision, so each kubelet has been restarted.
  for (const [index, worker] of workers.entries()) {
    expect([kubelets[index], '']).not.toContain(await kubeletOf(worker));
  }
  await startPod(owner, 'later');
  expect((await untilRunning(owner, 'later')).spec.nodeName).toBe(workers[0].nodeName);
  await untilRunning(owner, 'tolerant');
}, 900_000);

test('further masters can then join', async () => {
  await update(farm, dev, { updatedMasterNum: 3 });
  expect(await dev.machines('master')).toHaveLength(3);
  await expectEtcdOnMasters(farm, dev);
});
