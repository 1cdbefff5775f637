import { beforeEach, describe, expect, test } from 'vitest';
import { updateClaimLifecycle } from '../../../activities/clusters/lifecycles.ts';
import { platforms } from '../../../activities/providers/index.ts';
import { AUTOSCALER_SETTINGS } from '../../../src/api/autoscaler.ts';
import { clusterUpdateClaims } from '../../../src/api/cluster-update-claim.ts';
import { harvesterMachineTemplates } from '../../../src/api/harvester-machine.ts';
import { excessOf } from '../../../src/clusters/accounts/limits.ts';
import {
  claimApprovalRules,
  updateClaimApprovalRules,
} from '../../../src/clusters/approval/rules.ts';
import { descriptionOf } from '../../../src/clusters/blueprint/description.ts';
import { planClaim } from '../../../src/clusters/claims/claim-plan.ts';
import { applyPoolChanges } from '../../../src/clusters/pools/changes.ts';
import { configMaps } from '../../../src/kube/builtin.ts';
import {
  accountOn,
  claimOn,
  clusterOf,
  hubWith,
  machineTemplate,
  stored,
} from '../providers/claims.ts';
import { inTeam, memoryHub, says } from './memory-hub.ts';

const GPU = {
  name: 'gpu',
  replicas: 1,
  zones: ['ap-northeast-2a'],
  labels: { accelerator: 'a10g', team: 'ml' },
  taints: [{ key: 'gpu', effect: 'NoSchedule' }],
  aws: { instanceType: 'g5.xlarge', diskSize: 100 },
};
const WEB = { name: 'web', autoscale: { min: 0, max: 3 } };
const limits = (limit) => ({ limits: [{ namespaces: ['*'], ...limit }] });

describe('an entry of updatedWorkerPools', () => {
  const { replicas: _, ...uncounted } = GPU;
  test.each([
    ['keeps what it leaves out', { replicas: 0 }, { ...GPU, replicas: 0 }],
    [
      'swaps a count for bounds',
      { autoscale: WEB.autoscale },
      { ...uncounted, autoscale: WEB.autoscale },
    ],
    ['replaces the labels whole', { labels: { team: 'ai' } }, { ...GPU, labels: { team: 'ai' } }],
    ['merges a block', { aws: { spot: true } }, { ...GPU, aws: { ...GPU.aws, spot: true } }],
    [
      'can empty the lists',
      { zones: [], labels: {}, taints: [] },
      { name: 'gpu', replicas: 1, aws: GPU.aws },
    ],
  ])('%s', (_what, change, expected) => {
    expect(applyPoolChanges([GPU, WEB], [{ name: 'gpu', ...change }])).toStrictEqual([
      expected,
      WEB,
    ]);
  });

  test('swaps bounds for a count, adds a pool and removes one', () => {
    const changes = [
      { name: 'new', replicas: 2 },
      { name: 'web', replicas: 0 },
      { name: 'gpu', remove: true },
    ];
    expect(applyPoolChanges([GPU, WEB], changes)).toStrictEqual([changes[1], changes[0]]);
  });

  test.each([
    [{ name: 'gpu' }, 'either set the fields'],
    [{ name: 'gpu', remove: true, replicas: 0 }, 'either set the fields'],
    [{ ...WEB, replicas: 1 }, 'not both'],
  ])('%j is invalid', (entry, message) => {
    const spec = { clusterName: 'dev', updatedWorkerPools: [entry] };
    expect(clusterUpdateClaims.schema.safeParse({ spec }).error.message).toContain(message);
  });
});

