import { expect, test } from 'vitest';
import { Stalled } from '../../../src/common/failures.ts';
import { DELIVERED } from '../../../src/delivery/sync/sync-result.ts';
import { startLifecycle } from '../../support/workflows/harness.ts';

const inputs = { deploy: true, source: { references: '' } };
const FETCHED = { request: 'request', version: '1.0.0', archive: 'archive' };

/** A Distribution whose source is still to be fetched. `calls` has the steps that ran, with their arguments. */
async function start(steps = {}) {
  const calls = [];
  let [isDone, specProblem] = [false, undefined];
  const activities = {
    fetchSource: () => FETCHED,
    pinSource: () => void (isDone = true),
    recordSourceFailure: (problem) => void ([isDone, specProblem] = [true, problem]),
    tryAllMembers: () => ({ a: DELIVERED }),
    ...steps,
  };
  const recorded = Object.entries(activities).map(([name, step]) => [
    name,
    (_precondition, ...args) => (calls.push({ name, args }), step(...args)),
  ]);
  const planSource = () =>
    isDone ? { inputs: { ...inputs, specProblem } } : { pin: { source: 'web', access: 'access' } };
  const run = await startLifecycle(
    { kind: 'Distribution', namespace: 'team', name: 'web' },
    { inputs, activities: { ...Object.fromEntries(recorded), planSource } },
  );
  const ended = await run.untilEnded();
  return { ended, run, calls, names: calls.map(({ name }) => name) };
}

const failing = (error) => () => {
  throw error;
};

test('a source is fetched and rendered before it is delivered', async () => {
  const { run, calls, names } = await start();
  expect(names).toEqual(['fetchSource', 'pinSource', 'tryAllMembers']);
  expect(calls[1].args).toEqual([FETCHED]);
  expect(run.lastReport.state).toBe('Ready');
});

test('a render that fails keeps what was fetched, and the earlier content is still delivered', async () => {
  const { ended, calls, names } = await start({
    pinSource: failing(new Stalled('RenderFailed', 'no such value')),
  });
  expect(names).toEqual(['fetchSource', 'pinSource', 'recordSourceFailure', 'tryAllMembers']);
  expect(calls[2].args[1]).toEqual({ fetched: FETCHED });
  expect(ended).toMatchObject({
    reason: 'RenderFailed',
    message: expect.stringMatching(/^no such value.*Delivered to 1 cluster/),
  });
});

test('a repository that does not answer is tried four times, and then left to the next check', async () => {
  const { ended, calls, names } = await start({ fetchSource: failing(new Error('refused')) });
  expect(names.filter((name) => name === 'fetchSource')).toHaveLength(4);
  expect(calls.at(-2).args[1]).toEqual({ access: 'access' });
  expect(ended).toMatchObject({ reason: 'SourceUnavailable' });
});
