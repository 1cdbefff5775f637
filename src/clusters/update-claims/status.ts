import type { ClusterUpdateClaim } from '../../api/cluster-update-claim.ts';
import { conditionsFor, findCondition, type Condition, type Report } from '../../api/status.ts';
import type { Problem } from '../../common/failures.ts';
import { decisionOnUpdateClaim } from '../approval/decision.ts';
import { approvalOriginOf } from '../approval/foreign-approval.ts';
import { statusReasonFor, UPDATE_CLAIM_REASONS } from '../approval/reasons.ts';
import { AUTO_APPROVED } from '../approval/reports.ts';
import { poolsNamedBy, type Dimensions } from '../dimensions.ts';
import { differingPools } from '../pools/changes.ts';

export interface UpdateClaimDetails {
  phase: 'Awaiting' | 'Approved' | 'Rejected' | 'Error';
  /** The cluster's dimensions now. They are recorded if the claim is new or has been edited. */
  current?: Dimensions;
  /** What `status.poolSizes` would be now. */
  sizes?: string;
  isApplied?: boolean;
}

/** The cluster's dimensions when the claim was made or last edited. Undefined until they are recorded. */
export function recordedDimensionsOf(claim: ClusterUpdateClaim): Dimensions | undefined {
  const { metadata, status } = claim;
  if (status?.currentVersion === undefined) return undefined;
  const wasEdited = status.observedGeneration !== metadata.generation;
  if (wasEdited && decisionOnUpdateClaim(claim) === 'Undecided') return undefined;
  return {
    version: status.currentVersion,
    masterNum: status.currentMasterNum,
    workerNum: status.currentWorkerNum,
    workerPools: status.currentWorkerPools,
    clusterLabels: status.currentClusterLabels,
  };
}

/** The pools that the claim names, and that have been changed since it was made or last edited. */
export function stalePoolsOf(claim: ClusterUpdateClaim, now: Dimensions): string[] {
  const recorded = recordedDimensionsOf(claim)?.workerPools;
  if (!recorded) return [];
  return differingPools(recorded, now.workerPools).filter((name) =>
    poolsNamedBy(claim).includes(name),
  );
}

/** Why the claim is in Error. */
export function recordedProblemOf({ status }: ClusterUpdateClaim): Problem | undefined {
  const stalled = findCondition(status?.conditions, 'Stalled');
  return stalled?.message ? { reason: stalled.reason, message: stalled.message } : undefined;
}

/** A claim in Error is not checked again, so its Stalled condition keeps the problem through a pause. */
function conditionsOf(
  claim: ClusterUpdateClaim,
  report: Report<unknown>,
  phase: string | undefined,
  now: string,
): Condition[] {
  const { generation } = claim.metadata;
  const conditions = conditionsFor(report, claim.status?.conditions, { generation, now });
  if (phase !== 'Error' || report.state === 'Stalled') return conditions;
  return conditions.map((condition) =>
    condition.type === 'Stalled' ? { ...condition, ...recordedProblemOf(claim) } : condition,
  );
}

export function toUpdateClaimStatus(
  claim: ClusterUpdateClaim,
  report: Report<UpdateClaimDetails>,
  now: string,
): ClusterUpdateClaim['status'] {
  const { status = {} } = claim;
  const { details } = report;
  const isUndecided = decisionOnUpdateClaim(claim) === 'Undecided';
  const phase = details?.phase ?? (isUndecided ? 'Awaiting' : status.phase);
  const toRecord = recordedDimensionsOf(claim) ? undefined : details?.current;
  // A person approves the sizes that there were when the claim asked. The limits judge those of the moment.
  const shownSizes = toRecord || report.reason === AUTO_APPROVED ? undefined : status.poolSizes;
  return {
    ...status,
    ...(toRecord && {
      currentVersion: toRecord.version,
      currentMasterNum: toRecord.masterNum,
      currentWorkerNum: toRecord.workerNum,
      currentWorkerPools: claim.spec.updatedWorkerPools && (toRecord.workerPools ?? []),
      currentClusterLabels: claim.spec.updatedClusterLabels && toRecord.clusterLabels,
    }),
    phase,
    reason: statusReasonFor(claim, phase, report, UPDATE_CLAIM_REASONS),
    conditions: conditionsOf(claim, report, phase, now),
    ...approvalOriginOf(claim, report, phase === 'Approved'),
    rejectedGeneration: phase === 'Rejected' ? claim.metadata.generation : undefined,
    approvedAt: phase === 'Approved' ? (status.approvedAt ?? now) : undefined,
    poolSizes:
      phase === 'Approved' || phase === 'Awaiting' ? (shownSizes ?? details?.sizes) : undefined,
    appliedAt: status.appliedAt ?? (details?.isApplied ? now : undefined),
    completedAt: status.completedAt ?? (report.state === 'Ready' ? now : undefined),
  };
}
