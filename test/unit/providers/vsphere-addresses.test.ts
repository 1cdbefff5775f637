import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { platforms } from '../../../activities/providers/index.ts';
import {
  addressesNeeded,
  freeAddresses,
  isInPool,
  networkAddressesOf,
  sharesAddresses,
} from '../../../activities/providers/vsphere/address-pools.ts';
import { reportedAddressesOf } from '../../../activities/providers/vsphere/vm-addresses.ts';
import { annotations } from '../../../src/api/names.ts';
import { planClaim, readPlanInputs } from '../../../src/clusters/claims/claim-plan.ts';
import { addressAt, numberOf } from '../../../src/common/address-ranges.ts';
import { accountOn, claimOn, clusterOf, hubWith } from './claims.ts';

const POOL = {
  subnet: '192.0.2.0/24',
  ranges: [{ start: '192.0.2.10', end: '192.0.2.19' }],
  gateway: '192.0.2.1',
  dnsServers: ['192.0.2.2'],
};

describe('a pool', () => {
  const position = fc.integer({ min: 0, max: 600 }).map((n) => numberOf('198.51.100.200') + n);
  const pools = fc
    .array(fc.tuple(position, position), { minLength: 1, maxLength: 3 })
    .map((pairs) => ({
      ranges: pairs.map((pair) => ({
        start: addressAt(Math.min(...pair)),
        end: addressAt(Math.max(...pair)),
      })),
    }));
  const everyAddress = Array.from({ length: 601 }, (_, n) =>
    addressAt(numberOf('198.51.100.200') + n),
  );

  test('gives each of its free addresses once, however its ranges overlap', async () => {
    await fc.assert(
      fc.property(pools, fc.array(position.map(addressAt)), fc.nat(700), (pool, taken, count) => {
        const free = everyAddress.filter((each) => isInPool(pool, each) && !taken.includes(each));
        const given = freeAddresses(pool, new Set(taken), count);
        expect(new Set(given).size).toBe(Math.min(count, free.length));
        expect(given).toHaveLength(new Set(given).size);
        expect(new Set(given).isSubsetOf(new Set(free))).toBe(true);
      }),
    );
  });

  test('shares addresses with another exactly if some address is in both', async () => {
    await fc.assert(
      fc.property(pools, pools, (first, second) => {
        expect(sharesAddresses(first, second)).toBe(
          everyAddress.some((each) => isInPool(first, each) && isInPool(second, each)),
        );
      }),
    );
  });

  test("leaves out the subnet's own addresses, its gateway and its DNS servers", () => {
    const pool = {
      ...POOL,
      subnet: '192.0.2.0/29',
      ranges: [{ start: '192.0.2.0', end: '192.0.2.7' }],
    };
    expect(freeAddresses(pool, new Set(networkAddressesOf(pool)), 8)).toEqual(
      [3, 4, 5, 6].map((end) => `192.0.2.${end}`),
    );
  });
});

describe('the addresses that a cluster of 3 masters and 4 workers needs', () => {
  const size = { masterNum: 3, workerNum: 4, version: 'v1.34.3' };

  test.for([
    ['before its build', undefined, 0, {}, { machines: 7, spare: 1 }],
    ['with a larger surge', undefined, 0, { maxSurge: 25 }, { machines: 7, spare: 4 }],
    ['in the middle of its build', undefined, 7, {}, { machines: 0, spare: 0 }],
    ['to grow', { workerNum: 2 }, 5, {}, { machines: 2, spare: 1 }],
    ['to shrink', { workerNum: 5 }, 8, { maxSurge: 3 }, { machines: 0, spare: 0 }],
    ['to be upgraded', { version: 'v1.33.4' }, 7, {}, { machines: 0, spare: 1 }],
    ['while it has a surge machine', { version: 'v1.33.4' }, 8, {}, { machines: 0, spare: 0 }],
    [
      'to make up for a failed repair',
      { machines: Array.from({ length: 6 }) },
      6,
      {},
      { machines: 1, spare: 0 },
    ],
    ['to move from DHCP', { version: 'v1.33.4' }, 0, {}, { machines: 7, spare: 1 }],
  ])('%s', ([, before, held, operations, expected]) => {
    const cluster = {
      metadata: { annotations: before && { [annotations.builtAt]: '2026-01-01T00:00:00Z' } },
      spec: { ...size, operations },
      status: before && { ...size, ...before },
    };
    expect(addressesNeeded({ cluster, account: accountOn('vSphere') }, held)).toEqual(expected);
  });
});

