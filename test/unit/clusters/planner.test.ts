import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { DEFAULT_POLICY } from '../../../src/clusters/accounts/operations.ts';
import { upgradePath } from '../../../src/clusters/blueprint/upgrade-path.ts';
import { nextReviewAt } from '../../../src/clusters/maintenance/health-status.ts';
import { inService } from '../../../src/clusters/maintenance/machines.ts';
import { nextAction } from '../../../src/clusters/maintenance/planner.ts';
import { newestOf } from '../../../src/common/versions.ts';
import { holdsFor } from '../../support/properties.ts';
import { LONG_AGO, VERSIONS, World } from './world.ts';

const masterNum = fc.constantFrom(1, 3, 5);
const workerNum = fc.integer({ min: 1, max: 6 });
const event = fc.oneof(
  {
    weight: 12,
    arbitrary: fc.record({ outcome: fc.constantFrom('fine', 'fine', 'fine', 'crash', 'failure') }),
  },
  { weight: 3, arbitrary: fc.record({ dies: fc.nat() }) },
  { weight: 1, arbitrary: fc.record({ recovers: fc.nat() }) },
  {
    weight: 2,
    arbitrary: fc.record({
      edit: fc.record({ masterNum, workerNum, version: fc.constantFrom(...VERSIONS) }),
    }),
  },
);

test('under any order of failures the planner never costs quorum or breaks version skew, and ends where the spec says', () => {
  const policies = fc.record({
    maxSurge: fc.integer({ min: 1, max: 3 }),
    maxUnhealthy: fc.constantFrom('30%', '100%'),
  });
  const history = fc.array(event, { maxLength: 80, size: 'max' });
  return holdsFor(masterNum, workerNum, policies, history, (masters, workers, own, events) => {
    const policy = { ...DEFAULT_POLICY, ...own };
    const world = new World(VERSIONS[0], masters, workers);
    for (const { outcome, dies, recovers, edit } of events) {
      const serving = inService(world.status.machines);
      if (dies !== undefined) world.down.add(serving[dies % serving.length].name);
      if (recovers !== undefined) world.down.delete([...world.down][recovers % world.down.size]);
      if (edit) {
        const version = newestOf([
          edit.version,
          ...world.status.machines.map((machine) => machine.version),
        ]);
        Object.assign(world.spec, edit, { version });
      }
      if (!outcome) continue;
      const [hadQuorum, before] = [world.hasQuorum, new Set(world.members)];
      // Without quorum no API server answers, and no machine could join.
      world.step(policy, hadQuorum ? outcome : 'failure');
      if (hadQuorum) expect(world.hasQuorum).toBe(true);
      else {
        expect(
          [...before].filter((name) => !name.startsWith('learner') && !world.members.has(name)),
        ).toEqual([]);
      }
      world.expectSkewKept();
    }

    world.down.clear();
    for (let actions = 0; world.step(policy); actions++) {
      expect(actions, 'it comes to an end').toBeLessThan(300);
      expect(world.hasQuorum).toBe(true);
      world.expectSkewKept();
    }
    const { version, masterNum: wantedMasters, workerNum: wantedWorkers } = world.spec;
    expect(world.status).toMatchObject({
      version,
      masterNum: wantedMasters,
      workerNum: wantedWorkers,
    });
    expect([world.status.machines.length, world.members.size]).toEqual([
      wantedMasters + wantedWorkers,
      wantedMasters,
    ]);
  });
});

