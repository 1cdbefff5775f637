// One cluster of real nodes is scaled and upgraded. The tests run in order.
import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { daemonSets, isReady, pods } from '../../src/kube/builtin.ts';
import { listWatch } from '../../src/kube/list-watch.ts';
import { sandboxRestart } from '../../src/sandbox/sandbox.ts';
import { connectToCluster, runWeb } from '../support/clusters/built-clusters.ts';
import { deleteCluster } from '../support/clusters/claims.ts';
import { REGION } from '../support/providers/aws.ts';
import { folder, slipwayOk } from '../support/sandbox/sandbox.ts';
import { startAwsFarm } from './aws-farm.ts';
import { buildOn, VERSION } from './build.ts';
import { expectEtcdOnMasters, nodeOf, update } from './changes.ts';
import { BUSYBOX_IMAGE } from './image/container-images.ts';
import { outputOf } from './inspect.ts';

const OLD = 'v1.33.4';
const watching = new AbortController();
let farm, dev;

async function expectSettled(expected) {
  await dev.expectSettled(expected);
  await expectEtcdOnMasters(farm, dev);
  await farm.eventually(() =>
    expect(farm.nodes()).toHaveLength(expected.masterNum + expected.workerNum),
  );
}

beforeAll(async () => {
  farm = await startAwsFarm(watching.signal);
});

afterAll(async () => {
  watching.abort();
  if (dev) await deleteCluster(dev);
  await farm?.stop();
});

test(`a master and two workers of ${OLD} become Ready`, async () => {
  const spec = {
    provider: 'AWS',
    version: OLD,
    masterNum: 1,
    workerNum: 2,
    providerAwsSpec: { region: REGION },
  };
  dev = await connectToCluster((await buildOn(farm, spec)).cluster);
  await expectSettled({ version: OLD, masterNum: 1, workerNum: 2 });
});

test.each([3, 1])('it goes to %i masters', async (masterNum) => {
  await update(farm, dev, { updatedMasterNum: masterNum });
  await expectSettled({ version: OLD, masterNum, workerNum: 2 });
});

test(`it goes to ${VERSION} with a Pod always ready, though the worker is killed twice`, async () => {
  const container = {
    image: BUSYBOX_IMAGE,
    command: ['sh', '-c', 'sleep 3; touch /tmp/ready; exec pause'],
    readinessProbe: { exec: { command: ['test', '-e', '/tmp/ready'] }, periodSeconds: 1 },
  };
  await runWeb(dev.owner, { replicas: 2, minAvailable: 1, container });
  const seen = new Set();
  let fewest = Infinity;
  const watch = listWatch(dev.owner, pods, {
    namespace: 'default',
    signal: watching.signal,
    onChange: count,
  });
  await watch.synced;
  function count() {
    if (seen.size === 0 && watch.objects.size < 2) return;
    // A Pod's status outlives its machine, so the farm is asked too.
    const isRunning = ({ status }) =>
      farm.nodes().some((node) => node.address === status.hostIP && node.isRunning());
    const ready = [...watch.objects.values()].filter(
      (pod) => isReady(pod) && !pod.metadata.deletionTimestamp && isRunning(pod),
    );
    for (const { metadata } of ready) seen.add(metadata.name);
    fewest = Math.min(fewest, ready.length);
  }
  const sampling = setInterval(count, 200);

  await update(farm, dev, { updatedVersion: VERSION }, async () => {
    for (const moment of [
      { role: 'master', phase: 'Booting' },
      { role: 'worker', phase: 'Draining' },
    ]) {
      await farm.eventually(
        async () => expect(await dev.machines()).toContainEqual(expect.objectContaining(moment)),
        400_000,
      );
      await sandboxRestart(folder, 'worker');
    }
  }).finally(() => clearInterval(sampling));

  expect(fewest).toBe(1);
  await farm.eventually(() => expect(seen.size, 'both Pods have moved').toBeGreaterThanOrEqual(4));
  await expectSettled({ version: VERSION, masterNum: 1, workerNum: 2 });
  expect(await dev.owner.version()).toBe(VERSION);
  await farm.eventually(async () => {
    const { spec, status } = await dev.owner.get(daemonSets, {
      namespace: 'kube-system',
      name: 'kube-proxy',
    });
    expect(spec.template.spec.containers[0].image).toMatch(`:${VERSION}`);
    expect(status).toMatchObject({ updatedNumberScheduled: 3, numberReady: 3 });
  });
}, 900_000);

test('etcdctl can restore the snapshot that was taken before it', async () => {
  const file = folder.path('state/snapshot.db');
  await slipwayOk('snapshot', 'provisionedcluster/real', '-n', dev.key.namespace, '--to', file);
  const master = nodeOf(farm, (await dev.machines('master'))[0]);
  await master.run(['sh', '-c', 'cat >/tmp/snapshot.db'], { input: readFileSync(file) });
  await outputOf(
    master,
    'etcdctl',
    'snapshot',
    'restore',
    '/tmp/snapshot.db',
    '--data-dir=/tmp/restored',
  );
  expect(
    await outputOf(
      master,
      'grep',
      '-c',
      '/registry/deployments/default/web',
      '/tmp/restored/member/snap/db',
    ),
  ).not.toBe('0\n');
});
