import type { ClaimDecision } from '../../src/clusters/approval/decision.ts';
import {
  AUTO_APPROVAL_REPORT,
  awaitingApprovalReport,
  CANNOT_BUILD,
  FOREIGN_CLAIM_MESSAGE,
  outgrownApprovalReport,
  rejectionReport,
} from '../../src/clusters/approval/reports.ts';
import type { BoundCluster, BoundClusterFields } from '../../src/clusters/claims/bound-cluster.ts';
import {
  BUILD_STARTING,
  CLUSTER_DELETED,
  clusterProgressReport,
  discardingReport,
  specChangedReport,
  type ClaimReport,
} from '../../src/clusters/claims/reports.ts';
import { type Subject } from '../../temporal/contract.ts';
import { FINISHED, runLifecycle, type Finished, type Pass } from '../runtime/lifecycle.ts';
import { cloudActivity, localActivity } from './activities.ts';

type ClaimPass = Pass<'ClusterClaim'>;

/** Few enough that the claim shows an unreachable account within two minutes. */
const PREFLIGHT_ATTEMPTS = 8;

/** Takes a request for a cluster through approval, and then follows the cluster. `provisionedCluster` builds it. */
export const clusterClaim = (subject: Subject<'ClusterClaim'>): Promise<void> =>
  runLifecycle(subject, { converge: fulfilClaim, finalize: finalizeClaim });

async function fulfilClaim(pass: ClaimPass): Promise<ClaimReport> {
  const { precondition, inputs } = pass;
  if (inputs.isClusterDeleted) return CLUSTER_DELETED;
  // A cluster is proof of approval, even on a hub that was restored without status.
  if (inputs.cluster) return followCluster(pass, await readProgress(pass, inputs.cluster));
  if (inputs.decision === 'Rejected') return rejectionReport(inputs.rejectionReason);

  const { problem, isAutoApproveOn, oversize, hasOutgrownApproval } =
    await localActivity('Check the claim').checkClaim(precondition);
  if (inputs.decision === 'Undecided') {
    // This report writes the approval and ends the pass. The write changes the claim's inputs, so the
    // watcher wakes the claim, and the next pass finds it approved.
    if (isAutoApproveOn && !inputs.needsApprover) return AUTO_APPROVAL_REPORT;
    return awaitingApprovalReport({
      warning: problem && CANNOT_BUILD + problem.message,
      note: inputs.needsApprover ? FOREIGN_CLAIM_MESSAGE : oversize,
    });
  }
  if (problem) return { state: 'Stalled', ...problem };
  if (hasOutgrownApproval) return outgrownApprovalReport(oversize);

  await pass.progress('Checking', 'Checking the claim against the cloud');
  await cloudActivity('Fetch, render and check the add-ons', PREFLIGHT_ATTEMPTS).checkClaimAddons(
    precondition,
  );
  await cloudActivity('Check the claim against the cloud', PREFLIGHT_ATTEMPTS).preflightClaim(
    precondition,
  );
  const clusterId = await localActivity('Create the ProvisionedCluster').createCluster(
    precondition,
  );
  return { ...BUILD_STARTING, details: { phase: 'Approved', clusterId } };
}

async function followCluster(pass: ClaimPass, cluster: BoundCluster): Promise<ClaimReport> {
  const { decision } = pass.inputs;
  if (isWanted(cluster, decision)) return clusterProgressReport(cluster);
  if (cluster.isBuilt) return specChangedReport(cluster);

  // The claim was edited or rejected after its build failed. Nobody has been given the cluster yet.
  const phase = decision === 'Undecided' ? 'Awaiting' : decision;
  const report: ClaimReport = { ...discardingReport(cluster), details: { phase, clusterId: null } };
  await pass.report(report);
  await discardCluster(pass);
  return report;
}

function isWanted(
  { matchesSpec, isBuilt, isDisowned }: BoundCluster,
  decision: ClaimDecision,
): boolean {
  if (!matchesSpec) return false;
  return isBuilt || (!isDisowned && decision !== 'Rejected');
}

async function finalizeClaim(pass: ClaimPass): Promise<ClaimReport | Finished> {
  const { cluster } = pass.inputs;
  if (!cluster) return FINISHED;
  // A claim is also deleted with its namespace or by a GitOps prune. Neither may destroy a running cluster.
  if (!cluster.isDeleting && (cluster.isBuilt || cluster.hasNodes)) {
    return {
      ...FINISHED,
      leftBehind: `ProvisionedCluster ${cluster.name} has running nodes, and stays; "slipway delete provisionedcluster/${cluster.name}" removes it`,
    };
  }
  const report = discardingReport(await readProgress(pass, cluster));
  await discardCluster(pass);
  return { ...report, state: 'Deleting' };
}

async function readProgress(pass: ClaimPass, cluster: BoundClusterFields): Promise<BoundCluster> {
  const step = localActivity("Read the cluster's progress");
  return { ...cluster, ...(await step.readClusterProgress(pass.precondition)) };
}

const discardCluster = ({ precondition }: ClaimPass): Promise<void> =>
  localActivity('Discard the unfinished cluster').discardUnfinishedCluster(precondition);