test('whatever replaces its machines, and however often that fails, a cluster keeps its zones', () => {
  const zones = fc.array(fc.constantFrom('a', 'b', 'c'), { minLength: 1, maxLength: 6 });
  const history = fc.array(event, { maxLength: 80, size: 'max' });
  const surge = fc.integer({ min: 1, max: 3 });
  return holdsFor(
    masterNum,
    workerNum,
    zones,
    surge,
    history,
    (masters, workers, spread, maxSurge, events) => {
      const policy = { ...DEFAULT_POLICY, maxSurge, maxUnhealthy: '100%' };
      const world = new World(VERSIONS[0], masters, workers).spreadOver(spread);
      const before = [world.zones('master'), world.zones('worker')];
      for (const { outcome, dies, edit } of events) {
        const serving = inService(world.status.machines);
        if (dies !== undefined) world.down.add(serving[dies % serving.length].name);
        if (edit) world.spec.version = newestOf([edit.version, world.spec.version]);
        if (outcome) world.step(policy, world.hasQuorum ? outcome : 'failure');
      }
      world.down.clear();
      for (let actions = 0; world.step(policy); actions++) expect(actions).toBeLessThan(300);
      expect([world.zones('master'), world.zones('worker')]).toEqual(before);
    },
  );
});

describe('the planner', () => {
  const actionsOf = (world, policy = DEFAULT_POLICY) => {
    const actions = [];
    for (let action; (action = world.step(policy)) && action.type !== 'wait';) {
      if (action.type !== 'add') {
        actions.push(`${action.type} ${action.machines.map(({ name }) => name.slice(2)).join()}`);
      }
    }
    return actions;
  };

  test('replaces the masters, then the workers, each new one before an old one', () => {
    const world = new World('v1.33.4', 1, 3);
    world.spec.version = 'v1.34.3';
    expect(actionsOf(world, { ...DEFAULT_POLICY, maxSurge: 2 })).toEqual([
      'join master-1',
      'retire master-0',
      'join worker-3,worker-4',
      'retire worker-0,worker-1',
      'join worker-5',
      'retire worker-2',
    ]);
  });

  test('takes a broken master out before its replacement joins', () => {
    const world = new World('v1.34.3', 3, 3);
    world.down.add('c-master-1');
    expect(actionsOf(world)).toEqual(['retire master-1', 'join master-3']);
  });

  test('leaves a broken master alone if etcd has no majority', () => {
    const world = new World('v1.34.3', 3, 9);
    world.down.add('c-master-1').add('c-master-2');
    expect(world.step(DEFAULT_POLICY).blocker.reason).toBe('QuorumAtRisk');
  });

  test('leaves the masters alone if most are unhealthy, though etcd is well', () => {
    const world = new World('v1.34.3', 3, 7);
    const { etcd } = world.observe();
    for (const name of world.members) world.down.add(name);
    expect(nextAction({ ...world.observe(), etcd }, DEFAULT_POLICY).blocker.reason).toBe(
      'QuorumAtRisk',
    );
  });

  test('gives the last machine of an outage its time to come back', () => {
    const world = new World('v1.34.3', 1, 9);
    world.down.add('c-worker-0');
    const state = world.observe();
    expect(nextAction({ ...state, outageEndedAt: state.now }, DEFAULT_POLICY).blocker.until).toBe(
      state.now + 300_000,
    );
  });

  test('repairs in spite of a machine that cannot be destroyed', () => {
    const world = new World('v1.34.3', 3, 3);
    world.status.machines.push({
      name: 'c-worker-3',
      role: 'worker',
      phase: 'Removing',
      version: 'v1.34.3',
    });
    world.down.add('c-master-1');
    expect(actionsOf(world)).toEqual(['retire master-1', 'join master-3', 'retire worker-3']);
  });

  test('renews a master without a goal, the new one first', () => {
    const world = new World('v1.34.3', 1, 1);
    world.status.machines[0].renewsAt = LONG_AGO;
    world.goal = () => undefined;
    expect(actionsOf(world.spreadOver(['b']))).toEqual(['join master-1', 'retire master-0']);
    expect(world.zones('master')).toEqual(['b']);
  });

  test('keeps a broken machine whose replacement cannot be launched', () => {
    const world = new World('v1.34.3', 1, 3);
    world.down.add('c-worker-1');
    const state = { ...world.observe(), launchError: 'the image is gone' };
    expect(nextAction(state, DEFAULT_POLICY).blocker).toMatchObject({
      reason: 'CannotReplace',
      message: expect.stringMatching(/c-worker-1 is not Ready, .* the image is gone/),
    });
  });

  test('finds the zone for a replacement that was recorded without one', () => {
    const world = new World('v1.34.3', 1, 2).spreadOver(['a', 'b']);
    Object.assign(world.status.machines[2], { phase: 'Removing', joinedAt: LONG_AGO });
    world.status.machines.push({
      name: 'c-worker-2',
      role: 'worker',
      phase: 'Planned',
      version: 'v1.34.3',
    });
    actionsOf(world);
    expect(world.zones('worker')).toEqual(['a', 'b']);
  });

  test('gives up a machine in the zone that has one too many, when a replaced one has recovered', () => {
    const world = new World('v1.34.3', 1, 4).spreadOver(['a', 'a', 'c', 'c']);
    world.spec.workerNum = 3;
    world.status.zones = { master: ['a'], worker: ['a', 'a', 'c'] };
    actionsOf(world);
    expect(world.zones('worker')).toEqual(['a', 'a', 'c']);
  });

  test('lets no worker that has recovered stand in for one of another zone', () => {
    const world = new World('v1.34.3', 1, 2).spreadOver(['a']);
    world.status.machines[1].phase = 'Draining';
    world.status.zones = { master: ['a'], worker: ['a', 'c'] };
    actionsOf(world);
    expect(world.zones('worker')).toEqual(['a', 'c']);
  });

  test('empties no zone when it shrinks by several machines', () => {
    const world = new World('v1.34.3', 1, 4).spreadOver(['a', 'a', 'b', 'b']);
    world.spec.workerNum = 2;
    actionsOf(world);
    expect(world.zones('worker')).toEqual(['a', 'b']);
  });

  test('shrinks by the marked machine, and then from the fullest zone', () => {
    const world = new World('v1.34.3', 1, 4);
    world.spec.workerNum = 2;
    const state = world.observe();
    for (const [index, zone] of ['a', 'b', 'b', 'c'].entries()) {
      Object.assign(state.machines[index + 1], { zone, isMarkedForRemoval: zone === 'c' });
    }
    expect(
      nextAction(state, DEFAULT_POLICY, world.goal()).machines.map(({ name }) => name),
    ).toEqual(['c-worker-3', 'c-worker-1']);
  });

  test('has nothing to do for a version that the cluster has passed', () => {
    const state = new World('v1.34.3', 3, 2).observe();
    expect(
      ['master', 'worker'].map((role) =>
        nextAction(state, DEFAULT_POLICY, { role, version: 'v1.33.4' }),
      ),
    ).toEqual([undefined, undefined]);
  });
});

