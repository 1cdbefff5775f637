// An approver decides on a ClusterClaim or a ClusterUpdateClaim by writing `status.phase`. A decision
// applies to one generation of the spec, so an edit of a rejected or failed claim asks again.
import type { ClusterClaim } from '../../api/cluster-claim.ts';
import type { ClusterUpdateClaim } from '../../api/cluster-update-claim.ts';

export type AnyClaim = ClusterClaim | ClusterUpdateClaim;

export type ClaimDecision = 'Undecided' | 'Approved' | 'Rejected';

/** A failed ClusterClaim keeps its approval, so that it is built as soon as the cause is corrected. */
export function decisionOnClaim(claim: ClusterClaim): ClaimDecision {
  const { metadata, status } = claim;
  switch (status?.phase) {
    case 'Approved':
    case 'Cluster Deleted':
    case 'ClusterDeleted':
      return 'Approved';
    case 'Error':
      return status.approvedGeneration === metadata.generation ? 'Approved' : 'Undecided';
    case 'Rejected':
      return wasEditedSince(claim, status.rejectedGeneration) ? 'Undecided' : 'Rejected';
    default:
      return 'Undecided';
  }
}

/** A failed ClusterUpdateClaim loses its approval. It stays in Error until it is edited or approved again. */
export function decisionOnUpdateClaim(claim: ClusterUpdateClaim): ClaimDecision | 'Error' {
  const { status } = claim;
  switch (status?.phase) {
    case 'Approved':
      return 'Approved';
    case 'Error':
      return wasEditedSince(claim, status.observedGeneration) ? 'Undecided' : 'Error';
    case 'Rejected':
      return wasEditedSince(claim, status.rejectedGeneration ?? status.observedGeneration)
        ? 'Undecided'
        : 'Rejected';
    default:
      return 'Undecided';
  }
}

/** A decision with no recorded generation has only just been written, so it is about the current spec. */
const wasEditedSince = ({ metadata }: AnyClaim, decidedGeneration: number | undefined): boolean =>
  decidedGeneration !== undefined && decidedGeneration !== metadata.generation;
