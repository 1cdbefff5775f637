import type { ClusterClaim } from '../../api/cluster-claim.ts';
import type { Report } from '../../api/status.ts';
import { decisionOnClaim } from '../approval/decision.ts';
import { approvalOriginOf } from '../approval/foreign-approval.ts';
import { CLAIM_REASONS, statusReasonFor } from '../approval/reasons.ts';
import { APPROVAL_OUTGROWN, APPROVED_ELSEWHERE, AUTO_APPROVED } from '../approval/reports.ts';

export interface ClaimDetails {
  phase?: keyof typeof CLAIM_REASONS | 'Error';
  /** Null clears the id of a cluster that is being discarded, so that its removal does not close the claim. */
  clusterId?: string | null;
}

/** Whether the claim's cluster was deleted. No phase can follow this one. */
export const isClosed = ({ status }: ClusterClaim): boolean =>
  status?.phase === 'Cluster Deleted' || status?.phase === 'ClusterDeleted';

export function toClaimStatus(
  claim: ClusterClaim,
  report: Report<ClaimDetails>,
): ClusterClaim['status'] {
  const { metadata, status = {} } = claim;
  const { clusterId = status.clusterId, phase: reportedPhase } = report.details ?? {};
  const wasApproved = decisionOnClaim(claim) === 'Approved';
  const failedBeforeBuilding = report.state === 'Stalled' && wasApproved && !clusterId;
  const phase = reportedPhase ?? (failedBeforeBuilding ? 'Error' : status.phase);

  const isWithdrawn = [APPROVED_ELSEWHERE, APPROVAL_OUTGROWN].includes(report.reason);
  const isApproved = !isWithdrawn && (wasApproved || phase === 'Approved');
  const approvedEarlier = isWithdrawn ? undefined : status.approvedGeneration;
  return {
    ...status,
    phase,
    reason: statusReasonFor(claim, phase, report, CLAIM_REASONS),
    approvedGeneration: isApproved ? metadata.generation : approvedEarlier,
    autoApproved:
      (isApproved && (report.reason === AUTO_APPROVED || status.autoApproved)) || undefined,
    rejectedGeneration:
      phase === 'Rejected' ? (status.rejectedGeneration ?? metadata.generation) : undefined,
    ...approvalOriginOf(claim, report, isApproved),
    clusterId: clusterId ?? undefined,
  };
}
