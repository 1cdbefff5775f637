import type { ClusterDependencies } from '../dependencies.ts';
import { foundingActivities } from './founding.ts';
import { requestActivities } from './requests.ts';
import { restoredClusterActivities } from './workers.ts';

/** The slow steps that restore a cluster from a snapshot of its etcd. */
export const recoveryActivities = (dependencies: ClusterDependencies) => ({
  ...requestActivities(dependencies),
  ...foundingActivities(dependencies),
  ...restoredClusterActivities(dependencies),
});