test.each([
  ['v1.32.3', 'v1.32.3', 'v1.34.0', ['v1.33.10', 'v1.34.0']],
  ['v1.32.3', 'v1.33.4', 'v1.34.0', ['v1.33.4', 'v1.34.0']],
  ['v1.32.3', 'v1.33.4', 'v1.33.10', ['v1.33.10']],
  ['v1.33.4', 'v1.33.10', 'v1.33.9', 'cannot go back'],
  ['v1.33.4', 'v1.33.4', 'v1.36.0', 'through v1.34'],
  ['v1.23.1', 'v1.23.1', 'v1.24.0', 'too old'],
])(
  'from %s, with a master on %s, the way to %s is %j',
  (version, controlPlaneVersion, target, expected) => {
    const path = () =>
      upgradePath({
        version,
        controlPlaneVersion,
        target,
        available: ['v1.33.4', 'v1.33.10', 'v1.33.9'],
      });
    if (Array.isArray(expected)) expect(path()).toEqual(expected);
    else expect(path).toThrow(expected);
  },
);

test('a review that fell due while the health check was recorded is kept, and one from before it is not', () => {
  const checkedAt = Date.parse(LONG_AGO);
  const reviews = [checkedAt - 5000, undefined, checkedAt + 500, Date.now() + 86_400_000];
  expect(nextReviewAt(reviews, checkedAt)).toBe('2020-01-01T00:00:01Z');
});
