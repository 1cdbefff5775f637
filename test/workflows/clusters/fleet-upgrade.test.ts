import { expect, test } from 'vitest';
import { planStages } from '../../../src/runtime/stages/waves.ts';
import { startLifecycle } from '../../support/workflows/harness.ts';

const version = 'v1.34.3';
const CANARY = { name: 'canary', clusters: { names: ['canary'] } };
const HOUR_MS = 3_600_000;

/** `initial` has the state of each cluster by its name. A cluster that is started becomes Upgrading. */
async function start(initial, stages = [], options = {}) {
  const { maxFailures = 0, skipped = [], check, windowOpensAt } = options;
  const toState = (state) => (typeof state === 'string' ? { state } : state);
  const states = Object.fromEntries(
    Object.entries(initial).map(([name, state]) => [name, toState(state)]),
  );
  const plan = {
    stages: planStages(
      stages,
      Object.keys(states).map((name) => ({ name })),
    ),
    approved: [],
    skipped,
    maxFailures,
  };
  // A step may run before `startLifecycle` has returned.
  const launch = Promise.withResolvers();
  const activities = {
    checkFleet: async () => ({
      version,
      fleet: { plan, states, progressDeadlineSeconds: 600 },
      recorded: (await launch.promise).reports.findLast(({ details }) => details)?.details ?? {},
      ...check,
    }),
    async startUpgrades(_precondition, names) {
      if (windowOpensAt > (await launch.promise).now()) return { windowOpensAt };
      for (const name of names) states[name] = { state: 'Upgrading' };
      return {};
    },
  };
  const inputs = () => ({ states, plan });
  const run = await startLifecycle(
    { kind: 'FleetUpgrade', name: 'winter' },
    { inputs, activities },
  );
  launch.resolve(run);
  return Object.assign(run, {
    plan,
    started: () => Object.keys(states).filter((name) => states[name].state === 'Upgrading'),
    set(name, state) {
      states[name] = toState(state);
      return run.wake();
    },
  });
}

const waitingFor = (...names) => ({ reason: 'Upgrading', details: { waitingFor: names } });

test('the canary goes first and soaks, and after an approval the others go one at a time', async () => {
  const run = await start({ canary: 'Waiting', east: 'Waiting', west: 'Waiting' }, [
    { ...CANARY, soakSeconds: 3600 },
    { name: 'fleet', maxConcurrent: 1, requireApproval: true },
  ]);
  await run.untilReport(waitingFor('canary'));
  await run.set('canary', 'Upgraded');
  await run.untilReport({ reason: 'Soaking' });
  await run.skipToNextTimer();
  await run.untilReport({
    reason: 'AwaitingApproval',
    details: { passed: ['canary'], stage: 'fleet' },
  });
  expect(run.started()).toEqual([]);

  run.plan.approved.push('fleet');
  await run.wake();
  await run.untilReport(waitingFor('east'));
  expect(run.started()).toEqual(['east']);
  await run.set('east', 'Upgraded');
  await run.untilReport(waitingFor('west'));
  await run.set('west', 'Upgraded');
  expect(await run.untilEnded()).toEqual({ status: 'Completed' });
  expect(run.lastReport).toMatchObject({
    message: `Every stage is on ${version}`,
    details: { phase: 'Complete', passed: ['canary', 'fleet'] },
  });
});

test('a pause starts no further cluster, even when the one at work finishes', async () => {
  const run = await start({ east: 'Upgrading', west: 'Waiting' }, [
    { name: 'fleet', maxConcurrent: 1 },
  ]);
  await run.untilReport(waitingFor('east'));
  await run.update({ paused: true });
  await run.untilEnded();
  await run.set('east', 'Upgraded');
  await run.untilEnded();
  expect([run.lastReport.reason, run.started()]).toEqual(['Paused', []]);
  await run.update({ paused: false });
  await run.untilReport(waitingFor('west'));
  expect(run.started()).toEqual(['west']);
});

test('clusters wait for the maintenance window', async () => {
  const windowOpensAt = Date.now() + HOUR_MS;
  const run = await start({ east: 'Waiting' }, [], { windowOpensAt });
  await run.untilReport({
    reason: 'AwaitingWindow',
    message: expect.stringContaining(new Date(windowOpensAt).toISOString()),
  });
  expect(run.started()).toEqual([]);
  await run.skipToNextTimer();
  await run.untilReport(waitingFor('east'));
  expect(run.started()).toEqual(['east']);
});

test('an Unhealthy cluster fails at a deadline that a new pass does not move, and stops the next stage', async () => {
  const unhealthy = { state: 'Unhealthy', message: 'Application shop is not healthy' };
  const run = await start({ canary: unhealthy, east: 'Waiting' }, [CANARY]);
  await run.untilReport({
    message: 'Stage canary: waiting for canary: Application shop is not healthy',
  });
  await run.advance('6m');
  await run.set('east', 'Queued');
  await run.untilReport(waitingFor('canary'));
  await run.advance('5m');
  expect(await run.untilEnded()).toMatchObject({
    reason: 'UpgradeFailed',
    message: expect.stringContaining('in stage canary (canary: Application shop is not healthy)'),
  });
  expect(run.lastReport.details).toMatchObject({ phase: 'Failed', waitingFor: ['canary'] });
  expect(run.steps).not.toContain('startUpgrades');
});

test.each([
  ['selects no cluster', {}, {}, 'NoClusters', 'selects no cluster'],
  [
    'has only an unavailable cluster',
    { east: 'Unavailable' },
    {},
    'Blocked',
    'upgrade skip fleetupgrade/winter',
  ],
  [
    'has one unavailable cluster left',
    { east: 'Upgraded', west: 'Unavailable' },
    {},
    'Incomplete',
    'available: west',
  ],
  [
    'has a failure to spare and a skip',
    { east: 'Upgraded', north: 'Failed', west: 'Waiting' },
    { maxFailures: 1, skipped: ['west'] },
    'Upgraded',
    'except for 1 failed cluster (north) and 1 skipped cluster (west)',
  ],
  [
    'has a problem',
    { east: 'Waiting' },
    { check: { fleet: { problem: { reason: 'Downgrade', message: 'too old' } } } },
    'Downgrade',
    'too old',
  ],
  [
    'has failed already',
    { east: 'Waiting' },
    { check: { ending: { phase: 'Failed', stage: 'rest', cause: 'no join' } } },
    'UpgradeFailed',
    'no join',
  ],
])(
  'an upgrade that %s says so, and starts nothing',
  async (_when, states, options, reason, text) => {
    const run = await start(states, [], options);
    await run.untilReport({ reason, message: expect.stringContaining(text) });
    expect(run.steps).toEqual(['checkFleet']);
  },
);
