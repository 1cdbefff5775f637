import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../src/common/failures.ts';
import type { ProcessContext } from './process-context.ts';

const RETRY_MS = 1000;

/** Waits for a server that is not up yet, so that processes can start in any order. */
export async function whenAvailable<T>(
  what: string,
  attempt: () => Promise<T>,
  { log, signal }: Pick<ProcessContext, 'log' | 'signal'>,
): Promise<T> {
  for (let tries = 0; ; tries++) {
    try {
      return await attempt();
    } catch (error) {
      if (tries % 10 === 0) log.warn({ error: messageOf(error) }, `waiting for ${what}`);
      await sleep(RETRY_MS, undefined, { signal });
    }
  }
}