test("of what a guest reports, only the IPv4 addresses on the VM's own cards count", () => {
  const vm = {
    'guest.ipAddress': '10.244.0.1',
    'guest.net': [
      { deviceConfigId: -1, ipAddress: ['10.244.0.1'] },
      { deviceConfigId: 4000, ipAddress: ['fe80::1', '169.254.0.7', '192.0.2.100', '192.0.2.10'] },
    ],
  };
  expect(reportedAddressesOf(vm)).toEqual(['192.0.2.100', '192.0.2.10']);
});

describe('a claim', () => {
  const accountWith = (settings, name, allowedNamespaces = ['team']) =>
    accountOn(
      'vSphere',
      { allowedNamespaces, vsphere: { ...accountOn('vSphere').spec.vsphere, ...settings } },
      name,
    );
  const withPool = accountWith({ addressPools: [POOL] });
  const closedWithPool = accountWith({ addressPools: [POOL] }, 'closed', []);
  const claimAt = (vcenterKcpIp, more) =>
    claimOn('vSphere', { providerVsphereSpec: { vcenterKcpIp, ...more } });
  const plan = (claim, ...changed) => planClaim(claim, hubWith(...changed), platforms);

  test("may have a virtual address on a pool's subnet, outside its ranges", () =>
    expect(plan(claimAt('192.0.2.20'), withPool)).resolves.toMatchObject({ account: withPool }));

  test.for([
    [
      "an address in the pool's range",
      claimAt('192.0.2.19'),
      withPool,
      /pool of CloudAccount vsphere/,
    ],
    ['the address of the gateway', claimAt('192.0.2.1'), withPool, /for the network itself/],
    ['the broadcast address', claimAt('192.0.2.255'), withPool, /for the network itself/],
    [
      "an address in another account's pool",
      claimAt('192.0.2.10'),
      closedWithPool,
      /another CloudAccount/,
    ],
    [
      'a subnet without a pool',
      claimAt('192.0.3.20'),
      withPool,
      /choose an address in 192.0.2.0\/24/,
    ],
    [
      "a range of Pods on the machines' subnet",
      claimAt('192.0.2.200', { podCidr: '192.0.2.0/25' }),
      withPool,
      /podCidr .* overlaps the machines' subnet/,
    ],
    [
      "a range of Services on the machines' subnet",
      claimAt('192.0.2.200'),
      accountWith({ addressPools: [POOL], serviceCIDR: '192.0.2.0/25' }),
      /change vsphere.serviceCIDR/,
    ],
  ])('is refused for %s', ([, claim, account, message]) =>
    expect(plan(claim, account)).rejects.toMatchObject({
      reason: 'InvalidClaim',
      message: expect.stringMatching(message),
    }),
  );

  test('cannot have the address of a machine whose range has left the pool', () => {
    const other = {
      ...clusterOf('first', claimAt('192.0.2.100').spec),
      status: { machines: [{ name: 'first-worker-0', address: '192.0.2.30' }] },
    };
    return expect(plan(claimAt('192.0.2.30'), withPool, other)).rejects.toMatchObject({
      reason: 'AddressTaken',
    });
  });

  test("is checked again when another account's pool gives up its address", async () => {
    const read = (...changed) =>
      readPlanInputs(claimAt('192.0.2.10'), hubWith(...changed), platforms);
    expect(await read(closedWithPool)).not.toBe(await read(accountWith({}, 'closed', [])));
  });
});
