import { describe, expect, test } from 'vitest';
import { failingOnShortage, machinesNeeded } from '../../../activities/providers/capacity.ts';
import { platforms } from '../../../activities/providers/index.ts';
import { addressesNeeded } from '../../../activities/providers/vsphere/address-pools.ts';
import { atVersion, shapeOf } from '../../../src/clusters/blueprint/blueprint.ts';
import { planClaim } from '../../../src/clusters/claims/claim-plan.ts';
import { DEFAULT_WORKERS, MASTERS } from '../../../src/clusters/pools/groups.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { accountOn, claimOn, hubWith } from './claims.ts';

const POOL = { role: 'worker', pool: 'big' };
const ELASTIC = { name: 'big', autoscale: { min: 0, max: 5 } };

async function blueprintWith(provider, pool, block) {
  const claim = claimOn(provider, {
    workerPools: pool && [{ name: 'big', replicas: 1, ...pool }],
    providerVsphereSpec: { vcenterKcpIp: '192.0.2.10', ...block },
  });
  const { account, spec } = await planClaim(claim, hubWith(), platforms);
  return { cluster: { metadata: claim.metadata, spec }, account, platform: platforms[provider] };
}

const shapesOf = ({ cluster, platform }) =>
  [MASTERS, DEFAULT_WORKERS, POOL].map((group) => shapeOf(cluster, group, platform));

describe.each([
  ['AWS', { aws: { diskSize: 50 } }, { instanceType: 't3.medium', disk: '50Gi' }],
  ['vSphere', { vsphere: { cpus: 8 } }, { cpus: 8, memory: '4096Mi' }],
  ['Harvester', { harvester: { template: 'large' } }, { cpus: 8, disk: '10Gi' }],
])('on %s', (provider, block, size) => {
  test("a pool without a size has the default pool's shape, whatever its labels, taints and count", async () => {
    const [master, worker] = shapesOf(await blueprintWith(provider));
    const pool = {
      replicas: 7,
      maxSurge: 3,
      labels: { a: 'b' },
      taints: [{ key: 'a', effect: 'NoSchedule' }],
    };
    expect(shapesOf(await blueprintWith(provider, pool))).toEqual([master, worker, worker]);
  });

  test("a pool's size changes its own shape and no other", async () => {
    const [master, worker] = shapesOf(await blueprintWith(provider));
    const sized = await blueprintWith(provider, block);
    expect(shapesOf(sized).slice(0, 2)).toEqual([master, worker]);
    expect(shapesOf(sized)[2]).not.toEqual(worker);
    expect(sized.platform.sizeOf(sized.cluster.spec, POOL, sized.account)).toMatchObject(size);
  });
});

test('going to spot instances replaces machines, and saying that a pool has none does not', async () => {
  const [plain, off, on] = await Promise.all(
    [{}, { spot: false }, { spot: true }].map((aws) => blueprintWith('AWS', { aws })),
  );
  expect(shapesOf(off)).toEqual(shapesOf(plain));
  expect(shapesOf(on)[2]).not.toEqual(shapesOf(plain)[2]);
});

test('masterSize on vSphere applies to the masters alone, and falls back field by field', async () => {
  const { cluster, account, platform } = await blueprintWith(
    'vSphere',
    {},
    { vcenterMemSize: 8192, masterSize: { cpus: 6 } },
  );
  expect(
    [MASTERS, DEFAULT_WORKERS, POOL].map((group) => platform.sizeOf(cluster.spec, group, account)),
  ).toMatchObject([6, 2, 2].map((cpus) => ({ cpus, memory: '8192Mi' })));
});

test("a pool on Harvester boots its template's own image until an upgrade, and the account's then", async () => {
  const blueprint = await blueprintWith('Harvester', { harvester: { template: 'large' } });
  const imageAt = (version) =>
    platforms.Harvester.namedImageOf(atVersion(blueprint, version).cluster.spec, POOL);
  expect(['v1.33.4', 'v1.34.3'].map(imageAt)).toEqual(['ours', 'node-1.34']);
});

describe('room on the platform', () => {
  const clusterWith = (wanted, reached) => {
    const counts = { version: 'v1.33.4', masterNum: 1, workerNum: 1 };
    return {
      metadata: { annotations: { 'slipway.dev/built-at': '2026-01-01T00:00:00Z' } },
      spec: { ...counts, workerPools: wanted && [wanted] },
      status: {
        ...counts,
        workerPools: reached && [reached],
        machines: [MASTERS, DEFAULT_WORKERS, ...(reached ? [POOL] : [])],
      },
    };
  };

  test.each([
    ['a new pool', ELASTIC, undefined, 5],
    ['a raised maximum', { ...ELASTIC, autoscale: { min: 0, max: 6 } }, ELASTIC, 6],
    ['another type', { ...ELASTIC, aws: { instanceType: 'g5.xlarge' } }, ELASTIC, 5],
    ['new labels', { ...ELASTIC, labels: { a: 'b' } }, ELASTIC, 1],
    ['a fixed count', { name: 'big', replicas: 2 }, { name: 'big', replicas: 2 }, 2],
  ])('is needed for %s', (_what, wanted, reached, count) => {
    expect(machinesNeeded(clusterWith(wanted, reached), POOL)).toBe(count);
  });

  test.each([
    ['a new pool', { ...ELASTIC, maxSurge: 2 }, undefined, { machines: 5, spare: 2 }],
    ['the removal of a pool', undefined, ELASTIC, { machines: 0, spare: 0 }],
  ])('includes addresses on vSphere for %s', (_what, wanted, reached, expected) => {
    const cluster = clusterWith(wanted, reached);
    expect(
      addressesNeeded({ cluster, account: accountOn('vSphere') }, cluster.status.machines.length),
    ).toEqual(expected);
  });

  test.each([
    [ELASTIC, 'AddressPoolExhausted', 'MachineFailed'],
    [ELASTIC, 'NotAuthorized', 'NotAuthorized'],
    [{ name: 'big', replicas: 1 }, 'QuotaExceeded', 'QuotaExceeded'],
  ])('for the pool %j, %s becomes %s', async (pool, cause, reason) => {
    const handle = failingOnShortage(clusterWith(pool), { ...POOL, name: 'dev-big-worker-1' });
    await expect(Promise.reject(new Stalled(cause, 'no')).catch(handle)).rejects.toMatchObject({
      reason,
    });
  });
});
