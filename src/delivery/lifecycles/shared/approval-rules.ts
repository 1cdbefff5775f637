// How Distributions and Applications show their requests, and how a decision is written into their status.
import type { ApprovalSpec } from '../../../api/approval.ts';
import type { DeliveryStatus, Protection } from '../../../api/delivery.ts';
import { catchProblem } from '../../../common/failures.ts';
import { formatList } from '../../../common/text.ts';
import { boundedDiff, type Change } from '../../../runtime/approvals/diff.ts';
import { rejectionOf, rejectionsAfter } from '../../../runtime/approvals/rejections.ts';
import {
  isSameQuestion,
  type ApprovalRequest,
  type ApprovalRules,
} from '../../../runtime/approvals/rules.ts';
import type { ObjectReader } from '../../../runtime/readers.ts';
import { gateEditOf, hasGates } from '../../../runtime/stages/gates.ts';
import { changesBetween } from '../../content/content-changes.ts';
import { Rendering, type Deliverable } from '../../content/content.ts';
import { ownerIdOf } from '../../intent/owner-id.ts';
import {
  contentsIn,
  digestOfRevision,
  ProtectedContent,
  withApproved,
} from '../../rollouts/protection.ts';
import { fetchStoredContent } from '../../rollouts/revision-secrets.ts';
import { currentDigestOf } from '../../rollouts/revisions.ts';
import { copiesIn } from '../../sync/copies.ts';
import { allRequestsOf, approvedStagesOf, changeOf, stageRequestOf } from './approval-requests.ts';

/** The clusters of one request seldom hold different contents. Past this many, the new content is shown whole. */
const MAX_COMPARISONS = 3;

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

async function fetchDiff(
  object: Deliverable,
  request: ApprovalRequest,
  hub: ObjectReader,
): Promise<string> {
  const { metadata, spec, status } = object;
  if (request.topic === 'GateEdit') {
    const [before, after] = [status?.gates?.stages, spec.rollout?.stages];
    return boundedDiff([{ what: 'spec.rollout.stages', before, after }]);
  }
  // Content that a later release refuses to render is shown as if it were not stored.
  const fetch = async (digest: string | undefined) => {
    const content = digest ? await fetchStoredContent(hub, ownerIdOf(object), digest) : undefined;
    return content && !catchProblem(() => new Rendering(content, metadata)) ? content : undefined;
  };
  const asked = allRequestsOf(object).find((each) => isSameQuestion(each, request))?.content;
  const after = await fetch(asked);
  if (!after) return '[not shown: the stored content is gone, or cannot be rendered]';

  const found = [...clustersByHeldContent(object, request.clusters)];
  const groups = found.length > MAX_COMPARISONS ? [[undefined, request.clusters] as const] : found;
  const changes: Change[] = [];
  for (const [held, clusters] of groups) {
    const where = groups.length > 1 ? ` on ${formatList(clusters, 3)}` : '';
    const differences = changesBetween(await fetch(held), after, metadata);
    changes.push(...differences.map((change) => ({ ...change, what: change.what + where })));
  }
  return boundedDiff(changes);
}

/** A cluster that holds nothing comes first, since the comparison with nothing shows all of the content. */
function clustersByHeldContent(
  object: Deliverable,
  clusters: readonly string[],
): Map<string | undefined, string[]> {
  const { rollout, copies, protection } = object.status ?? {};
  const stable = digestOfRevision(rollout, rollout?.stableRevision);
  if (clusters.length === 0) return new Map([[stable, []]]);
  const records = copiesIn(copies);
  const content = new ProtectedContent(object);
  const guarded = new Set([...(protection?.targets ?? []), ...(protection?.standby ?? [])]);
  const byContent = Map.groupBy(clusters, (name) => {
    if (guarded.has(name)) return content.allowedOn(name);
    return digestOfRevision(rollout, records.get(name)?.revision);
  });
  return new Map([...byContent].sort(([a = ''], [b = '']) => (a < b ? -1 : 1)));
}
