export { clusterClaim } from './cluster-claim.ts';
export { cluster } from './cluster.ts';
export { distribution } from './distribution.ts';
export { createMachine, removeMachine } from './machine.ts';
export { provisionedCluster } from './provisioned-cluster.ts';