describe('a claim with pools', () => {
  const plan = (provider, workerPools, ...objects) => {
    const providerVsphereSpec = { vcenterKcpIp: '192.0.2.10' };
    const claim = claimOn(provider, { workerPools, providerVsphereSpec });
    return planClaim(
      claim,
      hubWith(stored('ConfigMap', AUTOSCALER_SETTINGS), ...objects),
      platforms,
    );
  };
  const confined = machineTemplate(inTeam('confined'), { failureDomain: 'west' });

  test.each([
    [
      'vSphere',
      { aws: { spot: true } },
      'pool web has the block aws, but the cluster is on vSphere',
    ],
    ['AWS', { zones: ['us-east-1a'] }, 'give pool web zones such as ap-northeast-2a'],
    [
      'vSphere',
      { zones: ['east'] },
      'has no zone east (it has none); correct the zones of pool web',
    ],
    ['Harvester', { harvester: { template: 'missing' } }, 'correct harvester.template of pool web'],
    [
      'Harvester',
      { zones: ['east'], harvester: { template: 'confined' } },
      'keeps its VMs out of zone east',
    ],
  ])('on %s is refused for %j', async (provider, fields, message) => {
    await expect(plan(provider, [{ ...WEB, ...fields }], confined)).rejects.toThrow(message);
  });

  test('counts each pool at its maximum', async () => {
    await plan('AWS', [GPU, WEB], accountOn('AWS', limits({ machines: 8 })));
    await expect(
      plan('AWS', [GPU, WEB], accountOn('AWS', limits({ machines: 7 }))),
    ).rejects.toThrow('would make it 8');
  });

  test('is approved automatically only if no pool could get a machine that is too large', async () => {
    const account = accountOn('AWS', limits({ machines: 20, autoApprove: true }));
    expect((await plan('AWS', [WEB], account)).autoApproval).toEqual({ isGranted: true });
    expect((await plan('AWS', [{ ...WEB, aws: GPU.aws }], account)).autoApproval).toEqual({
      isGranted: false,
      oversize: expect.stringContaining('each web worker has the type g5.xlarge'),
    });
  });

  test('names them in its Approval', () => {
    const { spec } = claimOn('AWS', { workerPools: [GPU, WEB] });
    expect(
      claimApprovalRules.requestOf(stored('ClusterClaim', inTeam('dev'), { spec })).summary,
    ).toContain('1 worker, pool gpu (1 worker), pool web (0 to 3 workers)');
  });
});

test.each([
  [2, undefined],
  [3, 6],
])("a neighbour's pool with a surge of 2 and %i extra machines", (extra, needed) => {
  const spec = { accountName: 'aws', masterNum: 0, workerPools: [{ ...WEB, maxSurge: 2 }] };
  const machines = Array.from({ length: 3 + extra }, () => ({ role: 'worker', pool: 'web' }));
  const excess = excessOf({
    ...inTeam('dev'),
    account: accountOn('AWS', limits({ machines: 5 })),
    to: { masterNum: 1, workerNum: 1 },
    neighbours: [{ ...clusterOf('other', spec), status: { machines } }],
  });
  expect(excess?.needed).toBe(needed);
});

test.each([
  [{ name: 'web', replicas: 1 }, 'HighlyAvailable'],
  [WEB, 'SingleReplica'],
  [GPU, 'SingleReplica'],
])('with one worker and the pool %j, the topology is %s', (pool, topology) => {
  const cluster = { spec: { ...claimOn('AWS').spec, id: 'abcdef', workerPools: [pool] } };
  expect(descriptionOf(cluster, platforms.AWS).infrastructureTopology).toBe(topology);
});

