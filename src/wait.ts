import { setTimeout as sleep } from 'node:timers/promises';

export interface WaitOptions {
  timeoutMs: number;
  /** The longest pause between checks; the first ones come sooner. */
  intervalMs?: number;
  signal?: AbortSignal;
  /** The error to give up with. */
  onTimeout: () => Error;
}

/** Calls `check` until it gives something truthy, and returns that. */
export async function waitFor<T>(
  check: () => Promise<T | undefined | false> | T | undefined | false,
  { timeoutMs, intervalMs = 250, signal, onTimeout }: WaitOptions,
): Promise<T> {
  const deadline = Date.now() + timeoutMs;
  for (let pauseMs = 50; ; pauseMs *= 1.3) {
    const result = await check();
    if (result) return result;
    if (Date.now() >= deadline) throw onTimeout();
    await sleep(Math.min(pauseMs, intervalMs), undefined, { signal });
  }
}
