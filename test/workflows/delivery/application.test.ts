import { describe, expect, test } from 'vitest';
import { DELIVERED } from '../../../src/delivery/sync/sync-result.ts';
import { startLifecycle, untilCancelled } from '../../support/workflows/harness.ts';

const UNREACHABLE = { outcome: 'Retrying', reason: 'Unreachable', message: 'no answer' };
const UNHEALTHY = { outcome: 'Unhealthy', reason: 'Progressing', message: 'has 0 of 1 replicas' };
const on = (cluster) => [{ replicas: 1, clusters: [cluster] }];
const ON_B = { shares: on('b'), basis: 'basis' };

const start = (activities, traitKinds = []) =>
  startLifecycle(
    { kind: 'Application', namespace: 'team', name: 'web' },
    {
      inputs: { traitKinds },
      activities: { place: () => ON_B, tryAllMembers: () => ({ b: DELIVERED }), ...activities },
    },
  );

describe('an Application', () => {
  test('is placed and then delivered', async () => {
    const run = await start();
    expect(await run.untilEnded()).toEqual({ status: 'Completed' });
    expect(run.steps).toEqual(['place', 'tryAllMembers']);
  });

  test('with an unknown trait is delivered, and stalls on the trait', async () => {
    const run = await start({}, ['Service']);
    expect(await run.untilEnded()).toMatchObject({
      reason: 'UnknownTrait',
      message: expect.stringContaining('unknown kind Service'),
    });
    expect(run.lastReport.details.results).toEqual({ b: DELIVERED });
  });

  test('that finds no room is measured again, less and less often, until it fits', async () => {
    const refusals = [{ cluster: 'b', reason: 'NoRoom', message: 'has room for 0 replicas' }];
    const short = { shares: [], problem: 'No cluster fits', refusals };
    const placements = [short, short, short, ON_B];
    const run = await start({ place() {}, measureAndPlace: () => placements.shift() });
    await run.untilReport({ state: 'Stalled', reason: 'SchedulerFailed' });
    const dueTimes = [];
    for (const count of [1, 2, 3]) {
      await run.untilCalled('measureAndPlace', count);
      dueTimes.push((await run.skipToNextTimer()).dueAt);
    }
    await run.untilReport({ state: 'Ready' });
    expect(dueTimes[2] - dueTimes[1]).toBeGreaterThan(25_000);
    expect(run.callsTo('measureAndPlace')).toMatchObject(Array(4).fill({ proxy: 'members' }));
  });

  test.for([
    ['it has settled', DELIVERED, 'Ready'],
    ['a member is being retried', UNREACHABLE, 'Progressing'],
  ])('is placed again at the time of its review, while %s', async ([, result, state]) => {
    const reviewAt = new Date(Date.now() + 3_600_000).toISOString();
    const placements = [{ shares: on('a'), reviewAt }, ON_B];
    const results = [{ a: result }, { b: DELIVERED }];
    const run = await start({
      place: () => placements.shift(),
      tryAllMembers: () => results.shift(),
      retryMember: untilCancelled,
    });
    await run.untilReport({ state });
    await run.untilTimer();
    expect(run.callsTo('place')).toHaveLength(1);
    await run.skipToNextTimer();
    expect(await run.untilEnded()).toEqual({ status: 'Completed' });
    expect(run.lastReport.details.results).toEqual({ b: DELIVERED });
  });
});

describe('a move', () => {
  /** It moves from a to b. `resultOnB` is the result of each first try until the move is finished. */
  function startMove(resultOnB, retryMember) {
    let placement = { ...ON_B, leaving: on('a'), arriving: ['b'] };
    return start({
      place: () => placement,
      finishMove() {
        placement = ON_B;
      },
      tryAllMembers: () => (placement.leaving ? { a: DELIVERED, b: resultOnB } : { b: DELIVERED }),
      retryMember,
    });
  }

  test('keeps the old replicas for as long as the new ones are not healthy', async () => {
    const run = await startMove(UNHEALTHY);
    await run.untilEnded();
    expect(run.lastReport.message).toMatch(/0 of 1 replicas. Replicas leave a once the new ones/);
    expect(run.steps).not.toContain('finishMove');
  });

  test.for([
    ['the first try', DELIVERED, []],
    ['a retry', UNREACHABLE, ['retryMember']],
  ])('is finished when %s finds the new replicas healthy', async ([, result, retries]) => {
    const run = await startMove(result, () => DELIVERED);
    await run.untilEnded();
    const pass = ['place', 'tryAllMembers'];
    expect(run.steps).toEqual([pass, retries, 'finishMove', pass].flat());
    expect(run.reasons.slice(-2)).toEqual(['Moving', 'Delivered']);
    expect(run.callsTo('finishMove')[0].args[1]).toBe('basis');
  });
});
