import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { DEFAULT_POLICY } from '../../../src/clusters/accounts/operations.ts';
import { stagesOf } from '../../../src/clusters/blueprint/upgrade-path.ts';
import { healthStatusAfter } from '../../../src/clusters/maintenance/health-status.ts';
import { inService } from '../../../src/clusters/maintenance/machines.ts';
import { nextAction } from '../../../src/clusters/maintenance/planner.ts';
import { upgradeStagesOf } from '../../../src/clusters/maintenance/upgrade-stages.ts';
import { newestOf } from '../../../src/common/versions.ts';
import { holdsFor } from '../../support/properties.ts';
import { VERSIONS, World } from './world.ts';

const MINUTE_MS = 60_000;
const NEWEST = VERSIONS.at(-1);

/** Steps until the planner waits or is done, and returns what it did. */
function settle(world, policy = DEFAULT_POLICY) {
  const actions = [];
  for (let action; (action = world.step(policy)) && action.type !== 'wait';) {
    expect(actions.length, 'it comes to an end').toBeLessThan(400);
    expect(world.hasQuorum).toBe(true);
    world.expectSkewKept();
    if (action.type === 'add') continue;
    actions.push(`${action.type} ${action.machines?.map(({ name }) => name.slice(2)).join()}`);
  }
  return actions;
}

function worldWith(...pools) {
  const world = new World(NEWEST, 1, 1).setPools(pools);
  settle(world);
  return world;
}

const anyPool = (name) =>
  fc
    .record({
      zones: fc.option(fc.shuffledSubarray(['a', 'b', 'c'], { minLength: 1 }), { nil: undefined }),
      min: fc.integer({ min: 0, max: 2 }),
      room: fc.option(fc.integer({ min: 0, max: 2 }), { nil: undefined, freq: 3 }),
      size: fc.constantFrom('small', 'large'),
      spot: fc.boolean(),
      maxSurge: fc.constantFrom(undefined, 1, 2),
    })
    .map(({ min, room, ...pool }) => ({
      name,
      ...pool,
      ...(room === undefined
        ? { replicas: min }
        : { autoscale: { min, max: Math.max(min + room, pool.zones?.length ?? 1) } }),
    }));
const anyPools = fc
  .tuple(anyPool('gpu'), fc.option(anyPool('batch')))
  .chain((pools) => fc.constantFrom(pools, pools, pools.slice(1)))
  .map((pools) => pools.filter(Boolean));

const anyEvent = fc.oneof(
  ...Object.entries({
    outcome: [40, fc.constantFrom('fine', 'fine', 'fine', 'fine', 'crash', 'failure')],
    scaleUp: [6, fc.nat()],
    scaleDown: [6, fc.nat()],
    reclaim: [2, fc.nat()],
    dies: [2, fc.nat()],
    minutes: [4, fc.integer({ min: 1, max: 6 })],
    version: [1, fc.constantFrom(...VERSIONS)],
    pools: [1, anyPools],
    backUp: [2, fc.constant()],
    restore: [1, fc.constant()],
  }).map(([type, [weight, value]]) => ({ weight, arbitrary: fc.tuple(fc.constant(type), value) })),
);

test("with pools, zones, autoscaling and restores together, the planner never risks quorum, breaks skew, leaves a pool's bounds or removes the wrong machine", () =>
  holdsFor(
    fc.constantFrom(1, 3),
    anyPools,
    fc.array(anyEvent, { minLength: 20, maxLength: 100, size: 'max' }),
    (masterNum, pools, events) => {
      const policy = { ...DEFAULT_POLICY, maxUnhealthy: '100%' };
      const world = new World(VERSIONS[0], masterNum, 1).setPools(pools);
      settle(world, policy);
      const happen = {
        outcome(outcome) {
          const hadQuorum = world.hasQuorum;
          world.step(policy, hadQuorum ? outcome : 'failure');
          expect(world.hasQuorum || !hadQuorum).toBe(true);
        },
        dies(choice) {
          const serving = inService(world.status.machines);
          world.kill(serving[choice % serving.length]);
        },
        minutes: (minutes) => (world.now += minutes * MINUTE_MS),
        version: (version) => (world.spec.version = newestOf([version, world.spec.version])),
        pools: (edited) => world.setPools(edited),
      };
      for (const [type, value] of events) {
        if (happen[type]) happen[type](value);
        else world[type](value);
        world.expectSkewKept();
      }

      world.down.clear();
      // Setbacks end, and a machine that the autoscaler named runs out of grace.
      for (let round = 0; round < 2; round++) {
        world.now += 10 * MINUTE_MS;
        settle(world, policy);
      }
      expect(world.step(policy)).toBeUndefined();
      const { machines, version, workerPools } = world.status;
      expect({ version, workerPools }).toEqual({
        version: world.spec.version,
        workerPools: world.pools,
      });
      expect([world.serving('master').length, world.members.size]).toEqual([masterNum, masterNum]);
      expect(machines.filter(({ name }) => world.named.has(name) || world.gone.has(name))).toEqual(
        [],
      );
      let total = masterNum + 1;
      for (const { name, replicas, zones = ['any'], size } of world.pools) {
        const expected =
          world.scales.get(name)?.flatMap(({ zone, count }) => Array(count).fill(zone)) ??
          Array.from({ length: replicas }, (_, index) => zones[index % zones.length]);
        const isPlaced = world.scales.has(name) || zones[0] !== 'any';
        if (isPlaced) {
          expect(world.zones(name)).toEqual(expected.sort((a, b) => a.localeCompare(b)));
        }
        expect(world.serving(name).map(({ shape }) => shape)).toEqual(expected.map(() => size));
        total += expected.length;
      }
      expect(machines).toHaveLength(total);
    },
  ));

