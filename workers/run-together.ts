import { addAbortListener } from 'node:events';
import type { Worker } from '@temporalio/worker';
import type { ProcessContext } from './process-context.ts';

const FAILURE_CHECK_MS = 1000;

/** Runs the SDK's workers until the signal aborts or one of them fails, and returns when all have stopped. */
export async function runTogether(
  workers: Worker[],
  { signal, onFailed }: Pick<ProcessContext, 'signal' | 'onFailed'>,
): Promise<void> {
  const { promise: stopped, resolve: stop } = Promise.withResolvers<void>();
  using _ = addAbortListener(signal, () => stop());
  // A worker that has failed may never finish stopping, so only its state tells.
  const check = setInterval(() => {
    if (!workers.some((worker) => worker.getState() === 'FAILED')) return;
    onFailed?.(
      new Error(
        'a worker has failed, as it does when Temporal refuses it for minutes; see the log',
      ),
    );
  }, FAILURE_CHECK_MS);
  const runs = workers.map((worker) => worker.runUntil(stopped).finally(stop));
  await Promise.allSettled(runs);
  clearInterval(check);
  await Promise.all(runs);
}
