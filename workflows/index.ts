import { createClusterWorkflow } from './members/cluster.ts';
import { prepareForPeering } from './peering/cluster.ts';

export const cluster = createClusterWorkflow(prepareForPeering);

export { accountCheck } from './clusters/account-check.ts';
export { application } from './delivery/application.ts';
export { backUpCluster, reportBackups } from './clusters/backup.ts';
export { checkSource } from './delivery/source.ts';
export { clusterClaim } from './clusters/cluster-claim.ts';
export { clusterUpdateClaim } from './clusters/cluster-update-claim.ts';
export { distribution } from './delivery/distribution.ts';
export { fleetUpgrade } from './clusters/fleet-upgrade.ts';
export { harvesterCluster } from './cluster-api/harvester-cluster.ts';
export { harvesterMachine } from './cluster-api/harvester-machine.ts';
export { identity } from './peering/identity.ts';
export { infrastructure } from './members/infrastructure.ts';
export { addMachine, createMachine, removeMachine, retireMachine } from './clusters/machine.ts';
export { peering } from './peering/peering.ts';
export { provisionedCluster } from './clusters/provisioned-cluster.ts';
export { renew } from './peering/renew.ts';
export { resourceSlice } from './peering/resource-slice.ts';
export { rotateCredentials, sendKubeconfig } from './clusters/access.ts';
export { tenant } from './peering/tenant.ts';
