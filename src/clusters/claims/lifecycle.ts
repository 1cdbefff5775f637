import { clusterClaims, type ClusterClaim } from '../../api/cluster-claim.ts';
import type { Lifecycle } from '../../runtime/lifecycle.ts';
import { decisionOnClaim } from '../approval/decision.ts';
import { isApprovedElsewhere } from '../approval/foreign-approval.ts';
import { FOREIGN_CLAIM_MESSAGE, foreignApprovalReport } from '../approval/reports.ts';
import { claimApprovalRules } from '../approval/rules.ts';
import type { Platforms } from '../platform.ts';
import { fetchBoundCluster } from './bound-cluster.ts';
import { readClusterClaimInputs, type ClaimInputs } from './inputs.ts';
import { isClosed, toClaimStatus, type ClaimDetails } from './status.ts';

export const createClusterClaimLifecycle = (
  platforms: Platforms,
): Lifecycle<ClusterClaim, ClaimInputs, ClaimDetails> => ({
  kind: clusterClaims,
  finalizers: ['slipway.dev/discard-unfinished'],
  approval: decisionOnClaim,
  approvalRules: claimApprovalRules,
  keepsStatusFor: () => 'this spec',
  readInputs: (claim, hub) => readClusterClaimInputs(claim, hub, platforms),
  toStatus: toClaimStatus,

  async missingAfterRestore(claim, hub) {
    const hadCluster = Boolean(claim.status?.clusterId) && !isClosed(claim);
    if (!hadCluster || (await fetchBoundCluster(claim, hub))) return undefined;
    return `ProvisionedCluster ${claim.spec.clusterName}`;
  },

  async refuseForeignApproval(claim, hub) {
    const wouldBuild =
      decisionOnClaim(claim) === 'Approved' && !isClosed(claim) && !claim.status?.clusterId;
    if (!wouldBuild || !(await isApprovedElsewhere(claim, hub))) return undefined;
    // A claim whose cluster was restored with it builds nothing, so its approval may stay.
    if (await fetchBoundCluster(claim, hub)) return undefined;
    return foreignApprovalReport(FOREIGN_CLAIM_MESSAGE);
  },
});
