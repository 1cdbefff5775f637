import { createClusterApiActivities } from './cluster-api/index.ts';
import { createClusterActivities } from './clusters/index.ts';
import { createDeliveryActivities } from './delivery/index.ts';
import type { AllDependencies } from './dependencies.ts';
import { lifecycles } from './lifecycle-registry.ts';
import { connectToMember } from './members/connect.ts';
import { createMemberActivities } from './members/index.ts';
import { createPeeringActivities } from './peering/index.ts';
import { wrapActivities } from './runtime/boundary.ts';
import { lifecycleActivities } from './runtime/lifecycle.ts';

/** Every activity, by where it runs: inside the workflow task, or on the task queue for members or for clouds. */
export function createActivities(dependencies: AllDependencies) {
  const lifecycle = lifecycleActivities({
    ...dependencies,
    lifecycles,
    connectToHost: async (cluster, signal) =>
      (await connectToMember(dependencies, cluster, signal))?.member,
  });
  const members = createMemberActivities(dependencies);
  const delivery = createDeliveryActivities(dependencies);
  const peering = createPeeringActivities(dependencies);
  const clusters = createClusterActivities(dependencies);
  const clusterApi = createClusterApiActivities(dependencies);
  return {
    local: wrapActivities({
      ...lifecycle,
      ...members.local,
      ...delivery.local,
      ...peering.local,
      ...clusters.local,
      ...clusterApi.local,
    }),
    members: wrapActivities({ ...delivery.members, ...peering.members }),
    clouds: wrapActivities({ ...peering.clouds, ...clusters.clouds, ...clusterApi.clouds }),
  };
}