describe('an update claim for pools', () => {
  let hub;
  beforeEach(async () => {
    hub = await memoryHub();
    await hub.client.create(configMaps, { metadata: AUTOSCALER_SETTINGS });
    await hub.addCluster('dev', { workerPools: [GPU, WEB] });
    await hub.patchCluster('dev', { status: { workerPools: [GPU, WEB] } });
  });

  async function request(updatedWorkerPools, name = 'change', clusterName = 'dev') {
    const spec = { clusterName, updatedWorkerPools };
    await hub.client.create(clusterUpdateClaims, { metadata: inTeam(name), spec });
    const claim = hub.objectOf(updateClaimLifecycle, inTeam(name));
    claim.check = () => claim.step('checkUpdateClaim');
    const record = async (phase) => {
      const { current, sizes } = await claim.check();
      await claim.report({ ...says('Progressing', phase), details: { phase, current, sizes } });
    };
    claim.approve = () => record('Approved');
    await record('Awaiting');
    return claim;
  }
  const setPools = (workerPools) => hub.patchCluster('dev', { spec: { workerPools } });

  test.each([
    [
      { name: 'gup', labels: { a: 'b' } },
      'has no pool gup (it has gpu, web); correct the name, or set replicas',
    ],
    [{ name: 'gup', remove: true }, 'has no pool gup'],
    [{ name: 'web', zones: ['a', 'b', 'c', 'd'] }, 'web: autoscale.max is shared among the zones'],
    [{ name: 'web', vsphere: { cpus: 4 } }, 'describe its machines in aws instead'],
    [{ name: 'web', autoscale: { min: 0, max: 8 } }, 'would make it 11'],
  ])('%j has a problem before it is approved', async (change, message) => {
    await hub.editAccount(limits({ machines: 10 }));
    expect((await (await request([change])).check()).problem.message).toContain(message);
  });

  test.each([
    [{ name: 'gpu', labels: {} }, true],
    [{ name: 'gpu', remove: true }, true],
    [{ name: 'web', replicas: 4 }, true],
    [{ name: 'gpu', replicas: 2 }, false],
    [{ name: 'gpu', autoscale: { min: 0, max: 2 } }, false],
    [{ name: 'web', aws: { diskSize: 500 } }, false],
    [{ name: 'web', maxSurge: 1 }, true],
    [{ name: 'web', maxSurge: 2 }, false],
  ])('%j is approved automatically: %s', async (change, expected) => {
    await hub.editAccount(limits({ machines: 10, autoApprove: true }));
    expect((await (await request([change])).check()).canAutoApprove).toBe(expected);
  });

  test('may move machines to another pool at the limit, but not again before the old ones are gone', async () => {
    await hub.editAccount(limits({ machines: 7 }));
    const move = async (from, to) =>
      (
        await request(
          [
            { name: from, remove: true },
            { name: to, replicas: 5 },
          ],
          `to-${to}`,
        )
      ).check();
    const has = (...pools) => {
      const machines = pools.flatMap((pool) =>
        Array.from({ length: 5 }, () => ({ role: 'worker', pool })),
      );
      return hub.patchCluster('dev', { status: { machines } });
    };
    await setPools([{ name: 'a', replicas: 5 }]);
    await has('a');
    expect((await move('a', 'b')).problem).toBeUndefined();
    await setPools([{ name: 'b', replicas: 5 }]);
    await has('a', 'b');
    expect((await move('b', 'c')).problem.message).toContain('would make it 12');
  });

  test('goes stale only when a pool that it names is changed', async () => {
    const claim = await request([{ name: 'gpu', replicas: 3 }]);
    await setPools([GPU]);
    expect((await claim.check()).problem).toBeUndefined();
    expect(await claim.isWokenBy(() => setPools([{ ...GPU, replicas: 2 }]))).toBe(true);
    expect((await claim.check()).problem.reason).toBe('StalePool');
  });

  test('shows its approver the pools that it names, before and after', async () => {
    const claim = await (await request([{ name: 'gpu', replicas: 3, labels: {} }])).read();
    expect(updateClaimApprovalRules.requestOf(claim).summary).toBe(
      'change cluster dev to pool gpu (3 workers; new labels)',
    );
    const diff = updateClaimApprovalRules.diffOf(claim);
    expect(diff).toMatch(/- +accelerator: a10g[^]*- +replicas: 1\s+\+ +replicas: 3/);
    expect(diff).not.toContain('web');
  });

  test('is applied, and is complete when status has the pools', async () => {
    const claim = await request([{ name: 'gpu', remove: true }]);
    await claim.approve();
    await claim.step('applyUpdateClaim');
    expect((await hub.cluster('dev')).spec.workerPools).toEqual([WEB]);
    await hub.clusterSays('dev', says('NotReady', 'Unhealthy'));
    expect((await claim.check()).progress.state).toBe('NotReady');
    expect(
      await claim.isWokenBy(() => hub.patchCluster('dev', { status: { workerPools: [WEB] } })),
    ).toBe(true);
    expect((await claim.check()).progress.message).toBe('Cluster dev was updated to no pool gpu');
  });

  test('goes ahead of a stalled change only if it names the same pool', async () => {
    await setPools([{ ...GPU, replicas: 9 }, WEB]);
    await hub.clusterSays('dev', says('Stalled', 'QuotaExceeded'));
    const [other, correction] = [
      await request([{ name: 'web', replicas: 1 }], 'a'),
      await request([{ name: 'gpu', replicas: 2 }], 'b'),
    ];
    for (const claim of [other, correction]) await claim.approve();
    expect((await other.check()).queuedBehind).toBe('the change to pool gpu, which has stopped');
    expect(await correction.check()).toMatchObject({ stage: 'Approved', queuedBehind: undefined });
  });

  describe('on Harvester', () => {
    const { metadata, spec } = machineTemplate(inTeam('own'), { cpu: 4 });
    const resize = (cpu) =>
      hub.client.patch(harvesterMachineTemplates, metadata, {
        spec: { template: { spec: { cpu } } },
      });
    const copies = async () => (await hub.cluster('guest')).spec.harvester.pools;
    const NAMED = { name: 'big', replicas: 1, harvester: { template: 'own' } };
    let applied;
    async function apply(change) {
      const claim = await request([change], `change-${applied++}`, 'guest');
      await claim.approve();
      await claim.step('applyUpdateClaim');
      await claim.patch({ status: { appliedAt: '2026-01-01T00:00:00Z' } });
      const { workerPools } = (await hub.cluster('guest')).spec;
      await hub.clusterSays('guest', says('Ready', 'Provisioned'), { workerPools });
    }

    beforeEach(async () => {
      applied = 0;
      const planned = await planClaim(claimOn('Harvester'), hubWith(), platforms);
      await hub.addAccount('harvester', { provider: 'Harvester' });
      await hub.addCluster('guest', { ...planned.spec, clusterName: 'guest' });
      await hub.client.create(harvesterMachineTemplates, { metadata: inTeam('own'), spec });
    });

    test('copies a template only when it names it, and drops the copy with the pool', async () => {
      await apply(NAMED);
      await resize(16);
      await apply({ name: 'big', replicas: 2 });
      expect((await copies()).big).toMatchObject({
        cpu: 4,
        volumes: [{ imageName: 'node-v1.33.4' }],
      });
      await apply({ name: 'big', harvester: NAMED.harvester });
      expect((await copies()).big.cpu).toBe(16);
      await apply({ name: 'big', remove: true });
      expect(await copies()).toBeUndefined();
    });

    test('is not applied if its template was resized while it waited for an approver', async () => {
      const claim = await request([NAMED], 'change', 'guest');
      await resize(64);
      await claim.approve();
      expect((await claim.check()).problem.reason).toBe('SizeChanged');
    });

    test('does not grow a pool that another claim has given a larger template since', async () => {
      await apply({ ...NAMED, replicas: 0 });
      const growth = await request([{ name: 'big', replicas: 10 }], 'growth', 'guest');
      await resize(64);
      await apply({ name: 'big', harvester: NAMED.harvester });
      await growth.approve();
      expect((await growth.check()).problem.reason).toBe('SizeChanged');
    });

    test('is not applied if its template has been resized since the approval', async () => {
      const claim = await request([NAMED], 'change', 'guest');
      await claim.approve();
      expect(await claim.isWokenBy(() => resize(64))).toBe(true);
      expect((await claim.check()).problem.reason).toBe('SizeChanged');
      await claim.step('applyUpdateClaim');
      expect(await copies()).toBeUndefined();
    });
  });
});
