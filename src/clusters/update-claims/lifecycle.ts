import { cloudAccounts } from '../../api/cloud-account.ts';
import { clusterUpdateClaims, type ClusterUpdateClaim } from '../../api/cluster-update-claim.ts';
import { clusters } from '../../api/cluster.ts';
import { annotations, isOpenTo, registeredName, STATUS_COPY_FINALIZER } from '../../api/names.ts';
import { provisionedClusters, type ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import { reportFromConditions, type Report } from '../../api/status.ts';
import { catchProblem, type Problem } from '../../common/failures.ts';
import { isPaused, type Lifecycle } from '../../runtime/lifecycle.ts';
import type { ObjectReader } from '../../runtime/readers.ts';
import { checkLimits, limitFor } from '../accounts/limits.ts';
import { decisionOnUpdateClaim } from '../approval/decision.ts';
import {
  approvalOriginOf,
  isApprovedElsewhere,
  needsHumanApprover,
} from '../approval/foreign-approval.ts';
import { approversReasonFor, statusReasonFor, UPDATE_CLAIM_REASONS } from '../approval/reasons.ts';
import { foreignApprovalReport } from '../approval/reports.ts';
import { blueprintOf, pathTo } from '../blueprint/blueprint.ts';
import type { Platforms } from '../blueprint/platform.ts';
import { currentReportOf } from '../provisioned/current-report.ts';
import {
  askedBy,
  describeDimensions,
  differences,
  dimensionsOf,
  staleness,
  type Dimensions,
} from './update-claim.ts';

export type UpdateClaimInputs =
  | { stage: 'Applied'; progress: Report }
  | { stage: 'Rejected'; words?: string }
  | { stage: 'Error'; problem: Problem }
  | {
      stage: 'Undecided' | 'Approved';
      current: Dimensions;
      /** Why it could not be applied as things stand. */
      problem?: Problem;
      queuedBehind?: string;
      approvesItself?: true;
    };

export interface UpdateClaimDetails {
  phase: 'Awaiting' | 'Approved' | 'Rejected' | 'Error';
  current?: Dimensions;
  isApplied?: true;
}

/** On the cluster, written with the change itself. */
export const signatureOf = ({ metadata }: ClusterUpdateClaim): string =>
  `${metadata.name}/${metadata.uid}`;

const hasReceipt = ({ status }: ClusterUpdateClaim): boolean => status?.appliedAt !== undefined;

const isLastChangeOf = (
  claim: ClusterUpdateClaim,
  cluster: ProvisionedCluster | undefined,
): boolean => cluster?.metadata.annotations?.[annotations.updatedBy] === signatureOf(claim);

const fetchCluster = (
  { metadata, spec }: ClusterUpdateClaim,
  hub: ObjectReader,
): Promise<ProvisionedCluster | undefined> =>
  hub.get(provisionedClusters, { namespace: metadata.namespace, name: spec.clusterName });

export const createUpdateClaimLifecycle = (
  platforms: Platforms,
): Lifecycle<ClusterUpdateClaim, UpdateClaimInputs, UpdateClaimDetails> => ({
  kind: clusterUpdateClaims,
  finalizers: [STATUS_COPY_FINALIZER],
  approval: decisionOnUpdateClaim,
  keepsStatusFor: () => 'this spec',

  async missingAfterRestore(claim, hub) {
    const { phase, completedAt } = claim.status ?? {};
    const isOpen = (phase === 'Awaiting' || phase === 'Approved') && !completedAt;
    return isOpen && !(await fetchCluster(claim, hub))
      ? `ProvisionedCluster ${claim.spec.clusterName}`
      : undefined;
  },

  async refuseForeignApproval(claim, hub) {
    const wouldApply = decisionOnUpdateClaim(claim) === 'Approved' && !hasReceipt(claim);
    if (!wouldApply || !(await isApprovedElsewhere(claim, hub))) return undefined;
    return foreignApprovalReport(
      `This claim was approved on another hub or before a backup. It may have been applied already, and cluster ${claim.spec.clusterName} may have been changed since. Nothing was changed here; approve the claim again if you still want the change`,
    );
  },

  async readInputs(claim, hub) {
    const { status } = claim;
    if (status?.completedAt) return { stage: 'Applied', progress: completed(claim) };
    const cluster = await fetchCluster(claim, hub);
    if (hasReceipt(claim) || isLastChangeOf(claim, cluster)) {
      return { stage: 'Applied', progress: await progressOf(claim, cluster, hub, platforms) };
    }
    const decision = decisionOnUpdateClaim(claim);
    if (decision === 'Rejected') {
      return { stage: decision, words: approversReasonFor(claim, decision, UPDATE_CLAIM_REASONS) };
    }
    if (!cluster || cluster.metadata.deletionTimestamp) {
      return { stage: 'Error', problem: await absence(claim, cluster, hub) };
    }
    if (decision === 'Error') {
      const { reason = 'Error', message = '' } = reportFromConditions(status?.conditions) ?? {};
      return { stage: decision, problem: { reason, message } };
    }
    return {
      stage: decision,
      current: dimensionsOf(cluster.spec),
      ...(await assess(claim, cluster, hub, platforms)),
      queuedBehind:
        decision === 'Approved' ? await aheadOf(claim, cluster, hub, platforms) : undefined,
    };
  },

  toStatus(claim, report, now) {
    const { status = {} } = claim;
    const {
      phase = decisionOnUpdateClaim(claim) === 'Undecided' ? 'Awaiting' : status.phase,
      current,
      isApplied,
    } = report.details ?? {};
    const seen =
      current && isUnrecorded(claim)
        ? {
            currentVersion: current.version,
            currentMasterNum: current.masterNum,
            currentWorkerNum: current.workerNum,
          }
        : {};
    return {
      ...status,
      ...seen,
      phase,
      reason: statusReasonFor(claim, phase, report, UPDATE_CLAIM_REASONS),
      ...approvalOriginOf(claim, report, phase === 'Approved'),
      approvedAt: phase === 'Approved' ? (status.approvedAt ?? now) : undefined,
      appliedAt: status.appliedAt ?? (isApplied && now),
      completedAt: status.completedAt ?? (report.state === 'Ready' ? now : undefined),
    };
  },
});

/** Whether its status has yet to take the cluster's present values. */
const isUnrecorded = (claim: ClusterUpdateClaim): boolean =>
  claim.status?.currentVersion === undefined ||
  (claim.status.observedGeneration !== claim.metadata.generation &&
    decisionOnUpdateClaim(claim) === 'Undecided');

const completed = (claim: ClusterUpdateClaim): Report => ({
  state: 'Ready',
  reason: 'Completed',
  message: `Cluster ${claim.spec.clusterName} was taken to ${describeDimensions(askedBy(claim))}`,
});

async function progressOf(
  claim: ClusterUpdateClaim,
  cluster: ProvisionedCluster | undefined,
  hub: ObjectReader,
  platforms: Platforms,
): Promise<Report> {
  const asked = askedBy(claim);
  const overtaken = (how: string): Report => ({
    state: 'NotReady',
    reason: 'Overtaken',
    message: `It was applied, but cluster ${claim.spec.clusterName} ${how} before it was complete`,
  });
  if (!cluster || cluster.metadata.deletionTimestamp) return overtaken('was deleted');
  const report = await currentReportOf(cluster, hub, platforms);
  const isFinishing =
    (report.state === 'Progressing' || report.state === 'Stalled') &&
    isLastChangeOf(claim, cluster);
  if (cluster.status?.version && differences(asked, cluster.status).length === 0 && !isFinishing) {
    return completed(claim);
  }
  if (differences(asked, cluster.spec).length > 0) return overtaken('was changed again');
  const { lastError } = cluster.status ?? {};
  return { ...report, message: lastError ? `${report.message}; ${lastError}` : report.message };
}

async function absence(
  { metadata: { namespace }, spec: { clusterName: name } }: ClusterUpdateClaim,
  cluster: ProvisionedCluster | undefined,
  hub: ObjectReader,
): Promise<Problem> {
  if (cluster) {
    return {
      reason: 'ClusterDeleting',
      message: `cluster ${name} is being deleted; delete this claim`,
    };
  }
  const namesakes = await Promise.all(
    [name, registeredName(name, namespace)].map((each) => hub.get(clusters, { name: each })),
  );
  return namesakes.some(
    (member) =>
      member && !member.spec?.ownerNamespace && isOpenTo(namespace, member.spec?.allowedNamespaces),
  )
    ? {
        reason: 'NotBuiltHere',
        message: `Cluster ${name} was registered, and not built from a claim; change it with the tools that built it`,
      }
    : {
        reason: 'ClusterNotFound',
        message: `namespace ${namespace} has no cluster ${name}; correct spec.clusterName, or make this claim again once it has`,
      };
}

async function assess(
  claim: ClusterUpdateClaim,
  cluster: ProvisionedCluster,
  hub: ObjectReader,
  platforms: Platforms,
): Promise<{ problem?: Problem; approvesItself?: true }> {
  const { metadata, spec } = cluster;
  const account = await hub.get(cloudAccounts, { name: spec.accountName });
  if (!account) {
    return {
      problem: {
        reason: 'AccountNotFound',
        message: `CloudAccount ${spec.accountName} was deleted; an administrator must create it again`,
      },
    };
  }
  const asked = askedBy(claim);
  const neighbours = await hub.list(provisionedClusters, { namespace: metadata.namespace });
  const problem =
    (isUnrecorded(claim) ? undefined : staleness(claim, cluster)) ??
    catchProblem(() => {
      if (asked.version) pathTo(blueprintOf(cluster, account, platforms), asked.version);
      checkLimits({ ...metadata, account, from: spec, to: { ...spec, ...asked }, neighbours });
    });
  return {
    problem,
    approvesItself:
      (!problem &&
        !needsHumanApprover(claim) &&
        limitFor(account, metadata.namespace)?.autoApprove) ||
      undefined,
  };
}

/** One operation at a time, in the order of approval. Past one that has stopped goes only a claim that amends it. */
async function aheadOf(
  claim: ClusterUpdateClaim,
  cluster: ProvisionedCluster,
  hub: ObjectReader,
  platforms: Platforms,
): Promise<string | undefined> {
  const { metadata, spec, status } = cluster;
  const { state } = await currentReportOf(cluster, hub, platforms);
  if (!status?.version) return 'the build of the cluster';
  if (isPaused(cluster)) {
    return `a pause; "slipway resume provisionedcluster/${metadata.name}" ends it`;
  }
  const unfinished = differences(spec, status);
  const change =
    unfinished.length > 0
      ? `the change to ${describeDimensions(Object.fromEntries(unfinished.map((field) => [field, spec[field]])))}`
      : 'other work on the cluster';
  if (state === 'Progressing') return change;
  const mayGo = (each: ClusterUpdateClaim): boolean =>
    unfinished.length === 0 || unfinished.some((field) => field in askedBy(each));
  if (!mayGo(claim)) return `${change}, which has stopped`;

  const turnOf = (each: ClusterUpdateClaim): string =>
    `${each.status?.approvedAt ?? 'later'} ${each.metadata.name}`;
  const earlier = (await hub.list(clusterUpdateClaims, { namespace: metadata.namespace }))
    .filter(
      (each) =>
        each.spec.clusterName === metadata.name && each.metadata.name !== claim.metadata.name,
    )
    .filter(
      (each) => decisionOnUpdateClaim(each) === 'Approved' && !hasReceipt(each) && !isPaused(each),
    )
    .filter(
      (each) => isLastChangeOf(each, cluster) || (mayGo(each) && turnOf(each) < turnOf(claim)),
    )
    .map((each) => each.metadata.name);
  return earlier.length > 0 ? `update claim ${earlier.toSorted()[0]}` : undefined;
}
