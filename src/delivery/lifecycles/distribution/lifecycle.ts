import { clusters } from '../../../api/cluster.ts';
import { distributions, type Distribution } from '../../../api/distribution.ts';
import { recordsIn } from '../../../common/json.ts';
import type { Lifecycle } from '../../../runtime/lifecycle.ts';
import { isJobOrPod } from '../../health/jobs.ts';
import type { DeliveryDetails } from '../../status/summary.ts';
import { deliveryApprovalRules } from '../shared/approval-rules.ts';
import { approvalsAndControlsOf } from '../shared/inputs.ts';
import { findUnrestored } from '../shared/restore.ts';
import { describeInventory, fullDeliveryMessage } from '../shared/status.ts';
import { distributionInputs, type DistributionInputs } from './inputs.ts';
import { lastDistributionReport, toDistributionStatus } from './status.ts';

export const distributionLifecycle: Lifecycle<Distribution, DistributionInputs, DeliveryDetails> = {
  kind: distributions,
  finalizers: ['distribution.finalizers.hextech.io'],
  approval: approvalsAndControlsOf,
  approvalRules: deliveryApprovalRules(),
  describeLeftovers: describeInventory,
  keepsStatusFor: (distribution) => (hasRevisionsOrJobs(distribution) ? 'any spec' : undefined),
  missingAfterRestore: findUnrestored,
  readInputs: async (distribution, hub) =>
    distributionInputs(distribution, await hub.list(clusters)),
  hasOwnConditions: true,
  fullMessage: fullDeliveryMessage,
  toStatus: toDistributionStatus,
  lastReport: lastDistributionReport,
};

/** After a restore, the members cannot tell which revision was good, what was approved, or which Jobs have already run. */
function hasRevisionsOrJobs({ spec: { rollout, resource }, status }: Distribution): boolean {
  const specifiesJobs = [resource, ...recordsIn(resource.items)].some(({ apiVersion, kind }) =>
    isJobOrPod({ apiVersion: String(apiVersion), kind: String(kind) }),
  );
  const hasRecord = (status?.copies ?? []).some(
    ({ runs, revision }) => runs !== undefined || revision !== undefined,
  );
  const hasApprovals = Boolean(status?.gates ?? status?.protection);
  return rollout !== undefined || hasApprovals || specifiesJobs || hasRecord;
}
