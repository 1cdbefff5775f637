import { CancellationScope, sleep } from '@temporalio/workflow';
import { quickly } from '../../workflows/steps.ts';

/** Cancels a first try that is under way, as a changed input does, and then makes the next one. */
export async function cancelling() {
  const scope = new CancellationScope();
  const first = scope.run(() => quickly('First').syncMembers('first'));
  await sleep(1);
  scope.cancel();
  await first.catch(() => undefined);
  await quickly('Second').syncMembers('second');
}
