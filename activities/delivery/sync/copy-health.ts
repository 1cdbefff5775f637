// The health of all that one owner has delivered to one member.
import { isApplication, type Deliverable } from '../../../src/delivery/content/content.ts';
import { worstOf, type HealthCheck } from '../../../src/delivery/health/health.ts';
import { describeObject, type ObjectResult } from './results.ts';
import type { Release } from './sync-object.ts';

/** The worst health among the objects, which come in the order of delivery. */
export function fetchCopyHealth(
  { scope }: Release,
  objects: readonly ObjectResult[],
): Promise<HealthCheck> {
  // Of an Application only the workload counts: a trait's budget may ask for more pods than one cluster's share.
  const counted = isApplication(scope.object) ? objects.slice(0, 1) : objects;
  return Promise.resolve(
    worstOf(
      counted.map((each) => ({ ...each.check, why: `${describeObject(each)} ${each.check.why}` })),
    ),
  );
}

export const mayPruneNow = (_owner: Deliverable, _check: HealthCheck): boolean => true;
