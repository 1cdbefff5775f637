import { isDeepStrictEqual } from 'node:util';
import { messageOf } from '../src/common/failures.ts';
import type { TemporalSettings } from '../temporal/settings.ts';
import type { ProcessContext } from './process-context.ts';

const READ_INTERVAL_MS = 2000;

/**
 * Runs `work` until the signal aborts, and starts it again whenever `read` gives other settings, because
 * the SDK cannot change the certificate of an open connection. Fails if the first `read` does.
 */
export async function withLatestCredentials(
  read: () => TemporalSettings,
  { log, signal }: Pick<ProcessContext, 'log' | 'signal'>,
  work: (settings: TemporalSettings, signal: AbortSignal) => Promise<void>,
): Promise<void> {
  let settings = read();
  let outdated = new AbortController();
  let lastError: string | undefined;

  function readAgain(): void {
    try {
      const latest = read();
      lastError = undefined;
      if (isDeepStrictEqual(latest, settings)) return;
      log.info("Temporal's credentials have changed; connecting again");
      settings = latest;
      outdated.abort();
    } catch (cause) {
      const error = messageOf(cause);
      if (error !== lastError) {
        log.warn({ error }, "could not read Temporal's credentials; keeping the earlier ones");
      }
      lastError = error;
    }
  }

  const timer = setInterval(readAgain, READ_INTERVAL_MS);
  try {
    while (!signal.aborted) {
      outdated = new AbortController();
      await work(settings, AbortSignal.any([signal, outdated.signal]));
    }
  } finally {
    clearInterval(timer);
  }
}
