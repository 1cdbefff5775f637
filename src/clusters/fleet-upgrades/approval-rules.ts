// How a FleetUpgrade asks for approvals, and how a decision is written into its status.
import { LAST_STAGE } from '../../api/constants.ts';
import type { FleetUpgrade } from '../../api/fleet-upgrade.ts';
import { registeredName } from '../../api/names.ts';
import { provisionedClusters } from '../../api/provisioned-cluster.ts';
import { isOlder } from '../../common/versions.ts';
import { boundedDiff } from '../../runtime/approvals/diff.ts';
import { rejectionOf, rejectionsAfter } from '../../runtime/approvals/rejections.ts';
import { type ApprovalRequest, type ApprovalRules } from '../../runtime/approvals/rules.ts';
import {
  clustersBehind,
  gateEditOf,
  gateEditRequests,
  hasGates,
} from '../../runtime/stages/gates.ts';
import { approvedStagesOf, stagesInForceOf } from './controls.ts';

export const fleetUpgradeApprovalRules: ApprovalRules<FleetUpgrade> = {
  mayAsk: ({ spec, status }) => hasGates(spec) || status?.gates !== undefined,

  requestsOf: (upgrade) => allRequestsOf(upgrade).filter((each) => !rejectionOf(upgrade, each)),

  async fetchDiff({ spec, status }, { topic, clusters }, hub) {
    if (topic === 'GateEdit') {
      return boundedDiff([
        { what: 'spec.stages', before: status?.gates?.stages, after: spec.stages },
      ]);
    }
    const names = new Set(clusters);
    const versions = (await hub.list(provisionedClusters))
      .map(({ metadata, spec: { version } }) => ({
        name: registeredName(metadata.name, metadata.namespace),
        version,
      }))
      .filter(({ name, version }) => names.has(name) && isOlder(version, spec.version));
    return boundedDiff(
      versions.map(({ name, version }) => ({
        what: `Cluster ${name}`,
        before: { version },
        after: { version: spec.version },
      })),
    );
  },

  statusAfter(upgrade, asked, decision) {
    const { spec, status } = upgrade;
    if (decision.answer === 'Rejected') {
      const rejections = rejectionsAfter(upgrade, allRequestsOf(upgrade), asked, decision);
      return rejections && { ...status, rejections };
    }
    if (asked.topic === 'GateEdit') {
      const gates = { stages: spec.stages };
      return asked.change === gateEditOf(spec) ? { ...status, gates } : undefined;
    }
    if (asked.change !== spec.version || asked.stage === undefined) return undefined;
    const stages = new Set([...approvedStagesOf(upgrade), asked.stage]);
    return { ...status, approvals: [...stages].map((stage) => ({ version: spec.version, stage })) };
  },

  decisionsIn: (upgrade) =>
    approvedStagesOf(upgrade).map((stage) => ({
      request: stageRequestOf(upgrade, stage),
      answer: 'Approved',
      isNew: false,
    })),
};

/** Includes the requests that have been rejected. */
export function allRequestsOf(upgrade: FleetUpgrade): ApprovalRequest[] {
  const { spec, status } = upgrade;
  const isUnderway = status?.phase === 'Progressing' && status.version === spec.version;
  const behind = new Set([...approvedStagesOf(upgrade), ...(status?.passed ?? [])]);
  const stages = stagesInForceOf(upgrade);
  const names = [...stages.map(({ name }) => name), LAST_STAGE];
  const waiting = stages
    .filter(({ name, requireApproval }) => isUnderway && requireApproval && !behind.has(name))
    .map(({ name }) => name);
  return [
    ...waiting.map((stage) => ({
      ...stageRequestOf(upgrade, stage),
      clusters: clustersBehind(
        stage,
        names,
        (each) => waiting.includes(each),
        (each) => clustersOf(upgrade, each),
      ),
    })),
    ...gateEditRequests(status?.gates, spec, clustersOf(upgrade)),
  ];
}

function stageRequestOf(upgrade: FleetUpgrade, stage: string): ApprovalRequest {
  const { spec, status } = upgrade;
  return {
    topic: 'Stage',
    change: spec.version,
    stage,
    summary: `let stage ${stage} upgrade to ${spec.version}`,
    clusters: clustersOf(upgrade, stage),
    isUpcoming: status?.stage !== stage || status.step !== 'AwaitingApproval',
  };
}

/** The clusters of one stage, or of all. */
const clustersOf = ({ status }: FleetUpgrade, stage?: string): string[] =>
  (status?.clusters ?? [])
    .filter((group) => stage === undefined || group.stage === stage)
    .flatMap(({ names }) => names)
    .sort();
