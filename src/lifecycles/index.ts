import { MEMBER_KINDS, type LifecycleKind } from '../../temporal/contract.ts';
import { applicationLifecycle } from './application.ts';
import { clusterClaimLifecycle } from './cluster-claim.ts';
import { updateClaimLifecycle } from './cluster-update-claim.ts';
import { clusterLifecycle } from './cluster.ts';
import { distributionLifecycle } from './distribution.ts';
import { fleetUpgradeLifecycle } from './fleet-upgrade.ts';
import { harvesterClusterLifecycle } from './harvester-cluster.ts';
import { harvesterMachineLifecycle } from './harvester-machine.ts';
import { identityLifecycle } from './identity.ts';
import { infrastructureLifecycle } from './infrastructure.ts';
import type { Lifecycle } from './lifecycle.ts';
import { peeringLifecycle } from './peering.ts';
import { provisionedClusterLifecycle } from './provisioned-cluster.ts';
import { renewLifecycle } from './renew.ts';
import { sliceLifecycle } from './resource-slice.ts';
import { tenantLifecycle } from './tenant.ts';

const byKind = {
  Cluster: clusterLifecycle,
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

export type FactsOf<Kind extends LifecycleKind> = NonNullable<
  Awaited<ReturnType<(typeof byKind)[Kind]['gather']>>
>;
export type DetailsOf<Kind extends LifecycleKind> = NonNullable<
  Parameters<(typeof byKind)[Kind]['toStatus']>[1]['details']
>;
