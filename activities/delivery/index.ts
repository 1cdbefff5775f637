import type { DeliveryDependencies } from './dependencies.ts';
import { placementActivities } from './placement.ts';
import { rolloutActivities } from './rollouts.ts';
import { deliveryActivities } from './sync/sync-members.ts';

export function createDeliveryActivities(dependencies: DeliveryDependencies) {
  const all = {
    ...deliveryActivities(dependencies),
    ...placementActivities(dependencies),
    ...rolloutActivities(dependencies),
  };
  return { local: all, members: all };
}

export type DeliveryActivities = ReturnType<typeof createDeliveryActivities>;
