import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { SourceCheckTimers } from '../../../workers/watcher/source-check-timers.ts';

const KEY = { namespace: 'team', name: 'web' };
const every = (intervalSeconds) => ({
  metadata: KEY,
  spec: { deploy: true, source: { git: {}, intervalSeconds } },
  status: { source: {} },
});

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function watcher() {
  const starts = [];
  const queue = { add: (_key, job) => job() };
  return { starts, timers: new SourceCheckTimers(queue, async () => void starts.push(Date.now())) };
}

test('checks follow the interval, however often status changes, and end with the Distribution', () => {
  const { starts, timers } = watcher();
  for (let second = 0; second < 180; second++) {
    timers.onChange(KEY, every(60));
    vi.advanceTimersByTime(1000);
  }
  expect(starts).toHaveLength(3);
  timers.onChange(KEY, every(10));
  vi.advanceTimersByTime(60_000);
  expect(starts).toHaveLength(9);
  timers.onChange(KEY, undefined);
  expect(vi.getTimerCount()).toBe(0);
});

test('watchers that started at different times check at the same moments', () => {
  const [early, late] = [watcher(), watcher()];
  early.timers.onChange(KEY, every(60));
  vi.advanceTimersByTime(12_345);
  late.timers.onChange(KEY, every(60));
  vi.advanceTimersByTime(120_000);
  expect(late.starts).toEqual(early.starts.slice(-2));
});
