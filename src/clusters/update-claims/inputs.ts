// The fields that check.ts reads. Each stage has only those that can change its outcome, so that the
// day-to-day status of a cluster does not wake the claims that wait for an approver or have settled.
import type { ClusterUpdateClaim } from '../../api/cluster-update-claim.ts';
import { annotations } from '../../api/names.ts';
import { digest } from '../../common/digest.ts';
import { isPaused } from '../../runtime/lifecycle.ts';
import { excessOf } from '../accounts/limits.ts';
import { needsHumanApprover } from '../approval/foreign-approval.ts';
import { approversReasonFor, UPDATE_CLAIM_REASONS } from '../approval/reasons.ts';
import { differingFields, dimensionsOf, hasWhatIsAsked } from '../dimensions.ts';
import {
  hasEarlierTurn,
  isLastChangeOf,
  sizeChangeOf,
  type ClusterWithReport,
  type ObservedUpdate,
  type PendingUpdate,
} from './observed-state.ts';
import { recordedDimensionsOf, stalePoolsOf } from './status.ts';

export interface UpdateClaimInputs {
  stage: ObservedUpdate['stage'];
  /** A digest of the fields that matter at this stage. */
  fieldsDigest: string;
}

export const toUpdateClaimInputs = (
  claim: ClusterUpdateClaim,
  observed: ObservedUpdate,
): UpdateClaimInputs => ({
  stage: observed.stage,
  fieldsDigest: digest(fieldsOf(claim, observed)),
});

function fieldsOf(claim: ClusterUpdateClaim, observed: ObservedUpdate): object {
  switch (observed.stage) {
    case 'Undecided':
      return {
        ...checkedFields(claim, observed),
        needsApprover: needsHumanApprover(claim),
        defaultSizes: observed.defaultSizes,
      };
    case 'Approved':
      return { ...checkedFields(claim, observed), ...queueFields(claim, observed) };
    case 'Applied':
      return observed.target ? progressFields(claim, observed.target) : {};
    case 'Rejected':
      return { reason: approversReasonFor(claim, 'Rejected', UPDATE_CLAIM_REASONS) };
    case 'ClusterMissing':
      return { isRegistered: observed.isRegistered };
    default:
      return {};
  }
}

function checkedFields(claim: ClusterUpdateClaim, pending: PendingUpdate): object {
  const { cluster, blueprint } = pending;
  const { metadata, spec, status } = cluster;
  const account = blueprint?.account;
  return {
    uid: metadata.uid,
    generation: metadata.generation,
    imageVersions: metadata.annotations?.[annotations.imageVersions],
    version: status?.version,
    controlPlaneVersion: status?.controlPlaneVersion,
    // Not the recorded values themselves, or the workflow would wake itself by recording them.
    changedSinceRecorded: differingFields(dimensionsOf(spec), recordedDimensionsOf(claim)),
    stalePools: pending.poolPlan && stalePoolsOf(claim, spec),
    poolPlan: pending.poolPlan,
    heldLabels: pending.heldLabels,
    accountUid: account?.metadata.uid,
    accountGeneration: account?.metadata.generation,
    excess: account && excessOf(sizeChangeOf(claim, pending, account)),
  };
}

const queueFields = (claim: ClusterUpdateClaim, { cluster, report, queue }: PendingUpdate) => ({
  state: report.state,
  isPaused: isPaused(cluster),
  reached: dimensionsOf(cluster.status),
  updatedBy: cluster.metadata.annotations?.[annotations.updatedBy],
  queue: queue.map((other) => ({
    name: other.metadata.name,
    uid: other.metadata.uid,
    generation: other.metadata.generation,
    isEarlier: hasEarlierTurn(other, claim),
  })),
});

function progressFields(claim: ClusterUpdateClaim, { cluster, report }: ClusterWithReport): object {
  const { spec, status } = cluster;
  const isLastChange = isLastChangeOf(claim, cluster);
  const isInSpec = hasWhatIsAsked(claim, dimensionsOf(spec));
  return {
    reached: dimensionsOf(status),
    isLastChange,
    isInSpec,
    state: isInSpec || isLastChange ? report.state : undefined,
    // The claim repeats the cluster's status for as long as the cluster works toward its values.
    ...(isInSpec && {
      reason: report.reason,
      storedMessage: status?.message,
      lastError: status?.lastError,
    }),
  };
}
