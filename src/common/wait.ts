import { setTimeout as sleep } from 'node:timers/promises';

export interface PollOptions {
  timeoutMs: number;
  /** The longest pause between checks; the first ones come sooner. */
  intervalMs?: number;
  signal?: AbortSignal;
}

export interface WaitOptions extends PollOptions {
  /** The error to give up with. */
  onTimeout: () => Error;
}

type Check<T> = () => Promise<T | undefined | false> | T | undefined | false;

/** Calls `check` until it gives something truthy, and returns that. Undefined once time is up. */
export async function pollFor<T>(
  check: Check<T>,
  { timeoutMs, intervalMs = 250, signal }: PollOptions,
): Promise<T | undefined> {
  const deadline = Date.now() + timeoutMs;
  for (let pauseMs = 50; ; pauseMs *= 1.3) {
    const result = await check();
    if (result) return result;
    if (Date.now() >= deadline) return undefined;
    await sleep(Math.min(pauseMs, intervalMs), undefined, { signal });
  }
}

/** Like `pollFor`, but throws once time is up. */
export async function waitFor<T>(check: Check<T>, options: WaitOptions): Promise<T> {
  const result = await pollFor(check, options);
  if (!result) throw options.onTimeout();
  return result;
}
