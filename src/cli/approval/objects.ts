// Decisions on a whole object: a claim, an update claim or a Cluster.
import type { ClusterClaim } from '../../api/cluster-claim.ts';
import type { ClusterUpdateClaim } from '../../api/cluster-update-claim.ts';
import type { Cluster } from '../../api/cluster.ts';
import { decisionOnClaim } from '../../clusters/approval/decision.ts';
import { CLAIM_REASONS, UPDATE_CLAIM_REASONS } from '../../clusters/approval/reasons.ts';
import { CANNOT_APPLY, CANNOT_BUILD } from '../../clusters/approval/reports.ts';
import { askedBy, describeDimensions } from '../../clusters/update-claims/dimensions.ts';
import { countOf } from '../../common/text.ts';
import { decisionOnCluster } from '../../members/cluster/backup-annotations.ts';
import { isPaused, type ManagedObject } from '../../runtime/lifecycle.ts';
import { targetError, type Target } from '../hub/targets.ts';
import type { Decision, DecisionPatch, PlanDecision } from './decision.ts';

export const planClusterDecision: PlanDecision<Cluster> = (cluster, decision, target) =>
  planObjectDecision(cluster, decision, target, {
    current: decisionOnCluster(cluster),
    status: { state: decision.answer },
  });

export const planClaimDecision: PlanDecision<ClusterClaim> = (claim, decision, target) => {
  const { answer, reason = CLAIM_REASONS[answer] } = decision;
  const { clusterName, version, provider, masterNum, workerNum } = claim.spec;
  const machines = `${countOf(masterNum, 'master')} and ${countOf(workerNum, 'worker')}`;
  // The claim may be edited before its workflow sees the rejection, and that edit must ask again.
  const rejected = answer === 'Rejected' && { rejectedGeneration: claim.metadata.generation };
  return planObjectDecision(claim, decision, target, {
    current: decisionOnClaim(claim) === 'Undecided' ? 'Awaiting' : claim.status?.phase,
    status: { phase: answer, reason, ...rejected },
    summary: `cluster ${clusterName}, ${version} on ${provider}, ${machines}`,
  });
};

export const planUpdateClaimDecision: PlanDecision<ClusterUpdateClaim> = (
  claim,
  decision,
  target,
) => {
  const { answer, reason = UPDATE_CLAIM_REASONS[answer] } = decision;
  return planObjectDecision(claim, decision, target, {
    current: claim.status?.phase,
    status: { phase: answer, reason },
    summary: `cluster ${claim.spec.clusterName} to ${describeDimensions(askedBy(claim))}`,
  });
};

function planObjectDecision(
  object: ManagedObject,
  { answer, stage, revision }: Decision,
  target: Target,
  { current, status, summary }: { current?: string; status: object; summary?: string },
): DecisionPatch {
  if (stage !== undefined || revision !== undefined) {
    throw targetError(target, 'has no stages; leave out --stage and --revision');
  }
  let outcome = answer.toLowerCase();
  if (current === answer) return { outcome: `is already ${outcome}` };
  if (summary) outcome += `: ${summary}`;
  const warning = answer === 'Approved' && warningFor(object);
  if (warning) outcome += `\n${warning}`;
  return { status, outcome };
}

/** Why the approval will have no effect yet, as far as the object shows. */
function warningFor(object: ManagedObject): string | undefined {
  if (isPaused(object)) return 'It is paused, so nothing happens until you run "slipway resume"';
  // A waiting claim has its problem only in its message, and an approver may not read what caused it.
  const message = object.status?.message ?? '';
  const start = Math.max(message.indexOf(CANNOT_BUILD), message.indexOf(CANNOT_APPLY));
  return start < 0 ? undefined : `But ${message.slice(start)}`;
}
