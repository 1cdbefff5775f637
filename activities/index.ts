import { atBoundary } from './boundary.ts';
import type { Dependencies } from './dependencies.ts';
import { clusterActivities } from './hub/clusters.ts';
import { lifecycleActivities } from './hub/lifecycle.ts';
import { deliveryActivities } from './members/delivery.ts';

export const createActivities = (dependencies: Dependencies) =>
  atBoundary({
    ...lifecycleActivities(dependencies),
    ...clusterActivities(dependencies),
    ...deliveryActivities(dependencies),
  });

export type Activities = ReturnType<typeof createActivities>;
