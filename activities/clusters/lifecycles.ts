// The lifecycles of src/clusters depend on the platforms' rules, which src cannot import.
import { createClusterClaimLifecycle } from '../../src/clusters/claims/lifecycle.ts';
import { createFleetUpgradeLifecycle } from '../../src/clusters/fleet-upgrades/lifecycle.ts';
import { createProvisionedClusterLifecycle } from '../../src/clusters/provisioned/lifecycle.ts';
import { createUpdateClaimLifecycle } from '../../src/clusters/update-claims/lifecycle.ts';
import { platforms } from '../providers/index.ts';

export const clusterClaimLifecycle = createClusterClaimLifecycle(platforms);
export const updateClaimLifecycle = createUpdateClaimLifecycle(platforms);
export const provisionedClusterLifecycle = createProvisionedClusterLifecycle(platforms);
export const fleetUpgradeLifecycle = createFleetUpgradeLifecycle(platforms);
