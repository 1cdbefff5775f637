import type { MemberDependencies } from '../members/dependencies.ts';
import { harvesterClusterActivities } from './clusters.ts';
import { harvesterMachineActivities } from './machines.ts';

export function createClusterApiActivities(dependencies: MemberDependencies) {
  const all = {
    ...harvesterClusterActivities(dependencies),
    ...harvesterMachineActivities(dependencies),
  };
  return { local: all, clouds: all };
}

export type ClusterApiActivities = ReturnType<typeof createClusterApiActivities>;
