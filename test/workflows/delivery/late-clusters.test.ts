// What a rollout does about clusters that missed it, and about those whose health is not known yet.
import { describe, expect, test } from 'vitest';
import { DELIVERED } from '../../../src/delivery/sync/sync-result.ts';
import { startLifecycle } from '../../support/workflows/harness.ts';

const COMPLETE = { stableRevision: 2, progress: { phase: 'Complete', passed: ['all'] } };
const stage = (name, clusters) => ({ name, clusters, maxConcurrent: 1, soakSeconds: 0 });

/** Clusters a and b start at the last good revision. `b` is how b answers while it has revision 2. */
async function startRollout(plan, b) {
  const started = Promise.withResolvers();
  const deliveries = [];
  const held = { a: plan.stableRevision ?? 1, b: plan.stableRevision ?? 1 };
  let unhealthySince;

  function sync(name) {
    const revision = run.lastReport?.details.results[name].copy.revision ?? held[name];
    if (revision !== held[name]) deliveries.push(`${revision} to ${name}`);
    held[name] = revision;
    if (name === 'b' && b.outcome === 'Offline') return { ...b, copy: { revision } };
    const copy = { revision, applied: 'digest', health: 'Healthy' };
    if (name === 'a' || revision !== 2 || b.outcome === 'Delivered') return { ...DELIVERED, copy };
    unhealthySince ??= new Date(run.now()).toISOString();
    return { ...b, copy: { ...copy, health: b.health, unhealthySince } };
  }

  const defaults = {
    revision: 2,
    stableRevision: 1,
    late: [],
    serial: 1,
    progress: { phase: 'Progressing', passed: [] },
    stages: [stage('all', ['a', 'b'])],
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
        planRollout: () => started.promise.then(() => ({ ...defaults, ...plan })),
        tryAllMembers: (_precondition, only) =>
          Object.fromEntries(
            (Array.isArray(only) ? only : ['a', 'b']).map((name) => [name, sync(name)]),
          ),
      },
    },
  );
  started.resolve();
  return Object.assign(run, { deliveries });
}

const lateOf = (run) => run.lastReport.details.rollout.late;
const unready = (more) => ({
  outcome: 'Unhealthy',
  reason: 'Progressing',
  message: 'is not ready',
  ...more,
});

describe('a cluster that missed the rollout', () => {
  const returned = { ...COMPLETE, late: [{ clusters: ['b'], previousRevision: 1 }] };

  test('is recorded with the revision that it had', async () => {
    const run = await startRollout(
      {},
      { outcome: 'Offline', reason: 'ClusterOffline', message: '' },
    );
    await run.untilEnded();
    expect(lateOf(run)).toEqual(returned.late);
  });

  test('is no longer late once it is healthy', async () => {
    const run = await startRollout(returned, DELIVERED);
    expect([await run.untilEnded(), lateOf(run)]).toEqual([{ status: 'Completed' }, undefined]);
  });

  test('and joined afterwards keeps the revision at its deadline', async () => {
    const run = await startRollout({ ...COMPLETE, late: [{ clusters: ['b'] }] }, unready());
    await run.skipToNextTimer();
    expect([await run.untilEnded(), run.deliveries]).toMatchObject([
      { reason: 'RolloutFailed' },
      [],
    ]);
  });

  test('and returned is rolled back alone at its deadline', async () => {
    const run = await startRollout(returned, unready());
    await run.skipToNextTimer();
    expect(await run.untilEnded()).toMatchObject({
      reason: 'RolledBack',
      message: expect.stringContaining('(b: is not ready, after 600 s), and was rolled back on b'),
    });
    expect([run.deliveries, lateOf(run)]).toMatchObject([['1 to b'], [{ rolledBackTo: 1 }]]);
  });

  test('is checked while a later revision waits for an approver', async () => {
    const stages = [{ ...stage('all', ['a', 'b']), requireApproval: true }];
    const progress = { phase: 'Progressing', passed: [] };
    const run = await startRollout({ ...returned, revision: 3, stages, progress }, unready());
    await run.skipToNextTimer();
    await run.untilCalled('tryAllMembers', 3);
    expect(lateOf(run)).toMatchObject([{ clusters: ['b'], rolledBackTo: 1 }]);
  });
});

test('a cluster whose controller never answers blocks its stage, and is not rolled back', async () => {
  const stages = [stage('canary', ['b']), stage('rest', ['a'])];
  const b = unready({ reason: 'AwaitingController', message: 'see spec.healthChecks' });
  const run = await startRollout({ stages }, b);
  await run.skipToNextTimer();
  expect((await run.untilReport({ reason: 'Blocked' })).message).toContain('spec.healthChecks');
  expect(run.deliveries).toEqual(['2 to b']);
  b.outcome = 'Delivered';
  await run.wake(['b']);
  expect(await run.untilEnded()).toEqual({ status: 'Completed' });
});

test("a Pod's problem is reported although nothing signals it", async () => {
  const b = unready({ health: 'Progressing' });
  const run = await startRollout({}, b);
  await run.untilReport({ message: expect.stringContaining('is not ready') });
  b.message = 'Pod web-1 is in ImagePullBackOff';
  await run.skipToNextTimer();
  await run.untilReport({ reason: 'Updating', message: expect.stringContaining('ImagePull') });
});
