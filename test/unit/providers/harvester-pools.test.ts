import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  nextFreeAddress,
  sizeOfPool,
} from '../../../activities/providers/harvester/pool-ranges.ts';
import { holdsFor } from '../../support/properties.ts';

const at = (host) => `192.0.2.${host}`;
const poolOf = (ranges, status) => ({ metadata: { name: 'machines' }, spec: { ranges }, status });

/** Every address that the pool gives, one after another. */
function drain(ranges, lastAllocated = '') {
  const pool = poolOf(ranges, { allocated: {}, lastAllocated });
  for (let address; (address = nextFreeAddress(pool, new Set()));) {
    pool.status = {
      allocated: { ...pool.status.allocated, [address]: 'a' },
      lastAllocated: address,
    };
  }
  return Object.keys(pool.status.allocated);
}

test.for([
  ['its first host is the gateway', { subnet: '192.0.2.0/29' }, [2, 3, 4, 5, 6]],
  ['it names a gateway', { subnet: '192.0.2.0/29', gateway: at(4) }, [1, 2, 3, 5, 6]],
  [
    'its bounds are reversed',
    { subnet: '192.0.2.0/24', rangeStart: at(9), rangeEnd: at(8) },
    [8, 9],
  ],
  ['it is one address', { subnet: '192.0.2.7/32' }, [7]],
])('a range gives the addresses that Harvester would if %s', ([, range, hosts]) => {
  expect(drain([range])).toEqual(hosts.map(at));
});

test('a pool gives each of its addresses exactly once, wherever it starts', async () => {
  const host = fc.integer({ min: 1, max: 62 });
  await holdsFor(
    host,
    host,
    host,
    fc.integer({ min: 0, max: 255 }),
    (start, end, gateway, last) => {
      const ranges = [
        { subnet: '192.0.2.128/29' },
        { subnet: '192.0.2.0/26', rangeStart: at(start), rangeEnd: at(end), gateway: at(gateway) },
      ];
      const given = drain(ranges, at(last));
      expect(given).toHaveLength(sizeOfPool(poolOf(ranges)));
      expect(given).not.toContain(at(gateway));
    },
  );
});

test.for([
  ['goes on after the last one', { lastAllocated: at(4) }, [], 5],
  ['wraps round', { lastAllocated: at(6) }, [], 2],
  ['is not one that a VM reports', {}, [at(2)], 3],
  ['is not one that the pool remembers', { allocatedHistory: { [at(2)]: 'a/b' } }, [], 3],
  [
    'is a remembered one at last',
    { allocatedHistory: { [at(2)]: 'a/b' } },
    [3, 4, 5, 6].map(at),
    2,
  ],
])('the next address %s', ([, status, avoided, host]) => {
  const pool = poolOf([{ subnet: '192.0.2.0/29' }], status);
  expect(nextFreeAddress(pool, new Set(avoided))).toBe(at(host));
});

test('a range that is not IPv4 names its pool', () => {
  expect(() => sizeOfPool(poolOf([{ subnet: '2001:db8::/64' }]))).toThrow('IPPool machines');
});
