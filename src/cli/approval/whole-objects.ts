// Decisions on a whole object: a claim, an update claim or a Cluster. Their approvers may read them, so
// a decision needs no Approval from Slipway. One may follow an earlier decision, or a `kubectl apply`.
import type { Approval } from '../../api/approval.ts';
import { clusterClaims } from '../../api/cluster-claim.ts';
import { clusterUpdateClaims } from '../../api/cluster-update-claim.ts';
import { clusters } from '../../api/cluster.ts';
import type { Kind } from '../../api/kind.ts';
import { CANNOT_APPLY, CANNOT_BUILD } from '../../clusters/approval/reports.ts';
import { claimApprovalRules, updateClaimApprovalRules } from '../../clusters/approval/rules.ts';
import { required } from '../../common/failures.ts';
import type { KubeClient } from '../../kube/client.ts';
import { ignoring, retryOnConflict } from '../../kube/errors.ts';
import { clusterApprovalRules } from '../../members/cluster/approval-rules.ts';
import { isAbout, newApproval } from '../../runtime/approvals/objects.ts';
import { isSameQuestion } from '../../runtime/approvals/rules.ts';
import type { WholeObjectRules } from '../../runtime/approvals/whole-object.ts';
import { isPaused, type ManagedObject } from '../../runtime/lifecycle.ts';
import { fetchTarget, targetError, type Target } from '../hub/targets.ts';
import type { GivenDecision, PreparedDecision } from './decision.ts';
import { fetchUndecidedOf } from './undecided.ts';

export const wholeObjectRulesByKind = new Map<Kind, WholeObjectRules<ManagedObject>>([
  [clusterClaims, claimApprovalRules],
  [clusterUpdateClaims, updateClaimApprovalRules],
  [clusters, clusterApprovalRules],
]);

export const wholeKinds = [...wholeObjectRulesByKind.keys()];

/** `named` is the Approval that the user gave instead of its subject. Undefined if the object has this answer already. */
export async function prepareWholeDecision(
  hub: KubeClient,
  target: Target,
  given: GivenDecision,
  named?: Approval,
): Promise<PreparedDecision | undefined> {
  const { kind } = target.kind;
  const rules = required(wholeObjectRulesByKind.get(target.kind), `a way to decide on a ${kind}`);
  if (given.stage !== undefined || given.revision !== undefined) {
    throw targetError(target, 'has no stages; leave out --stage and --revision');
  }
  const object: ManagedObject = await fetchTarget(hub, target);
  checkGeneration(target, object.metadata.generation, given.generation);
  checkGeneration(target, object.metadata.generation, named?.spec.subject.generation);
  if (rules.answerIn(object) === given.answer) return undefined;
  const refusal = rules.refusalOf(object, given.answer);
  if (refusal) throw targetError(target, refusal);

  const request = rules.requestOf(object);
  const approval =
    named ??
    (await fetchUndecidedOf(hub, target)).find(
      (each) => isAbout(each, kind, object) && isSameQuestion(each.spec, request),
    ) ??
    newApproval(kind, object, request, rules.diffOf(object));
  return {
    approval,
    remarks: given.answer === 'Approved' ? warningsFor(object) : [],
    // Slipway would do this a moment later. Doing it here lets the next line of a script count on it.
    afterwards: () =>
      retryOnConflict(async () => {
        const live: ManagedObject = await fetchTarget(hub, target);
        const status =
          isAbout(approval, kind, live) && rules.statusAfter(live, approval.spec, given);
        if (!status) {
          throw targetError(
            target,
            'changed while you decided, so the decision has no effect; read it again',
          );
        }
        if (status === live.status) return;
        const decided: ManagedObject = { ...live, status };
        await hub.replace(target.kind, decided, 'status').catch(ignoring(403));
      }),
  };
}

export function checkGeneration(target: Target, actual?: number, expected?: number): void {
  if (expected === undefined || expected === actual) return;
  throw targetError(
    target,
    `is at generation ${actual}, not ${expected}; read it again before you decide`,
  );
}

/** Why the approval will have no effect yet, as far as the object shows. */
function warningsFor(object: ManagedObject): string[] {
  if (isPaused(object)) return ['It is paused, so nothing happens until you run "slipway resume"'];
  // A waiting claim has its problem only in its message, and an approver may not read what caused it.
  const message = object.status?.message ?? '';
  const start = Math.max(message.indexOf(CANNOT_BUILD), message.indexOf(CANNOT_APPLY));
  return start < 0 ? [] : [`But ${message.slice(start)}`];
}
