// Decides what happens to an update claim. Whatever is read here must be covered by inputs.ts, or a
// change to it will not wake the workflow.
import type { ClusterUpdateClaim } from '../../api/cluster-update-claim.ts';
import type { ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import type { Report } from '../../api/status.ts';
import { catchProblem, type Problem } from '../../common/failures.ts';
import { isPaused } from '../../runtime/lifecycle.ts';
import { checkLabelsAllowed, describeLabels } from '../accounts/allowed-labels.ts';
import { decideAutoApproval, type AutoApproval } from '../accounts/auto-approval.ts';
import { checkLimits } from '../accounts/limits.ts';
import { needsHumanApprover } from '../approval/foreign-approval.ts';
import { approversReasonFor, UPDATE_CLAIM_REASONS } from '../approval/reasons.ts';
import { atVersion, pathTo } from '../blueprint/blueprint.ts';
import {
  askedBy,
  changedBy,
  describeAsked,
  describeDimensions,
  differingFields,
  dimensionsOf,
  hasWhatIsAsked,
  poolsNamedBy,
  type Dimensions,
} from '../dimensions.ts';
import { differingPools, resizedBy } from '../pools/changes.ts';
import {
  hasEarlierTurn,
  isLastChangeOf,
  sizeChangeOf,
  type ClusterWithReport,
  type ObservedUpdate,
  type PendingUpdate,
} from './observed-state.ts';
import { recordedDimensionsOf, recordedProblemOf, stalePoolsOf } from './status.ts';

export interface PendingUpdateCheck {
  stage: 'Undecided' | 'Approved';
  /** The cluster's dimensions now. */
  current: Dimensions;
  /** A digest of the sizes that an approval now would cover. */
  sizes?: string;
  /** Why the claim cannot be applied. */
  problem?: Problem;
  /** Whether the account's limits approve it without an approver. */
  canAutoApprove?: boolean;
  /** A sentence that says why the machines that it adds are too large for that. */
  oversize?: string;
  /** What an approved claim waits for. */
  queuedBehind?: string;
}

export type UpdateCheck =
  | { stage: 'Applied'; progress: Report }
  | { stage: 'Rejected'; approversReason?: string }
  | { stage: 'Error'; problem: Problem }
  | PendingUpdateCheck;

export function checkUpdate(claim: ClusterUpdateClaim, observed: ObservedUpdate): UpdateCheck {
  switch (observed.stage) {
    case 'Completed':
      return { stage: 'Applied', progress: completedReport(claim) };
    case 'Applied':
      return { stage: 'Applied', progress: progressReport(claim, observed.target) };
    case 'Rejected': {
      const approversReason = approversReasonFor(claim, 'Rejected', UPDATE_CLAIM_REASONS);
      return { stage: 'Rejected', approversReason };
    }
    case 'Error':
      return { stage: 'Error', problem: recordedProblemOf(claim) ?? UNKNOWN_PROBLEM };
    case 'ClusterDeleting': {
      const message = `cluster ${claim.spec.clusterName} is being deleted; delete this claim`;
      return { stage: 'Error', problem: { reason: 'ClusterDeleting', message } };
    }
    case 'ClusterMissing':
      return { stage: 'Error', problem: missingClusterProblem(claim, observed.isRegistered) };
    default:
      return checkPending(claim, observed);
  }
}

const completedReport = (claim: ClusterUpdateClaim): Report => ({
  state: 'Ready',
  reason: 'Completed',
  message: `Cluster ${claim.spec.clusterName} was updated to ${describeAsked(claim)}`,
});

function progressReport(claim: ClusterUpdateClaim, target: ClusterWithReport | undefined): Report {
  const overtaken = (how: string): Report => ({
    state: 'NotReady',
    reason: 'Overtaken',
    message: `This claim was applied, but cluster ${claim.spec.clusterName} ${how} before the change was complete`,
  });
  if (!target) return overtaken('was deleted');
  const { cluster, report } = target;
  const { spec, status } = cluster;
  const hasReached = status?.version !== undefined && hasWhatIsAsked(claim, dimensionsOf(status));
  const isStillAtWork =
    (report.state === 'Progressing' || report.state === 'Stalled') &&
    isLastChangeOf(claim, cluster);
  if (hasReached && !isStillAtWork) return completedReport(claim);
  if (!hasWhatIsAsked(claim, dimensionsOf(spec))) return overtaken('was changed again');
  if (!status?.lastError) return report;
  return { ...report, message: `${report.message}; ${status.lastError}` };
}

/** For a claim that something other than Slipway has put in Error. */
const UNKNOWN_PROBLEM: Problem = {
  reason: 'Error',
  message:
    'this claim failed an earlier check. Nothing was changed; edit the claim, or approve it again',
};

function missingClusterProblem(
  { metadata: { namespace }, spec: { clusterName } }: ClusterUpdateClaim,
  isRegistered: boolean,
): Problem {
  if (isRegistered) {
    return {
      reason: 'NotBuiltHere',
      message: `Cluster ${clusterName} was registered, and not built from a claim; change it with the tools that built it`,
    };
  }
  return {
    reason: 'ClusterNotFound',
    message: `namespace ${namespace} has no cluster ${clusterName}; correct spec.clusterName, or make this claim again once the cluster exists`,
  };
}

function checkPending(claim: ClusterUpdateClaim, pending: PendingUpdate): PendingUpdateCheck {
  const { stage, cluster } = pending;
  const current = dimensionsOf(cluster.spec);
  const problem = findProblem(claim, pending);
  if (problem) return { stage, current, problem };
  const sizes = pending.poolPlan?.sizes;
  if (stage === 'Approved') {
    return { stage, current, sizes, queuedBehind: describeWorkAhead(claim, pending) };
  }
  const { isGranted, oversize } = autoApprovalOf(claim, pending);
  return {
    stage,
    current,
    sizes,
    canAutoApprove: isGranted && !needsHumanApprover(claim),
    oversize,
  };
}

function autoApprovalOf(
  claim: ClusterUpdateClaim,
  { cluster, blueprint, defaultSizes, poolPlan }: PendingUpdate,
): AutoApproval {
  if (!blueprint) return { isGranted: false };
  const spec = { ...changedBy(claim, cluster.spec), ...poolPlan?.fields };
  // An image that the spec names holds for one version. New machines have the cluster's, or the one it is going to.
  const decisions = [cluster.status?.version ?? cluster.spec.version, spec.version].map((version) =>
    decideAutoApproval({
      ...blueprint,
      namespace: claim.metadata.namespace,
      defaults: defaultSizes,
      from: cluster.spec,
      spec: atVersion({ ...blueprint, cluster: { ...cluster, spec } }, version).cluster.spec,
      resized: resizedBy(claim.spec.updatedWorkerPools),
    }),
  );
  return decisions.find(({ isGranted }) => !isGranted) ?? { isGranted: true };
}

function findProblem(claim: ClusterUpdateClaim, pending: PendingUpdate): Problem | undefined {
  const { cluster, blueprint } = pending;
  if (!blueprint) {
    return {
      reason: 'AccountNotFound',
      message: `CloudAccount ${cluster.spec.accountName} was deleted; an administrator must create it again`,
    };
  }
  const asked = askedBy(claim);
  return (
    staleProblem(claim, cluster) ??
    stalePoolProblem(claim, cluster) ??
    pending.poolPlan?.problem ??
    resizedSinceApprovalProblem(claim, pending) ??
    heldLabelProblem(pending) ??
    catchProblem(() => {
      if (asked.version) pathTo(blueprint, asked.version);
      if (asked.clusterLabels) {
        checkLabelsAllowed(blueprint.account, {
          from: cluster.spec.clusterLabels,
          to: asked.clusterLabels,
        });
      }
      checkLimits(sizeChangeOf(claim, pending, blueprint.account));
    })
  );
}

function heldLabelProblem({ cluster, heldLabels: [key] = [] }: PendingUpdate): Problem | undefined {
  if (key === undefined) return undefined;
  return {
    reason: 'LabelNotAllowed',
    message: `an administrator has set the label ${key} on the Cluster of ${cluster.spec.clusterName}, and that value stays; ask them to change or remove it`,
  };
}

/** A claim is stale if a field that it sets has changed since the claim was made. Other fields may change freely. */
function staleProblem(
  claim: ClusterUpdateClaim,
  { spec }: ProvisionedCluster,
): Problem | undefined {
  const recorded = recordedDimensionsOf(claim) ?? {};
  const field = differingFields(recorded, dimensionsOf(spec)).find(
    (each) => each in askedBy(claim),
  );
  if (!field) return undefined;
  const [before, now] = [recorded, dimensionsOf(spec)].map((dimensions) =>
    field === 'clusterLabels' ? describeLabels(dimensions[field] ?? {}) : dimensions[field],
  );
  return {
    reason: field === 'version' ? 'StaleVersion' : 'Stale',
    message: `${field} of cluster ${spec.clusterName} has gone from ${before} to ${now} since this claim was made, and the claim would undo that; make a new claim`,
  };
}

function stalePoolProblem(
  claim: ClusterUpdateClaim,
  { spec }: ProvisionedCluster,
): Problem | undefined {
  const [pool] = stalePoolsOf(claim, spec);
  if (!pool) return undefined;
  return {
    reason: 'StalePool',
    message: `pool ${pool} of cluster ${spec.clusterName} has been changed since this claim was made, and the claim could undo that; make a new claim`,
  };
}

/** A team can edit its own templates while its claim is queued. */
function resizedSinceApprovalProblem(
  claim: ClusterUpdateClaim,
  { stage, poolPlan }: PendingUpdate,
): Problem | undefined {
  const approved = stage === 'Approved' ? claim.status?.poolSizes : undefined;
  if (!approved || approved === poolPlan?.sizes) return undefined;
  return {
    reason: 'SizeChanged',
    message: `the machines for pool ${poolsNamedBy(claim).join(' or ')} no longer have the size that they had when this claim asked for its approval, because a template, the pool or the default pool has been edited; check their size`,
  };
}

/**
 * A cluster takes one change at a time, in the order of approval. If a change has stalled, queued claims
 * wait. A claim that sets one of the same fields or pools goes ahead, so that the stalled change can be corrected.
 */
function describeWorkAhead(
  claim: ClusterUpdateClaim,
  { cluster, report, queue }: PendingUpdate,
): string | undefined {
  const { metadata, spec, status } = cluster;
  if (!status?.version) return 'the build of the cluster';
  if (isPaused(cluster)) {
    return `a pause of the cluster; run "slipway resume provisionedcluster/${metadata.name}" to end it`;
  }
  const wanted = dimensionsOf(spec);
  const unfinished = differingFields(wanted, dimensionsOf(status));
  const targets = Object.fromEntries(unfinished.map((field) => [field, wanted[field]]));
  const unfinishedPools = differingPools(spec.workerPools, status.workerPools);
  const changes = [
    unfinished.length > 0 && describeDimensions(targets),
    ...unfinishedPools.map((name) => `pool ${name}`),
  ].filter(Boolean);
  const work =
    changes.length > 0 ? `the change to ${changes.join(', ')}` : 'other work on the cluster';
  if (report.state === 'Progressing') return work;

  const mayGoAhead = (each: ClusterUpdateClaim): boolean =>
    changes.length === 0 ||
    unfinished.some((field) => field in askedBy(each)) ||
    poolsNamedBy(each).some((name) => unfinishedPools.includes(name));
  if (!mayGoAhead(claim)) return `${work}, which has stopped`;
  // The last change must be recorded as applied first, since the next one overwrites its annotation.
  const earlier = queue.find(
    (other) =>
      isLastChangeOf(other, cluster) || (mayGoAhead(other) && hasEarlierTurn(other, claim)),
  );
  return earlier && `update claim ${earlier.metadata.name}`;
}
