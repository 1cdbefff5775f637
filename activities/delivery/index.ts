import type { DeliveryDependencies } from './dependencies.ts';
import { placementActivities } from './placement.ts';
import { protectionActivities } from './protection.ts';
import { rolloutActivities } from './rollouts.ts';
import { syncActivities } from './sync/sync-members.ts';

/** The activities of Distributions and Applications, grouped by the proxy that calls them. */
export function createDeliveryActivities(dependencies: DeliveryDependencies) {
  const { tryAllMembers, tryManyMembers, retryMember } = syncActivities(dependencies);
  const { place, measureAndPlace, finishMove } = placementActivities(dependencies);
  return {
    local: {
      tryAllMembers,
      place,
      finishMove,
      ...rolloutActivities(dependencies),
      ...protectionActivities(dependencies),
    },
    members: { tryManyMembers, retryMember, measureAndPlace },
  };
}

export type DeliveryActivities = ReturnType<typeof createDeliveryActivities>;
