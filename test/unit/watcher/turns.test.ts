import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { sideBySide } from '../../../activities/delivery/sync/side-by-side.ts';
import { WorkQueue } from '../../../workers/signals/work-queue.ts';
import { times } from '../../support/heavy-input.ts';
import { processContext } from './context.ts';

/** How many steps ran in each turn of the event loop, until `total` have. */
async function stepsByTurn(total, start) {
  const counts = [0];
  let done = 0;
  start(async () => {
    counts[counts.length - 1]++;
    done++;
  });
  const isDone = () => done === total;
  while (!isDone()) {
    await nextTurn();
    counts.push(0);
  }
  return counts;
}

test('a long queue of jobs that never wait lets the event loop turn', async () => {
  const counts = await stepsByTurn(1000, (step) => {
    const queue = new WorkQueue(processContext());
    for (const key of times(1000, String)) queue.add(key, step);
    queue.start();
  });
  // The count and the queue may end a turn at different moments, so one count can span two quotas.
  expect(Math.max(...counts)).toBeLessThanOrEqual(2 * 20);
});

test('work side by side that never waits lets the event loop turn', async () => {
  const counts = await stepsByTurn(1000, (step) => void sideBySide(times(1000, Number), step));
  expect(Math.max(...counts)).toBeLessThanOrEqual(2 * 16);
});

test('after a failure side by side, the work under way ends before the caller hears of it, and no more starts', async () => {
  const ended = [];
  const work = async (item) => {
    if (item === 1) throw new Error('refused');
    await nextTurn();
    ended.push(item);
  };
  await expect(sideBySide([0, 1, 2, 3], work, 2)).rejects.toThrow('refused');
  expect(ended).toEqual([0]);
});
