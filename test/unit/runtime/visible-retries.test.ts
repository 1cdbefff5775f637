import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { VisibleRetries } from '../../../workflows/runtime/visible-retries.ts';

const MINUTE_MS = 60_000;
let retries;

beforeEach(() => {
  vi.setSystemTime(0);
  retries = new VisibleRetries();
});
afterEach(() => vi.useRealTimers());

/** Runs a pass that fails after `workMs`, and waits until the next one is due. */
function failPass(workMs = 0) {
  retries.beforePass();
  vi.setSystemTime(Date.now() + workMs);
  const report = retries.afterFailure(new Error('forbidden'), false);
  vi.setSystemTime(report.wakeAt ?? Date.now());
  return report.reason;
}

test('passes that fail at once are retried less and less often, and stall after ten minutes', () => {
  const reasons = Array.from({ length: 15 }, () => failPass());
  expect(reasons).toEqual([...Array(14).fill('Retrying'), 'RetriesExhausted']);
  expect(Math.floor(Date.now() / MINUTE_MS)).toBe(10);
});

test('the time that a pass has worked does not count toward the ten minutes', () => {
  const reasons = [failPass(), failPass(30 * MINUTE_MS), failPass()];
  expect(reasons).toEqual(Array(3).fill('Retrying'));
});
