import { describe, expect, test } from 'vitest';
import { DELIVERED } from '../../../src/delivery/sync/sync-result.ts';
import { startLifecycle } from '../../support/workflows/harness.ts';

const stage = (name, clusters, more) => ({
  name,
  clusters,
  maxConcurrent: clusters.length,
  soakSeconds: 0,
  ...more,
});
const CANARY = stage('canary', ['a']);
const REST = stage('rest', ['b', 'c']);

/**
 * Rolls revision 2 out to the clusters a, b and c, which hold revision 1. Revision 2 is unhealthy on
 * the clusters in `run.unhealthy`, and `run.deliveries` lists each change of a cluster's revision.
 */
async function startRollout(plan, unhealthy = []) {
  const fleet = { deliveries: [], unhealthy: new Map(unhealthy.map((name) => [name])) };
  const held = { a: 1, b: 1, c: 1 };
  const started = Promise.withResolvers();

  function sync(name) {
    // Like the real activity, it takes the revision from status, and not from its arguments.
    const revision = run.lastReport?.details.results[name].copy.revision ?? held[name];
    if (revision !== held[name]) fleet.deliveries.push(`${revision} to ${name}`);
    held[name] = revision;
    const copy = { revision, applied: 'digest' };
    if (revision === 1 || !fleet.unhealthy.has(name)) return { ...DELIVERED, copy };
    const unhealthySince = fleet.unhealthy.get(name) ?? new Date(run.now()).toISOString();
    fleet.unhealthy.set(name, unhealthySince);
    const message = 'is not ready';
    return {
      outcome: 'Unhealthy',
      reason: 'Progressing',
      message,
      copy: { ...copy, unhealthySince },
    };
  }

  const defaults = {
    revision: 2,
    stableRevision: 1,
    late: [],
    serial: 1,
    progress: { phase: 'Progressing', passed: [] },
    stages: [CANARY, REST],
    approved: [],
    skipped: [],
    maxFailures: 0,
    deadlineSeconds: 600,
    rollsBack: true,
  };
  const run = await startLifecycle(
    { kind: 'Distribution', namespace: 'team', name: 'web' },
    {
      inputs: { deploy: true, hasRollout: true },
      activities: {
        // It waits, because the other fakes need `run`.
        planRollout: () => started.promise.then(() => ({ ...defaults, ...plan })),
        tryAllMembers: (_precondition, only) =>
          Object.fromEntries((only ?? Object.keys(held)).map((name) => [name, sync(name)])),
      },
    },
  );
  started.resolve();
  return Object.assign(run, fleet);
}

const progressOf = (run) => run.lastReport.details.rollout.progress;

describe('a rollout', () => {
  test('updates stage after stage, and each report follows the serial of the one before', async () => {
    const run = await startRollout();
    expect(await run.untilEnded()).toEqual({ status: 'Completed' });
    expect(run.summaries.slice(2)).toEqual(['Give revision 2 to a', 'Give revision 2 to b, c']);
    expect(run.deliveries).toEqual(['2 to a', '2 to b', '2 to c']);
    expect(progressOf(run)).toEqual({ phase: 'Complete', passed: ['canary', 'rest'] });
    const updates = run.reports.map(({ details }) => details.rollout);
    expect(updates.map(({ after }) => after)).toEqual([
      1,
      ...updates.slice(0, -1).map(({ serial }) => serial),
    ]);
  });

  test('soaks from when the stage is healthy, checks it again, and then goes on by itself', async () => {
    const run = await startRollout({ stages: [{ ...CANARY, soakSeconds: 300 }, REST] }, ['a']);
    await run.untilReport({ message: expect.stringContaining('waiting for a') });
    await run.advance('400s');
    run.unhealthy.clear();
    await run.wake(['a']);
    await run.untilReport({ reason: 'Soaking' });
    expect(run.deliveries).toEqual(['2 to a']);
    expect((await run.skipToNextTimer()).summary).toBe('Soak stage canary');
    await run.untilReport({ state: 'Ready' });
    expect(run.summaries.slice(-3)).toEqual(['Check a', 'Check a', 'Give revision 2 to b, c']);
  });

  test('waits at a stage that needs an approval', async () => {
    const run = await startRollout({ stages: [CANARY, { ...REST, requireApproval: true }] });
    const { message } = await run.untilReport({ reason: 'AwaitingApproval' });
    expect(message).toContain('"slipway approve distribution/web -n team"');
    expect(run.deliveries).toEqual(['2 to a']);
  });

  test('that is paused updates nothing, and forgets its soak', async () => {
    const progress = { phase: 'Progressing', passed: [], soakingSince: '2026-01-01T00:00:00Z' };
    const run = await startRollout({ isPaused: true, progress });
    await run.untilReport({ state: 'Paused', reason: 'RolloutPaused' });
    expect([run.deliveries, progressOf(run).soakingSince]).toEqual([[], undefined]);
  });
});

describe('a rollout whose history grows too long', () => {
  const ROLLING_BACK = { phase: 'RollingBack', passed: [], cause: 'it failed' };

  test.for([
    ['an approval', { stages: [{ ...CANARY, requireApproval: true }, REST] }, {}],
    ['a soak', { stages: [{ ...CANARY, soakSeconds: 300 }, REST] }, {}],
    ['a cluster', {}, { unhealthy: ['a'] }],
    [
      'a rollback',
      { revision: 3, stableRevision: 2, progress: ROLLING_BACK },
      { unhealthy: ['a'] },
    ],
  ])('starts over in a new run while it waits for %s', async ([, plan, { unhealthy }]) => {
    const run = await startRollout(plan, unhealthy);
    if (plan.stages?.[0].requireApproval) await run.untilReport({ reason: 'AwaitingApproval' });
    else await run.untilTimer();
    await run.fillHistory();
    const before = run.calls.length;
    await run.wake(['a']);
    await run.untilCalled('planRollout', 2);
    expect(run.calls.slice(before, before + 2)).toMatchObject([
      { name: 'prepareAndObserve' },
      { name: 'planRollout' },
    ]);
  });
});

describe('a revision that is not healthy by its deadline', () => {
  test('is rolled back, and never reaches the later stages', async () => {
    const run = await startRollout({}, ['a']);
    await run.skipToNextTimer();
    expect(await run.untilEnded()).toMatchObject({
      reason: 'RolledBack',
      message: expect.stringContaining('failed in stage canary (a: is not ready, after 600 s)'),
    });
    expect(run.deliveries).toEqual(['2 to a', '1 to a']);
  });

  test('goes to one cluster at a time, and stops as soon as maxFailures is exceeded', async () => {
    const stages = [stage('all', ['a', 'b', 'c'], { maxConcurrent: 1 })];
    const run = await startRollout({ stages, maxFailures: 1, rollsBack: false }, ['a', 'b', 'c']);
    await run.untilTimer();
    expect(run.deliveries).toEqual(['2 to a']);
    await run.skipToNextTimer();
    await run.untilReport({ message: expect.stringContaining('waiting for b') });
    await run.skipToNextTimer();
    expect(await run.untilEnded()).toMatchObject({ reason: 'RolloutFailed' });
    expect(progressOf(run)).toMatchObject({ phase: 'Failed', waitingFor: ['a', 'b'] });
    expect(run.deliveries).toEqual(['2 to a', '2 to b']);
  });

  test('stays where it is if there is no good revision to go back to', async () => {
    const run = await startRollout({ stableRevision: undefined }, ['a']);
    await run.skipToNextTimer();
    expect((await run.untilEnded()).message).toContain('there is no good revision to go back to');
    expect(run.deliveries).toEqual(['2 to a']);
  });
});
