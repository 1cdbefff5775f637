import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { Signaller } from '../../../workers/signals/signaller.ts';
import { WorkQueue } from '../../../workers/signals/work-queue.ts';
import { processContext } from './context.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());
const pass = (ms = 0) => vi.advanceTimersByTimeAsync(ms);

function startedQueue(options) {
  const queue = new WorkQueue(processContext(), options);
  queue.start();
  return queue;
}

describe('the work queue', () => {
  test('runs nothing before it is started, and then each key once', async () => {
    const queue = new WorkQueue(processContext());
    const job = vi.fn();
    for (const key of ['a', 'b', 'a', 'a']) queue.add(key, job);
    await pass(100);
    expect(job).not.toHaveBeenCalled();
    queue.start();
    await pass();
    expect(job).toHaveBeenCalledTimes(2);
  });

  test('runs a key that is added during its own job once more, afterwards', async () => {
    const queue = startedQueue();
    const first = Promise.withResolvers();
    const job = vi.fn(() => first.promise);
    queue.add('a', job);
    await pass();
    queue.add('a', job);
    queue.add('a', job);
    await pass();
    expect(job).toHaveBeenCalledTimes(1);
    first.resolve();
    await pass();
    expect(job).toHaveBeenCalledTimes(2);
  });

  test('runs no more jobs at once than its limit', async () => {
    const queue = startedQueue({ concurrency: 2 });
    const job = vi.fn(() => new Promise(() => {}));
    for (const key of ['a', 'b', 'c']) queue.add(key, job);
    await pass();
    expect(job).toHaveBeenCalledTimes(2);
  });

  /** The order in which jobs run, when they all wait for one slot. */
  async function orderOf(...jobs) {
    const queue = startedQueue({ concurrency: 1 });
    const order = [];
    for (const [key, lane] of jobs) queue.add(key, () => void order.push(key), lane);
    await pass(100);
    return order;
  }
  const resync = { isResync: true };

  test('takes turns between namespaces', async () => {
    const jobs = ['a1', 'a2', 'a3', 'b1', 'b2', 'c1'].map((key) => [key, { fairnessKey: key[0] }]);
    expect(await orderOf(...jobs)).toEqual(['a1', 'b1', 'c1', 'a2', 'b2', 'a3']);
  });

  test('runs changes before a resync, also of a key that waits for both', async () => {
    const jobs = [['a', resync], ['b', resync], ['c'], ['b'], ['c', resync]];
    expect(await orderOf(...jobs)).toEqual(['c', 'b', 'a']);
  });

  test('keeps slots free for changes while a resync hangs', async () => {
    const queue = startedQueue({ concurrency: 2 });
    for (const key of ['a', 'b', 'c']) queue.add(key, () => new Promise(() => {}), resync);
    await pass();
    const change = vi.fn();
    queue.add('d', change);
    await pass();
    expect(change).toHaveBeenCalled();
  });

  test('retries a failed job after a pause, until it succeeds', async () => {
    const job = vi.fn().mockRejectedValueOnce(new Error('down'));
    startedQueue({ retryMs: 1000 }).add('a', job);
    await pass(999);
    expect(job).toHaveBeenCalledTimes(1);
    await pass(10_000);
    expect(job).toHaveBeenCalledTimes(2);
  });

  test('keeps the shortest of several delays for a key', async () => {
    const queue = startedQueue();
    const job = vi.fn();
    for (const delay of [1000, 50, 500]) queue.addAfter('a', delay, job);
    await pass(50);
    expect(job).toHaveBeenCalledTimes(1);
    await pass(2000);
    expect(job).toHaveBeenCalledTimes(1);
  });
});

describe('the signaller', () => {
  const subject = { kind: 'Distribution', namespace: 'team', name: 'web' };
  function newSignaller() {
    const runs = { wake: vi.fn(), wakeIfRunning: vi.fn(), hasOpenRun: async () => false };
    return { runs, signaller: new Signaller(startedQueue(), runs) };
  }

  test('sends the members that changed together in one signal', async () => {
    const { runs, signaller } = newSignaller();
    for (const member of ['east', 'west', 'east']) signaller.wakeForMember(subject, member);
    await pass();
    expect(runs.wake.mock.calls).toEqual([[subject, ['east', 'west']]]);
  });

  test("sends a signal ahead of another namespace's flood", async () => {
    const { runs, signaller } = newSignaller();
    for (const name of 'abcdefghijklmnop') signaller.wake({ ...subject, namespace: 'busy', name });
    signaller.wake(subject);
    await pass();
    expect(runs.wake.mock.calls[1]).toEqual([subject]);
  });

  test('loses no member when Temporal is down, and counts the run as starting meanwhile', async () => {
    const { runs, signaller } = newSignaller();
    runs.wake.mockRejectedValueOnce(new Error('down'));
    signaller.wakeForMember(subject, 'east');
    await pass();
    expect(await signaller.isRunningOrStarting(subject)).toBe(true);
    signaller.wakeForMember(subject, 'west');
    await pass(5000);
    expect(runs.wake.mock.calls.slice(1)).toEqual([[subject, ['east', 'west']]]);
    expect(await signaller.isRunningOrStarting(subject)).toBe(false);
  });

  test('stops retrying for an object that is gone', async () => {
    const { runs, signaller } = newSignaller();
    runs.wake.mockRejectedValue(new Error('down'));
    signaller.wake(subject);
    await pass();
    await signaller.dismiss(subject);
    await pass(5000);
    expect(runs.wake).toHaveBeenCalledTimes(1);
    expect(runs.wakeIfRunning).toHaveBeenCalledWith(subject);
  });
});
