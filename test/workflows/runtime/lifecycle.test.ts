import { randomUUID } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { Superseded } from '../../../src/common/failures.ts';
import { ApiError, UnreachableError } from '../../../src/kube/errors.ts';
import {
  stallWith,
  startLifecycle,
  temporal,
  untilCancelled,
} from '../../support/workflows/harness.ts';

const READY = { state: 'Ready', reason: 'Done', message: 'It is done' };
const WAITING = { state: 'Progressing', reason: 'Waiting', message: 'It waits' };
const FORBIDDEN = new ApiError(403, { message: 'secrets is forbidden' });

const start = (options) =>
  startLifecycle({ kind: 'Cluster', name: randomUUID() }, { workflowType: 'scripted', ...options });

/** A fake that gives these answers in turn, and then the last one again. It throws those that are errors. */
function answers(...results) {
  return () => {
    const result = results.length > 1 ? results.shift() : results[0];
    if (result instanceof Error) throw result;
    return result;
  };
}

describe('a run', () => {
  test('stays open while its object is in progress, and ends once it has settled', async () => {
    const run = await start({ activities: { converge: answers(WAITING, READY) } });
    await run.untilReport(WAITING);
    expect(await run.isRunning()).toBe(true);
    await run.patchInputs({ size: 2 });
    expect(await run.untilEnded()).toEqual({ status: 'Completed' });
    expect(run.reasons).toEqual(['Waiting', 'Done']);
  });

  test('fails with the reason and the message of a stall, which are also in status', async () => {
    const run = await start({ activities: { converge: stallWith('NoImage', 'add an image') } });
    const problem = { reason: 'NoImage', message: 'add an image' };
    expect(await run.untilEnded()).toEqual({ status: 'Failed', ...problem });
    expect(run.reports).toEqual([{ state: 'Stalled', ...problem }]);
  });

  test.for([
    ['asks to start over', { state: 'StartOver' }],
    ['finds that the object has changed', new Superseded()],
  ])('reads the object again, and reports nothing, when a step %s', async ([, first]) => {
    const run = await start({ activities: { converge: answers(first, READY) } });
    await run.untilEnded();
    expect(run.reasons).toEqual(['Done']);
  });

  test('cancels its pass for new inputs, but not for a signal that brings none', async () => {
    const converge = ({ size }) => (size === 1 ? untilCancelled() : READY);
    const run = await start({
      workflowType: 'scriptedOnMember',
      inputs: { size: 1 },
      activities: { converge },
    });
    await run.untilCalled('converge');
    await run.wake();
    await run.untilCalled('prepareAndObserve', 2);
    await run.patchInputs({ size: 2 });
    await run.untilEnded();
    expect(run.callsTo('converge').map(({ outcome }) => outcome)).toEqual(['cancelled', 'done']);
  });

  test('neither converges nor cleans up while its object is paused', async () => {
    const run = await start({ paused: true, deleting: true });
    await run.untilEnded();
    expect(run.reasons).toEqual(['Paused']);
    expect(run.released).toBeUndefined();
  });

  test('keeps the finalizer when the clean-up fails', async () => {
    const run = await start({ deleting: true, activities: { finalize: stallWith('InUse') } });
    expect(await run.untilEnded()).toMatchObject({ status: 'Failed', reason: 'InUse' });
    expect(run.released).toBeUndefined();
  });
});

describe('a local activity that keeps failing', () => {
  test.for([
    ['a refusal', FORBIDDEN],
    ['a bug', new TypeError('x is not a function')],
  ])('with %s shows the cause in status, and stalls after ten minutes', async ([, error]) => {
    const run = await start({ activities: { converge: answers(error) } });
    const message = expect.stringContaining(error.message);
    await run.untilReport({ state: 'Progressing', reason: 'Retrying', message });
    await run.untilTimer();
    await run.advance('10m');
    const problem = { reason: 'RetriesExhausted', message };
    expect(await run.untilEnded()).toEqual({ status: 'Failed', ...problem });
    expect(run.lastReport).toEqual({ state: 'Stalled', ...problem });
  });

  test('recovers by itself once the cause is gone', async () => {
    const run = await start({ activities: { converge: answers(FORBIDDEN) } });
    await run.untilReport({ reason: 'Retrying' });
    run.activities.converge = answers(READY);
    await run.skipToNextTimer();
    expect(await run.untilEnded()).toEqual({ status: 'Completed' });
    expect(run.lastReport).toEqual(READY);
  });

  test('outwaits an outage of the hub without a report', async () => {
    const outage = Array(12).fill(new UnreachableError('https://hub', new Error('refused')));
    const run = await start({ activities: { converge: answers(...outage, READY) } });
    await run.untilEnded();
    expect(run.reasons).toEqual(['Done']);
  });

  test.for(['prepareAndObserve', 'report'])(
    'is shown in status even if it is %s itself',
    async (name) => {
      const run = await start({
        activities: {
          converge: answers(READY),
          reportFailure: () => {},
          [name]: answers(FORBIDDEN),
        },
      });
      const { args } = await run.untilCalled('reportFailure');
      expect(args[1].message).toContain('secrets is forbidden');
      await run.untilTimer();
      await run.advance('10m');
      expect(await run.untilEnded()).toMatchObject({
        status: 'Failed',
        reason: 'RetriesExhausted',
      });
    },
  );
});

test.for([
  ['a first run', 'scripted'],
  ['a run that has continued as new', 'scriptedAfterContinuing'],
])('a pass knows that %s was reset', async ([, workflowType]) => {
  const run = await start({ workflowType, activities: { converge: stallWith('Broken') } });
  await run.untilEnded();
  const { runId } = await run.handle.describe();
  const { events } = await run.handle.fetchHistory();
  await temporal.workflowService.resetWorkflowExecution({
    namespace: temporal.options.namespace,
    workflowExecution: { workflowId: run.workflowId, runId },
    workflowTaskFinishEventId: events.find((event) => event.workflowTaskCompletedEventAttributes)
      .eventId,
    reason: 'test',
    requestId: randomUUID(),
  });
  await run.untilCalled('converge', 2);
  const [first, second] = run.callsTo('converge').map(({ args: [, wasReset] }) => wasReset);
  expect([first, second]).toEqual([false, true]);
});
