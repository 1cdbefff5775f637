import { clusterUpdateClaims, type ClusterUpdateClaim } from '../../api/cluster-update-claim.ts';
import { STATUS_COPY_FINALIZER } from '../../api/names.ts';
import type { Lifecycle } from '../../runtime/lifecycle.ts';
import { decisionOnUpdateClaim } from '../approval/decision.ts';
import { isApprovedElsewhere } from '../approval/foreign-approval.ts';
import { foreignApprovalReport } from '../approval/reports.ts';
import { updateClaimApprovalRules } from '../approval/rules.ts';
import type { Platforms } from '../platform.ts';
import { toUpdateClaimInputs, type UpdateClaimInputs } from './inputs.ts';
import { fetchClusterToUpdate, isRecordedAsApplied, observeUpdate } from './observed-state.ts';
import { toUpdateClaimStatus, type UpdateClaimDetails } from './status.ts';

export const createUpdateClaimLifecycle = (
  platforms: Platforms,
): Lifecycle<ClusterUpdateClaim, UpdateClaimInputs, UpdateClaimDetails> => ({
  kind: clusterUpdateClaims,
  finalizers: [STATUS_COPY_FINALIZER],
  approval: decisionOnUpdateClaim,
  approvalRules: updateClaimApprovalRules,
  keepsStatusFor: () => 'this spec',
  readInputs: async (claim, hub) =>
    toUpdateClaimInputs(claim, await observeUpdate(claim, hub, platforms)),
  toStatus: toUpdateClaimStatus,
  hasOwnConditions: true,

  async missingAfterRestore(claim, hub) {
    const { phase, completedAt } = claim.status ?? {};
    const needsCluster = (phase === 'Awaiting' || phase === 'Approved') && !completedAt;
    if (!needsCluster || (await fetchClusterToUpdate(claim, hub))) return undefined;
    return `ProvisionedCluster ${claim.spec.clusterName}`;
  },

  async refuseForeignApproval(claim, hub) {
    const wouldApply = decisionOnUpdateClaim(claim) === 'Approved' && !isRecordedAsApplied(claim);
    if (!wouldApply || !(await isApprovedElsewhere(claim, hub))) return undefined;
    return foreignApprovalReport(
      `This claim was approved on another hub or before a backup. It may have been applied already, and cluster ${claim.spec.clusterName} may have been changed since. Nothing was changed here; approve the claim again if you still want the change`,
    );
  },
});
