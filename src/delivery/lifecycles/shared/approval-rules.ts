// How a decision on a Distribution or an Application is written into its status.
import type { ApprovalSpec } from '../../../api/approval.ts';
import type { DeliveryStatus, Protection } from '../../../api/delivery.ts';
import { rejectionOf, rejectionsAfter } from '../../../runtime/approvals/rejections.ts';
import type { ApprovalRules } from '../../../runtime/approvals/rules.ts';
import { gateEditOf, hasGates } from '../../../runtime/stages/gates.ts';
import type { Deliverable } from '../../content/content.ts';
import { contentsIn, withApproved } from '../../rollouts/protection.ts';
import { currentDigestOf } from '../../rollouts/revisions.ts';
import { fetchDiff } from './approval-diff.ts';
import { allRequestsOf, approvedStagesOf, changeOf, stageRequestOf } from './approval-requests.ts';

export const deliveryApprovalRules = <T extends Deliverable>(): ApprovalRules<T> => ({
  mayAsk: ({ spec, status }) =>
    hasGates(spec.rollout) || Boolean(status?.gates ?? status?.protection),

  requestsOf: (object) => allRequestsOf(object).filter((each) => !rejectionOf(object, each)),

  fetchDiff,

  statusAfter(object, asked, decision) {
    if (decision.answer === 'Rejected') {
      const rejections = rejectionsAfter(object, allRequestsOf(object), asked, decision);
      return rejections && { ...object.status, rejections };
    }
    const fields = fieldsAfterApproval(object, asked);
    return fields && { ...object.status, ...fields };
  },

  decisionsIn(object) {
    const rollout = object.status?.rollout;
    if (!rollout) return [];
    // A stage that has gained a protected cluster asks again.
    const asking = new Set(allRequestsOf(object).map(({ stage }) => stage));
    return approvedStagesOf(object)
      .filter((stage) => !asking.has(stage))
      .map((stage) => ({
        request: stageRequestOf(object, rollout, stage),
        answer: 'Approved',
        isNew: false,
      }));
  },
});

function fieldsAfterApproval(object: Deliverable, asked: ApprovalSpec): DeliveryStatus | undefined {
  const { rollout, protection, gates } = object.status ?? {};
  switch (asked.topic) {
    case 'GateEdit':
      // Even without a gate, the field stays until the next report, which withdraws the other Approvals.
      return gates && asked.change === gateEditOf(object.spec.rollout)
        ? { gates: { ...gates, stages: object.spec.rollout?.stages } }
        : undefined;
    case 'Stage': {
      const { revision, stage } = asked;
      const content = rollout && currentDigestOf(rollout);
      if (!content || !stage || revision === undefined || revision !== rollout.revision) {
        return undefined;
      }
      const stages = new Set([...approvedStagesOf(object), stage]);
      return {
        approvals: [...stages].map((name) => ({ revision, stage: name })),
        protection: protection && approve(protection, content, asked.clusters),
      };
    }
    case 'ProtectedClusters': {
      if (!protection) return undefined;
      const stored = [
        ...contentsIn(protection),
        ...(rollout?.history ?? []).map(({ digest }) => digest),
      ];
      const content = stored.find((each) => changeOf(protection.salt, each) === asked.change);
      return content ? { protection: approve(protection, content, asked.clusters) } : undefined;
    }
    case 'Request':
    case 'Restore':
      return undefined;
  }
}

/** Only the clusters that the approver was shown are approved, whatever the targets are by now. */
function approve(protection: Protection, content: string, shown: readonly string[]): Protection {
  const guarded = new Set([...protection.targets, ...protection.standby]);
  const clusters = shown.filter((name) => guarded.has(name));
  if (clusters.length === 0) return protection;
  return { ...withApproved(protection, content, clusters), serial: protection.serial + 1 };
}
