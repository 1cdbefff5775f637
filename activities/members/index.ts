import { registrationActivities } from './clusters.ts';
import type { MemberDependencies } from './dependencies.ts';
import { hubInfrastructureActivities } from './infrastructure.ts';

export const createMemberActivities = (dependencies: MemberDependencies) => ({
  local: {
    ...registrationActivities(dependencies),
    ...hubInfrastructureActivities(dependencies),
  },
});

export type MemberActivities = ReturnType<typeof createMemberActivities>;
