import { describe, expect, test } from 'vitest';
import { Superseded } from '../../../src/common/failures.ts';
import { DELIVERED, REMOVED } from '../../../src/delivery/sync/sync-result.ts';
import {
  failAlways,
  failTimes,
  stallWith,
  startLifecycle,
  untilCancelled,
} from '../../support/workflows/harness.ts';

const UNREACHABLE = { outcome: 'Retrying', reason: 'Unreachable', message: 'no answer' };
const STRANDED = { outcome: 'Stranded', reason: 'RemovalPending', message: 'b is Offline' };
const COMPLETED = { status: 'Completed' };

const start = (activities, inputs, options) =>
  startLifecycle(
    { kind: 'Distribution', namespace: 'team', name: 'web' },
    {
      inputs: { deploy: true, targetsAll: true, namedTargetCount: 0, fleet: '1', ...inputs },
      activities,
      ...options,
    },
  );

describe('a Distribution', () => {
  test('is delivered with one local activity and one report', async () => {
    const run = await start({ tryAllMembers: () => ({ a: DELIVERED, b: DELIVERED }) });
    expect(await run.untilEnded()).toEqual(COMPLETED);
    expect(run.calls).toMatchObject(
      ['prepareAndObserve', 'tryAllMembers', 'report'].map((name) => ({ name, proxy: 'local' })),
    );
    expect(run.lastReport).toMatchObject({ state: 'Ready', message: 'Delivered to 2 clusters' });
  });

  test('goes to a large fleet with an ordinary activity, which holds no workflow task', async () => {
    const run = await start(
      { tryManyMembers: () => ({ a: DELIVERED }) },
      { hasManyClusters: true },
    );
    expect(await run.untilEnded()).toEqual(COMPLETED);
    expect(run.callsTo('tryManyMembers')).toMatchObject([{ proxy: 'members' }]);
  });

  test('checks only the members that the monitor has signalled, even if that pass is cut short', async () => {
    const run = await start({ tryAllMembers: () => ({ a: DELIVERED, b: DELIVERED }) });
    await run.untilEnded();
    run.activities.tryAllMembers = untilCancelled;
    await run.wake(['b']);
    await run.untilCalled('tryAllMembers', 2);
    run.activities.tryAllMembers = () => ({ a: DELIVERED, b: DELIVERED });
    await run.update({ generation: 2 });
    await run.untilCalled('tryAllMembers', 3);
    await run.untilEnded();
    await run.update({ generation: 3 });
    await run.untilCalled('tryAllMembers', 4);
    expect(run.callsTo('tryAllMembers').map(({ args }) => args[2])).toEqual([[], ['b'], ['b'], []]);
  });

  test('records what is approved for protected clusters before it delivers, and then waits', async () => {
    const heldBack = { ...DELIVERED, copy: { awaitsApproval: true } };
    const run = await start(
      { recordProtection: () => {}, tryAllMembers: () => ({ a: DELIVERED, b: heldBack }) },
      { hasProtectedClusters: true },
    );
    await run.until(() =>
      expect(run.lastReport).toMatchObject({ state: 'Progressing', reason: 'AwaitingApproval' }),
    );
    expect(run.steps).toEqual(['recordProtection', 'tryAllMembers']);
  });

  test('with deploy: false writes nothing, and its deletion still removes the copies', async () => {
    const run = await start({ tryAllMembers: () => ({ a: REMOVED }) }, { deploy: false });
    await run.untilEnded();
    expect(run.lastReport).toMatchObject({ state: 'Paused', reason: 'DeployDisabled' });
    expect(run.steps).toEqual([]);
    await run.update({ deleting: true });
    await run.until(() => expect(run.released).toBeDefined());
    expect(run.steps).toEqual(['tryAllMembers']);
  });

  test.for([
    ['waits if a cluster may still join', true, 'NotReady'],
    ['stalls if its targets are empty', false, 'Stalled'],
  ])('without a target %s', async ([, targetsAll, state]) => {
    const run = await start({ tryAllMembers: () => ({}) }, { targetsAll });
    await run.untilReport({ state, reason: 'NoTargets' });
  });

  test('discards the revisions of a rollout that it no longer has, before it delivers', async () => {
    const run = await start(
      { discardRevisions() {}, tryAllMembers: () => ({ a: DELIVERED }) },
      { hasLeftoverRevisions: true },
    );
    await run.untilEnded();
    expect(run.steps).toEqual(['discardRevisions', 'tryAllMembers']);
  });
});

