import { expect, onTestFinished, test, vi } from 'vitest';
import { ConnectionBudget, RequestSlots } from '../../../src/kube/request-slots.ts';
import { times } from '../../support/heavy-input.ts';

const budgetOf = (burst) => new ConnectionBudget({ burst, everyMs: 3_600_000 });

/** Sends `count` requests at once, and returns the most that were in flight together. */
async function mostInFlight(slots, count) {
  const seen = { now: 0, most: 0 };
  const request = async () => {
    seen.most = Math.max(seen.most, ++seen.now);
    await new Promise(setImmediate);
    seen.now--;
  };
  await Promise.all(times(count, () => slots.run(request)));
  return seen.most;
}

test('servers share one budget, and each has a connection however little is left', async () => {
  const budget = budgetOf(10.5);
  const [first, second, third] = times(3, () => new RequestSlots(budget));
  expect(await mostInFlight(first, 8)).toBe(8);
  expect(await mostInFlight(second, 8)).toBe(4);
  expect(await mostInFlight(third, 8)).toBe(1);
  expect(await mostInFlight(first, 8)).toBe(8);
});

test('a server with much to do earns more connections', async () => {
  expect(await mostInFlight(new RequestSlots(budgetOf(0)), 201)).toBe(5);
});

test('a request that is stuck does not hold up the next', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => vi.useRealTimers());
  const slots = new RequestSlots(budgetOf(0));
  void slots.run(() => new Promise(() => {}));
  const next = slots.run(async () => 'answered');
  await vi.advanceTimersByTimeAsync(4000);
  expect(await next).toBe('answered');
});

test('no request uses up its deadline waiting behind others that are merely slow', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => vi.useRealTimers());
  const slots = new RequestSlots(budgetOf(0));
  const slow = vi.fn(() => new Promise((answer) => setTimeout(answer, 1000)));
  for (let count = 0; count < 40; count++) void slots.run(slow);
  await vi.advanceTimersByTimeAsync(4000);
  expect(slow).toHaveBeenCalledTimes(40);
});
