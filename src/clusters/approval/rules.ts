// How claims and update claims ask for an approval, and how a decision is written into their status.
import type { ClusterClaim } from '../../api/cluster-claim.ts';
import type { ClusterUpdateClaim } from '../../api/cluster-update-claim.ts';
import { registeredName } from '../../api/names.ts';
import { reportFromConditions } from '../../api/status.ts';
import { isRecord, type JsonObject } from '../../common/json.ts';
import { countOf } from '../../common/text.ts';
import { hidden } from '../../runtime/approvals/diff.ts';
import type { Answer } from '../../runtime/approvals/rules.ts';
import { wholeObjectRules } from '../../runtime/approvals/whole-object.ts';
import { describeLabels } from '../accounts/allowed-labels.ts';
import { changedBy, describeAsked, poolsNamedBy } from '../dimensions.ts';
import { describeCount } from '../pools/changes.ts';
import { decisionOnClaim, decisionOnUpdateClaim, type AnyClaim } from './decision.ts';
import { approversReasonFor, CLAIM_REASONS, UPDATE_CLAIM_REASONS } from './reasons.ts';
import { AUTO_APPROVAL_MESSAGE } from './reports.ts';

export const claimApprovalRules = wholeObjectRules<ClusterClaim>({
  isWaiting,

  describe(claim) {
    const { clusterName, version, provider, masterNum, workerNum, clusterLabels } = claim.spec;
    const labels = clusterLabels ? `, with ${describeLabels(clusterLabels)}` : '';
    const pools = (claim.spec.workerPools ?? []).map(
      (pool) => `, pool ${pool.name} (${describeCount(pool)})`,
    );
    const machines = `${countOf(masterNum, 'master')} and ${countOf(workerNum, 'worker')}${pools.join('')}`;
    return {
      summary: `build cluster ${clusterName}, ${version} on ${provider}, ${machines}${labels}`,
      clusters: clustersOf(claim),
      after: withoutPasswords(claim.spec),
    };
  },

  answerIn(claim) {
    const decision = decisionOnClaim(claim);
    return decision !== 'Undecided' && decision === claim.status?.phase ? decision : undefined;
  },

  originOf(claim, answer) {
    if (isAutoApproved(claim)) return undefined;
    const { approvedGeneration, clusterId } = claim.status ?? {};
    const isNewApproval = approvedGeneration !== claim.metadata.generation && !clusterId;
    return {
      reason: approversReasonFor(claim, answer, CLAIM_REASONS),
      isNew: answer === 'Approved' ? isNewApproval : !hasReportedRejection(claim),
    };
  },

  refusalOf(claim, answer) {
    if (decisionOnClaim(claim) !== 'Approved') return undefined;
    if (claim.status?.phase === 'Approved') {
      return 'is approved, and an approval cannot be taken back; delete the cluster with "slipway delete" instead';
    }
    if (claim.status?.phase !== 'Error') {
      return 'had a cluster that was deleted; delete the claim and create a new one';
    }
    return answer === 'Approved'
      ? 'is approved already, and has failed; fix the problem in its status.message, or run "slipway retry"'
      : undefined;
  },

  fieldsFor: (claim, decision) => decisionFields(claim, decision, CLAIM_REASONS),
});

export const updateClaimApprovalRules = wholeObjectRules<ClusterUpdateClaim>({
  isWaiting,

  describe(claim) {
    const { currentVersion, currentMasterNum, currentWorkerNum, currentClusterLabels } =
      claim.status ?? {};
    const pools = claim.status?.currentWorkerPools?.filter(({ name }) =>
      poolsNamedBy(claim).includes(name),
    );
    const before = {
      version: currentVersion,
      masterNum: currentMasterNum,
      workerNum: currentWorkerNum,
      ...(pools && { workerPools: pools }),
      ...(currentClusterLabels && { clusterLabels: currentClusterLabels }),
    };
    return {
      summary: `change cluster ${claim.spec.clusterName} to ${describeAsked(claim)}`,
      clusters: clustersOf(claim),
      before,
      after: changedBy(claim, before),
    };
  },

  answerIn(claim) {
    const decision = decisionOnUpdateClaim(claim);
    return decision === 'Approved' || decision === 'Rejected' ? decision : undefined;
  },

  originOf(claim, answer) {
    if (isAutoApproved(claim)) return undefined;
    return {
      reason: approversReasonFor(claim, answer, UPDATE_CLAIM_REASONS),
      isNew: answer === 'Approved' ? !claim.status?.approvedAt : !hasReportedRejection(claim),
    };
  },

  refusalOf: ({ status }) =>
    status?.appliedAt &&
    'has been applied, so it must stay Approved; create another update claim to change the cluster back',

  fieldsFor: (claim, decision) => decisionFields(claim, decision, UPDATE_CLAIM_REASONS),
});

function isWaiting({ metadata, status }: AnyClaim): boolean {
  return status?.phase === 'Awaiting' && status.observedGeneration === metadata.generation;
}

const isAutoApproved = ({ status }: AnyClaim): boolean =>
  status?.phase === 'Approved' && status.reason === AUTO_APPROVAL_MESSAGE;

const hasReportedRejection = ({ metadata, status }: AnyClaim): boolean =>
  status?.observedGeneration === metadata.generation &&
  reportFromConditions(status?.conditions)?.reason === 'Rejected';

const clustersOf = ({ metadata, spec }: AnyClaim): string[] => [
  registeredName(spec.clusterName, metadata.namespace),
];

/** A platform's settings may hold the password of its machines. */
const withoutPasswords = (fields: JsonObject): JsonObject =>
  Object.fromEntries(
    Object.entries(fields).map(([field, value]) => {
      if (/password/i.test(field)) return [field, hidden(value, value, 'after')];
      return [field, isRecord(value) ? withoutPasswords(value) : value];
    }),
  );

/** The claim may be edited before its workflow sees a rejection, and that edit must ask again. */
const decisionFields = (
  { metadata }: AnyClaim,
  { answer, reason }: Answer,
  defaults: Record<Answer['answer'], string>,
): JsonObject => ({
  phase: answer,
  reason: reason ?? defaults[answer],
  rejectedGeneration: answer === 'Rejected' ? metadata.generation : undefined,
});