describe('a member that fails the first try', () => {
  const tryAllMembers = () => ({ a: DELIVERED, b: UNREACHABLE });

  test('is retried alone, on the queue for members', async () => {
    const run = await start({ tryAllMembers, retryMember: failTimes(2, () => DELIVERED) });
    expect(await run.untilEnded()).toEqual(COMPLETED);
    expect(run.summaries).toEqual(['Try delivering to every member', 'Retry on b']);
    expect(run.callsTo('retryMember')[0].proxy).toBe('members');
    expect(run.reports.map(({ message }) => message)).toEqual([
      'Delivered to 1 of 2 clusters. b: no answer',
      'Delivered to 2 clusters',
    ]);
  });

  test.for([
    ['its attempts are used up', failAlways(), 'RetriesExhausted'],
    ['it fails for good', stallWith('RequestRefused'), 'RequestRefused'],
  ])('stalls the Distribution when %s', async ([, retryMember, reason]) => {
    const run = await start({ tryAllMembers, retryMember });
    expect(await run.untilEnded()).toMatchObject({ status: 'Failed', reason });
    expect(run.lastReport.details.results.a).toEqual(DELIVERED);
  });

  test('is not written to by a first try while its retry runs', async () => {
    const run = await start({ tryAllMembers, retryMember: untilCancelled });
    await run.untilCalled('retryMember');
    await run.wake(['a', 'b']);
    expect((await run.untilCalled('tryAllMembers', 2)).args[1]).toEqual(['a']);
  });

  test('has its retry stopped before an edit is delivered', async () => {
    const run = await start({ tryAllMembers, retryMember: untilCancelled });
    const retry = await run.untilCalled('retryMember');
    let outcomeOfRetry;
    run.activities.tryAllMembers = () => {
      outcomeOfRetry = retry.outcome;
      return { a: DELIVERED, b: DELIVERED };
    };
    await run.update({ generation: 2 });
    await run.untilReport({ state: 'Ready' });
    expect(outcomeOfRetry).toBe('cancelled');
  });

  test('starts the pass over if its retry finds that the inputs have changed', async () => {
    const firstTries = [{ b: UNREACHABLE }, { b: DELIVERED }];
    const run = await start({
      tryAllMembers: () => firstTries.shift(),
      retryMember() {
        throw new Superseded();
      },
    });
    expect(await run.untilEnded()).toEqual(COMPLETED);
    expect(run.steps).toEqual(['tryAllMembers', 'retryMember', 'tryAllMembers']);
  });
});

describe('a deletion', () => {
  const startDeleting = (activities, abandonAt) =>
    start(activities, { abandonAt }, { deleting: true });
  const inAnHour = () => Date.now() + 3_600_000;
  const LEFT_ON_B = { leftBehind: expect.stringContaining('Copies may remain on b,') };

  test('waits for an offline member, and finishes cleanly when it returns', async () => {
    const run = await startDeleting(
      { tryAllMembers: () => ({ a: REMOVED, b: STRANDED }) },
      inAnHour(),
    );
    await run.untilReport({ state: 'Deleting', reason: 'AwaitingMembers' });
    run.activities.tryAllMembers = () => ({ b: REMOVED });
    await run.patchInputs({ fleet: '2' });
    await run.untilEnded();
    expect(run.released).toEqual({});
  });

  test('abandons the copies on an offline member at the deadline, and names it', async () => {
    const run = await startDeleting(
      { tryAllMembers: () => ({ a: REMOVED, b: STRANDED }) },
      inAnHour(),
    );
    await run.untilReport({ reason: 'AwaitingMembers' });
    await run.skipToNextTimer();
    expect(await run.untilEnded()).toEqual(COMPLETED);
    expect(run.released).toEqual(LEFT_ON_B);
  });

  test('keeps its finalizer when it starts over in a new run', async () => {
    const answered = Promise.withResolvers();
    const run = await startDeleting(
      {
        tryAllMembers: () => ({ a: UNREACHABLE, b: STRANDED }),
        retryMember: () => answered.promise,
      },
      inAnHour(),
    );
    await run.untilCalled('retryMember');
    await run.fillHistory();
    answered.resolve(REMOVED);
    await run.untilCalled('tryAllMembers', 2);
    expect(run.released).toBeUndefined();
  });

  test('waits for a dependent that is leaving although the deadline has passed, but not for ever', async () => {
    const kept = { outcome: 'Stranded', reason: 'AwaitingDependent', message: 'app is leaving' };
    const run = await startDeleting({ tryAllMembers: () => ({ b: kept }) }, 0);
    await run.untilReport({ message: expect.stringContaining('(b: app is leaving)') });
    await run.skipToNextTimer();
    expect(await run.untilEnded()).toEqual(COMPLETED);
    expect(run.released.leftBehind).toContain('(b: app is leaving)');
  });

  test('retries a member although the deadline has passed, but not for ever', async () => {
    const run = await startDeleting(
      { tryAllMembers: () => ({ b: UNREACHABLE }), retryMember: untilCancelled },
      0,
    );
    const retry = await run.untilCalled('retryMember');
    await run.skipToNextTimer();
    expect(await run.untilEnded()).toEqual(COMPLETED);
    expect([retry.outcome, run.released]).toEqual(['cancelled', LEFT_ON_B]);
  });
});
