// Shows how to use the harness, on the lifecycle in example.workflow.ts.
import { expect, test } from 'vitest';
import {
  failAlways,
  failTimes,
  stallWith,
  startLifecycle,
  untilCancelled,
} from '../support/workflows/harness.ts';

const HOUR = 3_600_000;
const start = (options) =>
  startLifecycle({ kind: 'Cluster', name: 'east' }, { workflowType: 'example', ...options });

test('a workflow waits until the test moves its clock', async () => {
  const notBefore = Date.now() + HOUR;
  const run = await start({ inputs: { notBefore }, activities: { launch: () => {} } });
  await run.untilReport({ reason: 'TooEarly' });
  await run.advance('30m');
  expect((await run.untilTimer()).dueAt).toBe(notBefore);
  expect(run.steps).toEqual([]);

  await run.skipToNextTimer();
  expect(await run.untilEnded()).toEqual({ status: 'Completed' });
  expect(run.lastReport).toMatchObject({ state: 'Ready' });
  expect(run.summaries).toEqual(['Launch the machine']);
});

test.for([
  ['for a while', failTimes(2), 3, 'Launched'],
  ['for good', stallWith('QuotaExceeded'), 1, 'QuotaExceeded'],
  ['on every attempt', failAlways(), 5, 'RetriesExhausted'],
])('an activity fails %s', async ([, launch, attempts, reason]) => {
  const run = await start({ activities: { launch } });
  await run.untilEnded();
  expect(run.reasons).toEqual([reason]);
  expect(run.callsTo('launch')).toHaveLength(attempts);
});

test('a deletion cancels the step that is running, and then cleans up', async () => {
  const run = await start({
    inputs: { size: 'large' },
    activities: { launch: untilCancelled, drain: () => {} },
  });
  await run.untilCalled('launch');
  await run.update({ deleting: true });
  expect(await run.untilEnded()).toEqual({ status: 'Completed' });
  expect(run.callsTo('launch')).toMatchObject([
    { args: ['large'], proxy: 'clouds', outcome: 'cancelled' },
  ]);
  expect(run.callsTo('drain')).toMatchObject([{ proxy: 'members', outcome: 'done' }]);
  expect(run.released).toBeDefined();
});

test('a bug in a workflow fails the test with its error', async () => {
  const run = await start({ inputs: null });
  await expect(run.untilEnded()).rejects.toThrow('notBefore');
});
