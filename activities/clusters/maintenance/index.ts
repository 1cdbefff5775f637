import type { ClusterDependencies } from '../dependencies.ts';
import { checkActivities } from './checks.ts';
import { coreAddonActivities } from './core-addons.ts';
import { joiningActivities } from './joining.ts';
import { planningActivities } from './planning.ts';
import { restoredActivities } from './restored.ts';
import { retiringActivities } from './retiring.ts';
import { situationActivities } from './situation.ts';
import { snapshotActivities } from './snapshot.ts';

/** The steps that scale, upgrade and repair a built cluster. */
export const maintenanceActivities = (dependencies: ClusterDependencies) => ({
  ...situationActivities(dependencies),
  ...restoredActivities(dependencies),
  ...planningActivities(dependencies),
  ...checkActivities(dependencies),
  ...snapshotActivities(dependencies),
  ...joiningActivities(dependencies),
  ...retiringActivities(dependencies),
  ...coreAddonActivities(dependencies),
});
