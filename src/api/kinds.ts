import type { Resource } from '../kube/objects.ts';
import { groupOf } from '../kube/refs.ts';
import { applications } from './application.ts';
import { approvals } from './approval.ts';
import { machineObjects, machineSets } from './autoscaler.ts';
import { cloudAccounts } from './cloud-account.ts';
import { clusterClaims } from './cluster-claim.ts';
import { clusterUpdateClaims } from './cluster-update-claim.ts';
import { clusters } from './cluster.ts';
import { distributions } from './distribution.ts';
import { fleetUpgrades } from './fleet-upgrade.ts';
import { harvesterClusters, harvesterClusterTemplates } from './harvester-cluster.ts';
import { harvesterMachines, harvesterMachineTemplates } from './harvester-machine.ts';
import { infrastructures } from './infrastructure.ts';
import type { Kind } from './kind.ts';
import { liqoKinds } from './liqo.ts';
import { peerings } from './peering.ts';
import { provisionedClusters } from './provisioned-cluster.ts';
import { repositories } from './repository.ts';

export const kinds: readonly Kind[] = [
  clusters,
  distributions,
  applications,
  repositories,
  clusterClaims,
  clusterUpdateClaims,
  cloudAccounts,
  provisionedClusters,
  fleetUpgrades,
  approvals,
  harvesterClusters,
  harvesterMachines,
  harvesterClusterTemplates,
  harvesterMachineTemplates,
  infrastructures,
  peerings,
  ...liqoKinds,
  machineSets,
  machineObjects,
];

export const crdNameOf = (kind: Resource): string => `${kind.plural}.${groupOf(kind)}`;
