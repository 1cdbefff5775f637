import { accountCheckActivities } from './account-check.ts';
import { addonActivities } from './addons/index.ts';
import { autoscalerRemovalActivities } from './autoscaling/removal.ts';
import { backupActivities, backupReportActivities } from './backups/steps.ts';
import { upgradeSnapshotActivities } from './backups/upgrade-snapshot.ts';
import { claimActivities, claimCloudActivities } from './claims/claims.ts';
import { updateClaimActivities } from './claims/update-claims.ts';
import type { ClusterDependencies } from './dependencies.ts';
import { fleetUpgradeActivities } from './fleet-upgrades.ts';
import { dueWorkActivities } from './maintenance/due-work.ts';
import { maintenanceActivities } from './maintenance/index.ts';
import { accessActivities } from './provisioning/access.ts';
import { admissionActivities } from './provisioning/admission.ts';
import { clusterWideActivities } from './provisioning/cluster-wide.ts';
import { handoverActivities } from './provisioning/handover.ts';
import { kubeconfigRequestActivities } from './provisioning/kubeconfig-requests.ts';
import { machineActivities } from './provisioning/machines.ts';
import { recoveryActivities } from './recovery/index.ts';
import { requestBookkeeping } from './recovery/requests.ts';

export function createClusterActivities(dependencies: ClusterDependencies) {
  return {
    local: {
      ...claimActivities(dependencies),
      ...updateClaimActivities(dependencies),
      ...fleetUpgradeActivities(dependencies),
      ...admissionActivities(dependencies),
      ...handoverActivities(dependencies),
      ...autoscalerRemovalActivities(dependencies),
      ...kubeconfigRequestActivities(dependencies),
      ...dueWorkActivities(dependencies),
      ...backupReportActivities(dependencies),
      ...requestBookkeeping(dependencies),
    },
    clouds: {
      ...claimCloudActivities(dependencies),
      ...accountCheckActivities(dependencies),
      ...clusterWideActivities(dependencies),
      ...addonActivities(dependencies),
      ...accessActivities(dependencies),
      ...machineActivities(dependencies),
      ...maintenanceActivities(dependencies),
      ...backupActivities(dependencies),
      ...upgradeSnapshotActivities(dependencies),
      ...recoveryActivities(dependencies),
    },
  };
}

export type ClusterActivities = ReturnType<typeof createClusterActivities>;
