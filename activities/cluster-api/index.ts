import type { Dependencies } from '../runtime/dependencies.ts';
import {
  harvesterClusterActivities,
  harvesterClusterLocalActivities,
} from './harvester-cluster.ts';
import { harvesterMachineActivities } from './harvester-machine.ts';

export const createClusterApiActivities = (dependencies: Dependencies) => ({
  local: harvesterClusterLocalActivities(dependencies),
  clouds: {
    ...harvesterClusterActivities(dependencies),
    ...harvesterMachineActivities(dependencies),
  },
});

export type ClusterApiActivities = ReturnType<typeof createClusterApiActivities>;
