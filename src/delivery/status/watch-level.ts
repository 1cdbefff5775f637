import { isApplication, type Deliverable } from '../content/content.ts';
import { runningIn } from '../placement/moves.ts';
import { rolloutInForceOf } from '../rollouts/gates.ts';
import type { WatchLevel } from '../health/fingerprint.ts';

/** Which changes of its copies must wake this owner. At every level but `fields`, their health counts. */
export function watchLevelOf(owner: Deliverable): WatchLevel {
  // The monitor evaluates no expression, and one may read any field of a status.
  if (owner.spec.healthChecks?.length) return 'status';
  if (!isApplication(owner)) return rolloutInForceOf(owner) ? 'health' : 'fields';
  return runningIn(owner.status?.placement).size > 1 ? 'counters' : 'status';
}

/** How much of an Application's workload's status goes into its own: all of it, or only what can be added up. */
export function workloadDetailOf(owner: Deliverable): 'status' | 'counters' | undefined {
  if (!isApplication(owner)) return undefined;
  return runningIn(owner.status?.placement).size > 1 ? 'counters' : 'status';
}
