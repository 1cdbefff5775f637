import { atBoundary } from './boundary.ts';
import { harvesterClusterActivities } from './cluster-api/clusters.ts';
import { harvesterMachineActivities } from './cluster-api/machines.ts';
import type { Dependencies } from './dependencies.ts';
import { claimActivities } from './hub/claims.ts';
import { clusterActivities } from './hub/clusters.ts';
import { fleetUpgradeActivities } from './hub/fleet-upgrades.ts';
import { hubInfrastructureActivities } from './hub/infrastructure.ts';
import { lifecycleActivities } from './hub/lifecycle.ts';
import { rolloutActivities } from './hub/rollouts.ts';
import { updateClaimActivities } from './hub/update-claims.ts';
import { maintenanceActivities } from './maintenance/index.ts';
import { deliveryActivities } from './members/delivery.ts';
import { placementActivities } from './members/placement.ts';
import { peeringActivities } from './peering/index.ts';
import { accountCheckActivities } from './provisioning/account-check.ts';
import { handoverActivities } from './provisioning/handover.ts';
import { infrastructureActivities } from './provisioning/infrastructure.ts';
import { machineActivities } from './provisioning/machines.ts';

export const createActivities = (dependencies: Dependencies) =>
  atBoundary({
    ...lifecycleActivities(dependencies),
    ...clusterActivities(dependencies),
    ...deliveryActivities(dependencies),
    ...placementActivities(dependencies),
    ...rolloutActivities(dependencies),
    ...claimActivities(dependencies),
    ...infrastructureActivities(dependencies),
    ...machineActivities(dependencies),
    ...handoverActivities(dependencies),
    ...accountCheckActivities(dependencies),
    ...maintenanceActivities(dependencies),
    ...updateClaimActivities(dependencies),
    ...fleetUpgradeActivities(dependencies),
    ...harvesterClusterActivities(dependencies),
    ...harvesterMachineActivities(dependencies),
    ...hubInfrastructureActivities(dependencies),
    ...peeringActivities(dependencies),
  });

export type Activities = ReturnType<typeof createActivities>;
