// Nothing watches a workload's Pods, and their problem often shows only after the workload's own status
// has stopped changing. So an unhealthy cluster is looked at again, each time after twice as long.
import type { SyncResult } from '../sync/sync-result.ts';
import { isInconclusive } from '../health/health.ts';

const FIRST_LOOK_MS = 2000;

/** When to look at the cluster again, in milliseconds since the epoch. Infinity if that would tell nothing. */
export function nextLookAt(result: SyncResult | undefined, now: number): number {
  const { health, unhealthySince } = result?.copy ?? {};
  const isStarting = result?.outcome === 'Unhealthy' && health === 'Progressing';
  if (!isStarting || !unhealthySince || isInconclusive(result)) return Infinity;
  const since = Date.parse(unhealthySince);
  let wait = FIRST_LOOK_MS;
  while (since + wait <= now) wait *= 2;
  return since + wait;
}
