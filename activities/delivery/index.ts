import type { DeliveryDependencies } from './dependencies.ts';
import { placementActivities } from './placement.ts';
import { protectionActivities } from './protection.ts';
import { rolloutActivities } from './rollouts.ts';
import { sourceCheckActivities } from './sources/source-check.ts';
import { sourceActivities } from './sources/source-steps.ts';
import { syncActivities } from './sync/sync-members.ts';

/** The activities of Distributions and Applications, grouped by the proxy that calls them. */
export function createDeliveryActivities(dependencies: DeliveryDependencies) {
  const { tryAllMembers, tryManyMembers, retryMember } = syncActivities(dependencies);
  const { place, measureAndPlace, finishMove } = placementActivities(dependencies);
  const { planSource, ...sourceSteps } = sourceActivities(dependencies);
  return {
    local: {
      planSource,
      tryAllMembers,
      place,
      finishMove,
      ...rolloutActivities(dependencies),
      ...protectionActivities(dependencies),
    },
    members: {
      tryManyMembers,
      retryMember,
      measureAndPlace,
      ...sourceSteps,
      ...sourceCheckActivities(dependencies),
    },
  };
}

export type DeliveryActivities = ReturnType<typeof createDeliveryActivities>;
