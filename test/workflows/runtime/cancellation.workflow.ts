import { CancellationScope, sleep } from '@temporalio/workflow';
import { localProxy } from '../../../workflows/runtime/activity-proxies.ts';

/** Cancels a first try that is under way, as a changed input does, and then makes the next one. */
export async function cancelling() {
  const scope = new CancellationScope();
  const first = scope.run(() => localProxy('First').tryAllMembers('first'));
  await sleep(1);
  scope.cancel();
  await first.catch(() => undefined);
  await localProxy('Second').tryAllMembers('second');
}
