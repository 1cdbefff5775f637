export { application } from './application.ts';
export { clusterClaim } from './cluster-claim.ts';
export { cluster } from './cluster.ts';
export { distribution } from './distribution.ts';
export { harvesterCluster } from './harvester-cluster.ts';
export { harvesterMachine } from './harvester-machine.ts';
export { infrastructure } from './infrastructure.ts';
export { createMachine, removeMachine } from './machine.ts';
export { provisionedCluster } from './provisioned-cluster.ts';
