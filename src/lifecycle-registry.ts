import { MEMBER_KINDS, type LifecycleKind } from '../temporal/contract.ts';
import { harvesterClusterLifecycle } from './cluster-api/harvester-cluster.ts';
import { harvesterMachineLifecycle } from './cluster-api/harvester-machine.ts';
import { clusterClaimLifecycle } from './clusters/claims/lifecycle.ts';
import { fleetUpgradeLifecycle } from './clusters/fleet-upgrades/lifecycle.ts';
import { provisionedClusterLifecycle } from './clusters/provisioned/lifecycle.ts';
import { updateClaimLifecycle } from './clusters/update-claims/lifecycle.ts';
import { applicationLifecycle } from './delivery/lifecycles/application/lifecycle.ts';
import { distributionLifecycle } from './delivery/lifecycles/distribution/lifecycle.ts';
import { clusterLifecycle } from './members/cluster/lifecycle.ts';
import { infrastructureLifecycle } from './members/infrastructure/lifecycle.ts';
import { findNonceDrift } from './peering/lifecycles/cluster.ts';
import { identityLifecycle } from './peering/lifecycles/identity.ts';
import { peeringLifecycle } from './peering/lifecycles/peering.ts';
import { renewLifecycle } from './peering/lifecycles/renew.ts';
import { sliceLifecycle } from './peering/lifecycles/resource-slice.ts';
import { tenantLifecycle } from './peering/lifecycles/tenant.ts';
import type { Lifecycle } from './runtime/lifecycle.ts';

const byKind = {
  Cluster: { ...clusterLifecycle, findDrift: findNonceDrift },
  Distribution: distributionLifecycle,
  Application: applicationLifecycle,
  ClusterClaim: clusterClaimLifecycle,
  ClusterUpdateClaim: updateClaimLifecycle,
  ProvisionedCluster: provisionedClusterLifecycle,
  FleetUpgrade: fleetUpgradeLifecycle,
  HarvesterCluster: harvesterClusterLifecycle,
  HarvesterMachine: harvesterMachineLifecycle,
  Infrastructure: infrastructureLifecycle,
  Peering: peeringLifecycle,
  Tenant: tenantLifecycle,
  Identity: identityLifecycle,
  ResourceSlice: sliceLifecycle,
  Renew: renewLifecycle,
};

export const lifecycles: Record<LifecycleKind, Lifecycle> = byKind;

export const memberKinds = MEMBER_KINDS.map((kind) => lifecycles[kind].kind);

export const kindsWithLifecycle = Object.values(lifecycles).map(({ kind }) => kind);

export type InputsOf<Kind extends LifecycleKind> = NonNullable<
  Awaited<ReturnType<(typeof byKind)[Kind]['readInputs']>>
>;
export type DetailsOf<Kind extends LifecycleKind> = NonNullable<
  Parameters<(typeof byKind)[Kind]['toStatus']>[1]['details']
>;
