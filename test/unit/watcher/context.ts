import { onTestFinished, vi } from 'vitest';
import { createLogger } from '../../../src/common/log.ts';

/** What the watcher's parts are given. It stops them when the test ends. */
export function processContext(hub) {
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  return { hub, log: createLogger('silent'), signal: stop.signal };
}

export const eventually = (check) => vi.waitFor(check, { timeout: 30_000, interval: 2 });
