import { harvesterClusters, type HarvesterCluster } from '../../api/harvester-cluster.ts';
import type { Lifecycle } from '../../runtime/lifecycle.ts';
import { lastProviderReport } from '../conditions.ts';
import { capi, finalizerSpellings } from '../contract.ts';
import { describePause } from '../pause.ts';
import { readHarvesterClusterInputs, type HarvesterClusterInputs } from './inputs.ts';
import { toHarvesterClusterStatus, type HarvesterClusterDetails } from './status.ts';

export const harvesterClusterLifecycle: Lifecycle<
  HarvesterCluster,
  HarvesterClusterInputs,
  HarvesterClusterDetails
> = {
  kind: harvesterClusters,
  finalizers: finalizerSpellings('harvester.infrastructure.cluster.x-k8s.io'),
  isIgnored: ({ metadata }) => metadata.annotations?.[capi.managedBy] !== undefined,
  needsNoFinalizer: ({ isOwned }) => !isOwned,
  pauseReason: describePause,
  readInputs: readHarvesterClusterInputs,
  hasOwnConditions: true,
  toStatus: toHarvesterClusterStatus,
  lastReport: lastProviderReport,
};
