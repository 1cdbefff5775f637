// What a Distribution or an Application asks of approvers. It follows from the status alone.
import { LAST_STAGE } from '../../../api/constants.ts';
import type { RolloutStatus } from '../../../api/rollout.ts';
import { digest } from '../../../common/digest.ts';
import { formatList } from '../../../common/text.ts';
import type { ApprovalRequest } from '../../../runtime/approvals/rules.ts';
import { clustersBehind, gateEditRequests } from '../../../runtime/stages/gates.ts';
import type { Deliverable } from '../../content/content.ts';
import { rolloutInForceOf } from '../../rollouts/gates.ts';
import { groupByContent, ProtectedContent } from '../../rollouts/protection.ts';
import { currentDigestOf } from '../../rollouts/revisions.ts';

export interface ContentRequest extends ApprovalRequest {
  /** The digest of the content that is asked for. */
  content?: string;
}

/** Includes the requests that have been rejected. */
export function allRequestsOf(object: Deliverable): ContentRequest[] {
  const { spec, status } = object;
  if (!status?.gates && !status?.protection && !status?.rollout) return [];
  return [
    ...stageRequestsOf(object),
    ...protectionRequestsOf(object),
    ...gateEditRequests(status.gates, spec.rollout, clustersOf(object)),
  ];
}

/** The stages that `status.approvals` opens to the current revision. */
export const approvedStagesOf = ({ status }: Deliverable): string[] =>
  (status?.approvals ?? [])
    .filter(({ revision }) => revision === status?.rollout?.revision)
    .map(({ stage }) => stage);

function stageRequestsOf(object: Deliverable): ContentRequest[] {
  const { rollout, protection } = object.status ?? {};
  const inForce = rolloutInForceOf(object);
  if (!inForce || rollout?.phase !== 'Progressing') return [];
  const content = new ProtectedContent(object);
  const lacksApproval = (name: string): boolean =>
    !content.isApproved(name, currentDigestOf(rollout));
  const unapproved = new Set(protection?.targets.filter(lacksApproval));
  const approved = approvedStagesOf(object);
  const isProtectedStage = (stage: string): boolean =>
    clustersOf(object, stage).some((cluster) => unapproved.has(cluster));

  const stages = [...(inForce.stages ?? []), { name: LAST_STAGE, requireApproval: false }];
  const names = stages.map(({ name }) => name);
  const waiting = stages
    .filter(
      ({ name, requireApproval }) =>
        isProtectedStage(name) || (requireApproval && !approved.includes(name)),
    )
    .map(({ name }) => name)
    .filter((name) => !rollout.passed.includes(name));
  return waiting.map((stage) => {
    const reached = clustersBehind(
      stage,
      names,
      (each) => waiting.includes(each),
      (each) => clustersOf(object, each),
    );
    // So that a later failover needs no approval of its own.
    const standby = isProtectedStage(stage)
      ? (protection?.standby.filter(lacksApproval) ?? [])
      : [];
    return {
      ...stageRequestOf(object, rollout, stage),
      clusters: [...new Set([...reached, ...standby])].sort(),
    };
  });
}

export const stageRequestOf = (
  object: Deliverable,
  rollout: RolloutStatus,
  stage: string,
): ContentRequest => ({
  topic: 'Stage',
  change: `revision ${rollout.revision}`,
  revision: rollout.revision,
  stage,
  content: currentDigestOf(rollout),
  summary: `let revision ${rollout.revision} enter stage ${stage}`,
  clusters: clustersOf(object, stage),
  isUpcoming: rollout.stage !== stage || rollout.step !== 'AwaitingApproval',
});

/** For the protected clusters that are due content for which no stage asks. */
function protectionRequestsOf(object: Deliverable): ContentRequest[] {
  const { rollout, protection } = object.status ?? {};
  if (!protection) return [];
  const content = new ProtectedContent(object);
  const unapproved = groupByContent([...protection.targets, ...protection.standby], (name) =>
    content.isApproved(name, content.dueOn(name)) ? undefined : content.dueOn(name),
  );
  const targets = new Set(protection.targets);
  return unapproved.map(({ digest: due, clusters }) => {
    const revision = rollout?.history.find((entry) => entry.digest === due)?.revision;
    const what = revision ? `revision ${revision}` : 'new content';
    const verb = clusters.some((name) => targets.has(name)) ? 'reach' : 'fail over to';
    return {
      topic: 'ProtectedClusters',
      change: changeOf(protection.salt, due),
      revision,
      content: due,
      summary: `let ${what} ${verb} the protected ${clusters.length > 1 ? 'clusters' : 'cluster'} ${formatList(clusters)}`,
      clusters,
    };
  });
}

/** An approver sees all of the content but its Secrets, and could guess a weak one from a plain digest. */
export const changeOf = (salt: string, content: string): string => digest([salt, content]);

/** The clusters of one stage, or of all. */
const clustersOf = ({ status }: Deliverable, stage?: string): string[] =>
  (status?.copies ?? [])
    .filter((group) => stage === undefined || group.stage === stage)
    .flatMap(({ clusters }) => clusters)
    .sort();
