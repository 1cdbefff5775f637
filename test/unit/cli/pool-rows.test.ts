import { expect, test } from 'vitest';
import { poolRows } from '../../../src/cli/status/pools.ts';

test("slipway status shows each pool's counts, bounds, zones and setback", () => {
  const workerPools = [
    { name: 'gpu', autoscale: { min: 0, max: 4 }, zones: ['a', 'b'] },
    { name: 'new', replicas: 2 },
  ];
  const setback = { message: 'no room', retryAt: '2026-01-01T00:00:00Z' };
  const pools = [{ name: 'gpu', replicas: 3, readyReplicas: 1, setback }];
  expect(poolRows({ spec: { workerPools }, status: { pools } })).toEqual([
    [
      'gpu',
      '1 of 3 ready',
      'autoscaled from 0 to 4',
      'a, b',
      expect.stringContaining('no room (next try at '),
    ],
    ['new', '0 of 2 ready', '', '', ''],
  ]);
});
