import { clusterClaims, type ClusterClaim } from '../../api/cluster-claim.ts';
import { provisionedClusters, type ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import { reportFromConditions, type Report } from '../../api/status.ts';
import { digest } from '../../common/digest.ts';
import { Stalled } from '../../common/failures.ts';
import type { Lifecycle } from '../../runtime/lifecycle.ts';
import type { ObjectReader } from '../../runtime/readers.ts';
import { limitFor } from '../accounts/limits.ts';
import { decisionOnClaim, type Decision } from '../approval/decision.ts';
import {
  approvalOriginOf,
  isApprovedElsewhere,
  needsHumanApprover,
} from '../approval/foreign-approval.ts';
import { approversReasonFor, CLAIM_REASONS, statusReasonFor } from '../approval/reasons.ts';
import {
  APPROVED_ELSEWHERE,
  FOREIGN_CLAIM_MESSAGE,
  foreignApprovalReport,
} from '../approval/reports.ts';
import type { Platforms } from '../blueprint/platform.ts';
import { isBuilt } from '../provisioned/state.ts';
import { planClaim, readPlanInputs } from './claim-plan.ts';

/** The ProvisionedCluster that is bound to a claim. */
export interface BoundCluster {
  id: string;
  name: string;
  isBuilt: boolean;
  hasNodes: boolean;
  isDeleting: boolean;
  /** It was made for a spec that has since been edited or rejected. */
  isOutdated: boolean;
  report?: Report;
  lastError?: string;
}

export interface ClaimInputs {
  decision: Decision;
  /** The approver's own words. */
  rejection?: string;
  cluster?: BoundCluster;
  /** It had a cluster, and must not get another. */
  isClusterDeleted?: boolean;
  /** Why it could not be built as things stand. */
  problem?: { reason: string; message: string };
  /** A digest of the named fields that the claim's checks read. */
  planInputs?: string;
  /** It is within limits below which its account needs no approver. */
  approvesItself?: true;
  /** It came from a backup or another hub, where it may have got a cluster. */
  needsApprover?: true;
}

type Phase = keyof typeof CLAIM_REASONS | 'Error';

export interface ClaimDetails {
  phase?: Phase;
  /** Null forgets a cluster that is being discarded, so that its end is not taken for a deletion. */
  clusterId?: string | null;
}

const isClosed = ({ status }: ClusterClaim): boolean =>
  status?.phase === 'Cluster Deleted' || status?.phase === 'ClusterDeleted';

export const createClusterClaimLifecycle = (
  platforms: Platforms,
): Lifecycle<ClusterClaim, ClaimInputs, ClaimDetails> => ({
  kind: clusterClaims,
  finalizers: ['slipway.dev/discard-unfinished'],
  approval: decisionOnClaim,
  keepsStatusFor: () => 'this spec',

  missingAfterRestore: async (claim, hub) =>
    claim.status?.clusterId && !isClosed(claim) && !(await boundCluster(claim, hub))
      ? `ProvisionedCluster ${claim.spec.clusterName}`
      : undefined,

  async refuseForeignApproval(claim, hub) {
    const wouldBuild =
      decisionOnClaim(claim) === 'Approved' && !isClosed(claim) && !claim.status?.clusterId;
    if (
      !wouldBuild ||
      !(await isApprovedElsewhere(claim, hub)) ||
      (await boundCluster(claim, hub))
    ) {
      return undefined;
    }
    return foreignApprovalReport(FOREIGN_CLAIM_MESSAGE);
  },

  async readInputs(claim, hub) {
    const { status } = claim;
    const decision = decisionOnClaim(claim);
    const rejection =
      decision === 'Rejected' ? approversReasonFor(claim, 'Rejected', CLAIM_REASONS) : undefined;
    const bound = isClosed(claim) ? undefined : await boundCluster(claim, hub);
    if (bound) return { decision, rejection, cluster: describeCluster(claim, bound) };
    if (isClosed(claim) || status?.clusterId) return { decision, isClusterDeleted: true };
    if (decision === 'Rejected') return { decision, rejection };
    const needsApprover = (decision === 'Undecided' && needsHumanApprover(claim)) || undefined;
    try {
      const { account } = await planClaim(claim, hub, platforms);
      const approvesItself =
        (!needsApprover && limitFor(account, claim.metadata.namespace ?? '')?.autoApprove) ||
        undefined;
      return {
        decision,
        needsApprover,
        approvesItself,
        planInputs: await readPlanInputs(claim, hub, platforms),
      };
    } catch (error) {
      if (!(error instanceof Stalled)) throw error;
      return {
        decision,
        needsApprover,
        problem: { reason: error.reason, message: error.message },
      };
    }
  },

  toStatus(claim, report) {
    const { metadata, status = {} } = claim;
    const { clusterId = status.clusterId, ...details } = report.details ?? {};
    const isApproved = decisionOnClaim(claim) === 'Approved';
    const failedBeforeBuilding = report.state === 'Stalled' && isApproved && !clusterId;
    const phase = details.phase ?? (failedBeforeBuilding ? 'Error' : status.phase);
    const isWithdrawn = report.reason === APPROVED_ELSEWHERE;
    const counts = !isWithdrawn && (isApproved || phase === 'Approved');
    const earlierGeneration = isWithdrawn ? undefined : status.approvedGeneration;
    return {
      ...status,
      phase,
      reason: statusReasonFor(claim, phase, report, CLAIM_REASONS),
      approvedGeneration: counts ? metadata.generation : earlierGeneration,
      ...approvalOriginOf(claim, report, counts),
      rejectedGeneration:
        phase === 'Rejected' ? (status.rejectedGeneration ?? metadata.generation) : undefined,
      clusterId: clusterId ?? undefined,
    };
  },
});

/** By name and not by UID, so that a hub restored from backup finds its clusters again. */
export async function boundCluster(
  { metadata }: ClusterClaim,
  hub: ObjectReader,
): Promise<ProvisionedCluster | undefined> {
  const neighbours = await hub.list(provisionedClusters, { namespace: metadata.namespace });
  return neighbours.find(({ spec }) => spec.claim.name === metadata.name);
}

function describeCluster(claim: ClusterClaim, cluster: ProvisionedCluster): BoundCluster {
  const { metadata, spec, status } = cluster;
  const isDeleting = metadata.deletionTimestamp !== undefined;
  const wasDiscarded = isDeleting && !isBuilt(cluster) && claim.status?.clusterId !== spec.id;
  const isRejected = decisionOnClaim(claim) === 'Rejected' && !isBuilt(cluster);
  return {
    id: spec.id,
    name: metadata.name,
    isBuilt: isBuilt(cluster),
    hasNodes: status?.machines?.some(({ phase }) => phase === 'Joined') ?? false,
    isDeleting,
    isOutdated: spec.claim.specDigest !== digest(claim.spec) || wasDiscarded || isRejected,
    report:
      status?.observedGeneration === metadata.generation
        ? reportFromConditions(status?.conditions)
        : undefined,
    lastError: status?.lastError,
  };
}
