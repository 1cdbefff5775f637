import type { ClusterClaim } from '../../api/cluster-claim.ts';
import type { ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import { digest } from '../../common/digest.ts';
import type { ObjectReader } from '../../runtime/readers.ts';
import { decisionOnClaim, type ClaimDecision } from '../approval/decision.ts';
import { needsHumanApprover } from '../approval/foreign-approval.ts';
import { approversReasonFor, CLAIM_REASONS } from '../approval/reasons.ts';
import type { Platforms } from '../platform.ts';
import {
  boundClusterFieldsOf,
  boundClusterProgressOf,
  fetchBoundCluster,
  type BoundClusterFields,
} from './bound-cluster.ts';
import { readPlanInputs } from './claim-plan.ts';
import { isClosed } from './status.ts';

export interface ClaimInputs {
  decision: ClaimDecision;
  /** The `status.reason` that the approver wrote with a rejection. */
  rejectionReason?: string;
  cluster?: BoundClusterFields;
  /** A digest of the cluster's status fields that the claim repeats. */
  progressDigest?: string;
  /** Whether the claim had a cluster. It must not get another. */
  isClusterDeleted?: boolean;
  /** Whether the claim came from a backup or another hub, where it may have got a cluster. */
  needsApprover?: boolean;
  /** A digest of the fields that the claim's checks read, while the claim has no cluster. */
  planInputs?: string;
}

export async function readClusterClaimInputs(
  claim: ClusterClaim,
  hub: ObjectReader,
  platforms: Platforms,
): Promise<ClaimInputs> {
  const decision = decisionOnClaim(claim);
  if (isClosed(claim)) return { decision, isClusterDeleted: true };
  const cluster = await fetchBoundCluster(claim, hub);
  if (cluster) return inputsWithCluster(claim, cluster);
  if (claim.status?.clusterId) return { decision, isClusterDeleted: true };
  if (decision === 'Rejected') {
    return { decision, rejectionReason: approversReasonFor(claim, decision, CLAIM_REASONS) };
  }
  return {
    decision,
    needsApprover: decision === 'Undecided' && needsHumanApprover(claim),
    planInputs: await readPlanInputs(claim, hub, platforms),
  };
}

export const inputsWithCluster = (
  claim: ClusterClaim,
  cluster: ProvisionedCluster,
): ClaimInputs => ({
  decision: decisionOnClaim(claim),
  cluster: boundClusterFieldsOf(claim, cluster),
  progressDigest: digest(boundClusterProgressOf(cluster)),
});