describe('pools', () => {
  test('a change of size replaces only that pool, by its own surge', () => {
    const gpu = { name: 'gpu', replicas: 3, maxSurge: 2 };
    const world = worldWith(gpu, { name: 'batch', replicas: 1 });
    world.setPools([{ ...gpu, size: 'large' }, world.pools[1]]);
    expect(settle(world)).toEqual([
      'join gpu-worker-5,gpu-worker-6',
      'retire gpu-worker-1,gpu-worker-2',
      'join gpu-worker-7',
      'retire gpu-worker-3',
    ]);
  });

  test('a pool that is removed stays until its successor has machines', () => {
    const world = worldWith({ name: 'old', replicas: 1 });
    world.setPools([{ name: 'new', replicas: 1, spot: true }]);
    world.step(DEFAULT_POLICY);
    world.step(DEFAULT_POLICY, 'failure');
    expect(settle(world)).toEqual(['retire new-worker-2']);
    expect(world.step(DEFAULT_POLICY).blocker).toMatchObject({
      reason: 'PoolCannotGrow',
      message: expect.stringMatching(/^Pool new .* no capacity$/),
    });
    world.now += 5 * MINUTE_MS;
    expect(settle(world)).toEqual(['join new-worker-3', 'retire old-worker-1']);
  });

  test('a change of zones moves only the machines that are in the wrong one', () => {
    const world = worldWith({ name: 'db', replicas: 2, zones: ['a', 'b'] });
    world.setPools([{ name: 'db', replicas: 2, zones: ['a', 'c'] }]);
    expect(settle(world)).toEqual(['join db-worker-3', 'retire db-worker-2']);
    expect(world.zones('db')).toEqual(['a', 'c']);
  });

  test('spot machines that are all taken back are replaced, and count as no repair', () => {
    const world = worldWith({ name: 'spot', replicas: 3, spot: true });
    for (const choice of [0, 1, 2]) world.reclaim(choice);
    const policy = { ...DEFAULT_POLICY, maxRepairsPerDay: 0 };
    const state = world.observe();
    const action = nextAction(state, policy);
    expect(healthStatusAfter({ state, nodes: [], action }).repairs).toBeUndefined();
    world.goal = () => undefined;
    expect(settle(world, policy)).toEqual([
      'retire spot-worker-1,spot-worker-2,spot-worker-3',
      'join spot-worker-4,spot-worker-5,spot-worker-6',
    ]);
  });

  test('without a goal, a pool grows no further than the last completed change allowed', () => {
    const world = worldWith({ name: 'spot', replicas: 1, spot: true });
    world.setPools([{ name: 'spot', replicas: 9, spot: true }]);
    expect(nextAction(world.observe(), DEFAULT_POLICY)).toBeUndefined();
  });

  test('a machine that the autoscaler names goes once the count is lower, and is replaced if it stays up', () => {
    const world = worldWith({ name: 'gpu', autoscale: { min: 0, max: 3 } });
    for (let count = 0; count < 3; count++) world.scaleUp(0);
    settle(world);
    world.scaleDown(1);
    expect(settle(world)).toEqual(['retire gpu-worker-2']);

    world.named.add('c-gpu-worker-1');
    expect(settle(world)).toEqual([]);
    world.now += MINUTE_MS;
    expect(settle(world)).toEqual(['join gpu-worker-4', 'retire gpu-worker-1']);
  });
});

describe('an upgrade across several minors', () => {
  test.each([
    ['v1.31.4', 34, [34]],
    ['v1.29.4', 34, [32, 34]],
    ['v1.25.3', 32, [28, 31, 32]],
    ['v1.24.0', 28, [26, 28]],
  ])('takes workers from %s to v1.%i through %j', (from, to, stops) => {
    const first = Number(from.split('.')[1]) + 1;
    const path = Array.from({ length: to - first + 1 }, (_, index) => `v1.${first + index}.0`);
    expect(
      stagesOf(path, from)
        .filter(({ includesWorkers }) => includesWorkers)
        .map(({ version }) => version),
    ).toEqual(stops.map((minor) => `v1.${minor}.0`));
  });

  test('replaces as many machines as its plan says', () => {
    const world = new World(VERSIONS[0], 3, 2).setPools([{ name: 'gpu', replicas: 2 }]);
    settle(world);
    world.spec.version = NEWEST;
    const stages = upgradeStagesOf(world, VERSIONS.slice(1));
    expect(stages.map(({ replaces }) => replaces.worker)).toEqual([0, 0, 4, 0, 4]);
    const retired = settle(world).filter((action) => action.startsWith('retire'));
    expect(retired).toHaveLength(5 * 3 + 2 * 4);
    expect(stages.reduce((sum, { replaces }) => sum + replaces.master + replaces.worker, 0)).toBe(
      retired.length,
    );
  });

  test('adds no master that a worker would be too old for', () => {
    const world = new World('v1.32.3', 1, 1);
    world.status.machines[1].version = 'v1.29.4';
    const goal = { role: 'master', version: 'v1.33.4' };
    expect(nextAction(world.observe(), DEFAULT_POLICY, goal).blocker.reason).toBe('WorkersBehind');
  });
});
