import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../src/common/failures.ts';
import type { Logger } from '../src/common/log.ts';
import type { KubeClient } from '../src/kube/client.ts';
import type { TemporalSettings } from '../temporal/settings.ts';

/** What every long-running loop is given. */
export interface ProcessContext {
  hub: KubeClient;
  temporal: TemporalSettings;
  /** The current build, which is this process's. */
  build: string;
  log: Logger;
  /** Asks the loop to stop. */
  signal: AbortSignal;
  /** Takes the loop's answer to whether it can do its work right now. A later answer replaces it. */
  onStarted?: (isReady: () => boolean) => void;
}

const RETRY_MS = 1000;

/** Waits for a server that is not up yet, so that processes can start in any order. */
export async function whenAvailable<T>(
  what: string,
  attempt: () => Promise<T>,
  { log, signal }: ProcessContext,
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
