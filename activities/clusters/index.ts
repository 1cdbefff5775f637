import { accountCheckActivities } from './account-check.ts';
import { claimActivities, claimCloudActivities } from './claims/claims.ts';
import { updateClaimActivities } from './claims/update-claims.ts';
import type { ClusterDependencies } from './dependencies.ts';
import { fleetUpgradeActivities } from './fleet-upgrades.ts';
import { maintenanceActivities } from './maintenance/index.ts';
import { handoverActivities } from './provisioning/handover.ts';
import { infrastructureActivities } from './provisioning/infrastructure.ts';
import { machineActivities } from './provisioning/machines.ts';

export function createClusterActivities(dependencies: ClusterDependencies) {
  const all = {
    ...claimActivities(dependencies),
    ...claimCloudActivities(dependencies),
    ...updateClaimActivities(dependencies),
    ...accountCheckActivities(dependencies),
    ...infrastructureActivities(dependencies),
    ...machineActivities(dependencies),
    ...handoverActivities(dependencies),
    ...maintenanceActivities(dependencies),
    ...fleetUpgradeActivities(dependencies),
  };
  return { local: all, clouds: all };
}

export type ClusterActivities = ReturnType<typeof createClusterActivities>;
