import { CancellationScope, isCancellation } from '@temporalio/workflow';

/** Runs tasks side by side. If one fails the rest are cancelled, and have stopped before it throws. */
export function runTogether(tasks: (() => Promise<void>)[]): Promise<void> {
  const scope = new CancellationScope();
  return scope.run(async () => {
    const running = tasks.map((task) => task());
    try {
      await Promise.all(running);
    } catch (error) {
      scope.cancel();
      await Promise.allSettled(running);
      throw error;
    }
  });
}

/** Runs `work`, but cancels it at `deadline` (milliseconds since the epoch) and then returns undefined. */
export async function runUntil<T>(
  deadline: number,
  work: () => Promise<T>,
): Promise<T | undefined> {
  if (deadline <= Date.now()) return undefined;
  try {
    return await CancellationScope.withTimeout(deadline - Date.now(), work);
  } catch (error) {
    if (!isCancellation(error) || CancellationScope.current().consideredCancelled) throw error;
    return undefined;
  }
}
