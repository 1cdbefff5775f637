import { harvesterClusterLifecycle } from '../src/cluster-api/harvester-cluster/lifecycle.ts';
import { harvesterMachineLifecycle } from '../src/cluster-api/harvester-machine/lifecycle.ts';
import { applicationLifecycle } from '../src/delivery/lifecycles/application/lifecycle.ts';
import { distributionLifecycle } from '../src/delivery/lifecycles/distribution/lifecycle.ts';
import { clusterLifecycle } from '../src/members/cluster/lifecycle.ts';
import { infrastructureLifecycle } from '../src/members/infrastructure/lifecycle.ts';
import { identityLifecycle } from '../src/peering/identities/lifecycle.ts';
import { peeringLifecycle } from '../src/peering/peerings/lifecycle.ts';
import { findNonceDrift } from '../src/peering/peers/nonce-drift.ts';
import { renewLifecycle } from '../src/peering/renews/lifecycle.ts';
import { sliceLifecycle } from '../src/peering/slices/lifecycle.ts';
import { tenantLifecycle } from '../src/peering/tenants/lifecycle.ts';
import type { Lifecycle } from '../src/runtime/lifecycle.ts';
import { MEMBER_KINDS, type LifecycleKind } from '../temporal/contract.ts';
import {
  clusterClaimLifecycle,
  fleetUpgradeLifecycle,
  provisionedClusterLifecycle,
  updateClaimLifecycle,
} from './clusters/lifecycles.ts';

const byKind = {
  Cluster: { ...clusterLifecycle, findPendingWork: findNonceDrift },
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
