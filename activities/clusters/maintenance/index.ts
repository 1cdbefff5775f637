import type { ClusterDependencies } from '../dependencies.ts';
import { backupCheckActivities } from './backup-check.ts';
import { checkActivities } from './checks.ts';
import { coreAddonActivities } from './core-addons.ts';
import { joiningActivities } from './joining.ts';
import { planningActivities } from './planning.ts';
import { retiringActivities } from './retiring.ts';

/** The slow steps that scale, upgrade and repair a built cluster. */
export const maintenanceActivities = (dependencies: ClusterDependencies) => ({
  ...backupCheckActivities(dependencies),
  ...planningActivities(dependencies),
  ...checkActivities(dependencies),
  ...joiningActivities(dependencies),
  ...retiringActivities(dependencies),
  ...coreAddonActivities(dependencies),
});
