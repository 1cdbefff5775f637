// The life of two worker pools on each platform. A platform's tests share one cluster, and run in order.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { nodes } from '../../../src/kube/builtin.ts';
import { buildCluster } from '../../support/clusters/built-clusters.ts';
import { newTeam } from '../../support/clusters/teams.ts';
import { platformFixtures } from '../../support/providers/fixtures.ts';
import { hasVcenter } from '../../support/providers/vsphere.ts';
import { eventually, findAdmissionError } from '../../support/sandbox/sandbox.ts';

const [OLD, NEW] = ['v1.33.4', 'v1.34.3'];
const TAINT = { key: 'dedicated', value: 'batch', effect: 'NoSchedule' };
const [SMALL, LARGE] = [
  [2, 4096],
  [4, 16_384],
];

test.each([
  [{ name: 'gpu' }, 'either set the fields'],
  [{ name: 'gpu', remove: true, replicas: 0 }, 'either set the fields'],
  [{ name: 'gpu', replicas: 1, autoscale: { min: 0, max: 1 } }, 'not both'],
  [{ name: 'default', replicas: 1 }, 'the pool that workerNum describes'],
])('the hub refuses an update claim with the entry %j', async (entry, message) => {
  const claim = {
    apiVersion: 'claim.tmax.io/v1alpha1',
    kind: 'ClusterUpdateClaim',
    metadata: { namespace: 'default', name: 'invalid' },
    spec: { clusterName: 'dev', updatedWorkerPools: [entry] },
  };
  expect(await findAdmissionError(claim)).toContain(message);
});

describe.each(['AWS', ...(hasVcenter ? ['vSphere'] : []), 'Harvester'])('on %s', (provider) => {
  const platform = platformFixtures[provider];
  let team, before, large, dev;

  const machineOf = async (pool) =>
    (await dev.machines('worker')).find((each) => each.pool === pool);
  const nodeOf = async (pool) => dev.owner.get(nodes, { name: (await machineOf(pool)).nodeName });
  const sizeOf = async (pool) => platform.measure(team, await machineOf(pool));
  const change = (...updatedWorkerPools) => dev.update({ updatedWorkerPools });
  /** Checks that status, the platform and the Nodes agree on the machines. */
  const expectSettled = (version, workers) =>
    dev.expectSettled({ version, masterNum: 1, workerNum: 1, workers });

  beforeAll(async () => {
    team = await newTeam({}, provider);
    before = await platform.listResources(team);
    if (provider === 'Harvester') await team.useAccountImages();
    large = await platform.largeMachines(team, '');
  });
  afterAll(async () => {
    await team.cleanUp();
    await eventually(async () => expect(await platform.listResources(team)).toEqual(before));
  });

  test('two pools are built, each with its size, zone, labels and taints', async () => {
    dev = await buildCluster(team, {
      version: OLD,
      workerPools: [
        {
          name: 'batch',
          replicas: 1,
          zones: [platform.zone],
          labels: { tier: 'slow' },
          taints: [TAINT],
          ...large,
        },
        { name: 'web', replicas: 1, ...(provider === 'AWS' && { aws: { spot: true } }) },
      ],
    });
    await expectSettled(OLD, 3);
    expect([await sizeOf(undefined), await sizeOf('batch'), await sizeOf('web')]).toEqual([
      SMALL,
      LARGE,
      SMALL,
    ]);
    expect((await machineOf('batch')).zone).toBe(platform.zone);
    expect(await nodeOf('batch')).toMatchObject({
      metadata: {
        labels: {
          'slipway.dev/pool': 'batch',
          tier: 'slow',
          'topology.kubernetes.io/zone': platform.zone,
        },
      },
      spec: { taints: [TAINT] },
    });
    const web = await nodeOf('web');
    expect([web.metadata.labels['slipway.dev/pool'], web.spec.taints]).toEqual(['web', undefined]);
  });

  test('a change of labels and taints replaces no machine', async () => {
    const names = await dev.names();
    await change(
      { name: 'batch', labels: { team: 'data' }, taints: [] },
      { name: 'web', taints: [TAINT] },
    );
    const { metadata, spec } = await nodeOf('batch');
    expect([metadata.labels.team, metadata.labels.tier, spec.taints]).toEqual([
      'data',
      undefined,
      undefined,
    ]);
    expect((await nodeOf('web')).spec.taints).toEqual([TAINT]);
    expect(await dev.names()).toEqual(names);
  });

  test("a change of size replaces only that pool's machine", async () => {
    const [names, old] = [await dev.names(), await machineOf('web')];
    await change({ name: 'web', ...large });
    expect(await sizeOf('web')).toEqual(LARGE);
    expect(await dev.names()).toEqual([
      ...names.filter((name) => name !== old.name),
      (await machineOf('web')).name,
    ]);
  });

  if (provider === 'AWS') {
    test('a spot instance that is taken back is replaced, and that is no repair', async () => {
      const lost = await machineOf('web');
      await dev.destroy(lost);
      await eventually(async () => {
        const web = (await dev.machines()).filter(({ pool }) => pool === 'web');
        expect(web).toMatchObject([
          { phase: 'Joined', name: expect.not.stringContaining(lost.name) },
        ]);
      }, 120_000);
      expect((await expectSettled(OLD, 3)).repairs?.times ?? []).toEqual([]);
    });
  }

  test('an upgrade keeps the pools as they are', async () => {
    await dev.update({ updatedVersion: NEW });
    await expectSettled(NEW, 3);
    expect([await sizeOf(undefined), await sizeOf('batch')]).toEqual([SMALL, LARGE]);
    expect((await machineOf('batch')).zone).toBe(platform.zone);
    expect((await nodeOf('batch')).metadata.labels.team).toBe('data');
    expect((await nodeOf('web')).spec.taints).toEqual([TAINT]);
  });

  test('a pool is removed, and the other stays', async () => {
    const [names, removed] = [await dev.names(), await machineOf('batch')];
    await change({ name: 'batch', remove: true });
    await expectSettled(NEW, 2);
    expect(await dev.names()).toEqual(names.filter((name) => name !== removed.name));
  });
});
