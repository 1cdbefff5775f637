import { BACKED_UP } from '../../api/backups.ts';
import { provisionedClusters, type ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import type { Lifecycle } from '../../runtime/lifecycle.ts';
import type { Platforms } from '../platform.ts';
import { restoreApprovalRules, restoreDecisionOf } from '../recovery/approval-rules.ts';
import { readProvisionedClusterInputs, type ProvisionedClusterInputs } from './inputs.ts';
import { findPendingClusterWork } from './pending-work.ts';
import { isDetached } from './state.ts';
import { toProvisionedClusterStatus, withAutoscalerFailure } from './status.ts';

export const createProvisionedClusterLifecycle = (
  platforms: Platforms,
): Lifecycle<ProvisionedCluster, ProvisionedClusterInputs, never> => ({
  kind: provisionedClusters,
  finalizers: ['slipway.dev/teardown'],
  approval: (cluster) => (isDetached(cluster) ? 'detached' : restoreDecisionOf(cluster)),
  approvalRules: restoreApprovalRules,
  readInputs: (cluster, hub) => readProvisionedClusterInputs(cluster, hub, platforms),
  findPendingWork: (cluster, { hub }) => findPendingClusterWork(cluster, hub),
  fullMessage: withAutoscalerFailure,
  toStatus: toProvisionedClusterStatus,
  keptConditions: [BACKED_UP],
});
