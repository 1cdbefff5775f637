import type { LifecycleKind } from '../../temporal/contract.ts';
import { applicationLifecycle } from './application.ts';
import { clusterClaimLifecycle } from './cluster-claim.ts';
import { clusterLifecycle } from './cluster.ts';
import { distributionLifecycle } from './distribution.ts';
import { harvesterClusterLifecycle } from './harvester-cluster.ts';
import { harvesterMachineLifecycle } from './harvester-machine.ts';
import { infrastructureLifecycle } from './infrastructure.ts';
import type { Lifecycle } from './lifecycle.ts';
import { provisionedClusterLifecycle } from './provisioned-cluster.ts';

const byKind = {
  Cluster: clusterLifecycle,
  Distribution: distributionLifecycle,
  Application: applicationLifecycle,
  ClusterClaim: clusterClaimLifecycle,
  ProvisionedCluster: provisionedClusterLifecycle,
  HarvesterCluster: harvesterClusterLifecycle,
  HarvesterMachine: harvesterMachineLifecycle,
  Infrastructure: infrastructureLifecycle,
};

export const lifecycles: Record<LifecycleKind, Lifecycle> = byKind;

export const kindsWithLifecycle = Object.values(lifecycles).map(({ kind }) => kind);

export type FactsOf<Kind extends LifecycleKind> = Awaited<
  ReturnType<(typeof byKind)[Kind]['gather']>
>;
export type DetailsOf<Kind extends LifecycleKind> = NonNullable<
  Parameters<(typeof byKind)[Kind]['toStatus']>[1]['details']
>;
