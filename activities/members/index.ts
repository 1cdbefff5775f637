import { clusterActivities } from './clusters.ts';
import type { MemberDependencies } from './dependencies.ts';
import { hubInfrastructureActivities } from './infrastructure.ts';

export function createMemberActivities(dependencies: MemberDependencies) {
  const all = {
    ...clusterActivities(dependencies),
    ...hubInfrastructureActivities(dependencies),
  };
  return { local: all };
}

export type MemberActivities = ReturnType<typeof createMemberActivities>;
