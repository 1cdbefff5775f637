// A process that is stuck while it stops must not go on answering its liveness probe.
import type { Logger } from '../../common/log.ts';

/** Exits the process `ms` after the signal has aborted, if it is still alive. Returns the function that calls this off. */
export function exitAfter(signal: AbortSignal, ms: number, log: Logger): () => void {
  let timer: NodeJS.Timeout | undefined;
  const startTimer = (): void => {
    timer = setTimeout(() => {
      log.error(`the work has not stopped within ${ms / 1000} seconds; exiting`);
      process.exit(1);
    }, ms).unref();
  };
  if (signal.aborted) startTimer();
  else signal.addEventListener('abort', startTimer);
  return () => {
    signal.removeEventListener('abort', startTimer);
    clearTimeout(timer);
  };
}
