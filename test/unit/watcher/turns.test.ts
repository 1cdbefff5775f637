import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { startInTurns } from '../../../src/common/turns.ts';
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

test('work that is started in turns lets the event loop turn', async () => {
  const counts = await stepsByTurn(100, (step) => void startInTurns(times(100, Number), step));
  expect(Math.max(...counts)).toBeLessThanOrEqual(2);
});

test('a failure among work that is started in turns waits for the caller, and stops no other work', async () => {
  const started = await startInTurns([0, 1, 2], async (item) => {
    if (item === 0) throw new Error('refused');
  });
  const outcomes = await Promise.allSettled(started);
  expect(outcomes.map(({ status }) => status)).toEqual(['rejected', 'fulfilled', 'fulfilled']);
});
