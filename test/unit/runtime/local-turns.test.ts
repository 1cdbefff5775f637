import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { LocalTurns } from '../../../workers/local-turns.ts';
import { times } from '../../support/heavy-input.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());
const pass = (ms = 0) => vi.advanceTimersByTimeAsync(ms);

/** `begun` has the activities that have begun, in order. Each runs until its `end` is called. */
function newWorker() {
  const { interceptor } = new LocalTurns();
  const begun = [];
  function start(namespace, name, step = 1) {
    const workflowExecution = { workflowId: `distribution/${namespace}/${name}` };
    const { inbound } = interceptor({ info: { workflowExecution, activityId: String(step) } });
    void inbound.execute({}, () => new Promise((end) => begun.push({ name, end })));
  }
  const flood = () => times(20, (index) => start('busy', String(index)));
  return { begun, start, flood };
}

test('a namespace that has been alone for a while runs all its activities at once', async () => {
  const { begun, start, flood } = newWorker();
  start('quiet', 'web');
  await pass(5000);
  flood();
  await pass();
  expect(begun).toHaveLength(21);
});

test("a flood keeps to its share beside another namespace, whose activities don't wait", async () => {
  const { begun, start, flood } = newWorker();
  start('quiet', 'web');
  flood();
  start('quiet', 'api');
  await pass();
  expect(begun.map(({ name }) => name)).toEqual(['web', '0', '1', '2', '3', 'api']);
});

test('a run that has begun goes on before a new one begins', async () => {
  const { begun, start, flood } = newWorker();
  start('quiet', 'web');
  flood();
  await pass();
  start('busy', 'second step', 2);
  begun[1].end();
  await pass();
  expect(begun.slice(5).map(({ name }) => name)).toEqual(['second step']);
});

test('activities that wait for a slow member do not hold up the rest of their namespace', async () => {
  const { begun, start, flood } = newWorker();
  start('quiet', 'web');
  flood();
  await pass(1000);
  expect(begun).toHaveLength(21);
});
