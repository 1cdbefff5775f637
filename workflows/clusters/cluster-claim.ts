import type { Report } from '../../src/api/status.ts';
import {
  AUTO_APPROVAL_MESSAGE,
  CANNOT_BUILD,
  FOREIGN_CLAIM_MESSAGE,
} from '../../src/clusters/approval/reports.ts';
import type { BoundCluster, ClaimDetails } from '../../src/clusters/claims/lifecycle.ts';
import type { Subject } from '../../temporal/contract.ts';
import { FINISHED, runLifecycle, type Finished, type Pass } from '../runtime/lifecycle.ts';
import { cloudActivity, localActivity } from './activities.ts';

type ClaimPass = Pass<'ClusterClaim'>;
type ClaimReport = Report<ClaimDetails>;

/** Few, so that an account that cannot be reached shows on the claim within two minutes. */
const PREFLIGHT_ATTEMPTS = 8;

/** A request for a cluster, from asking to the cluster's end. The building is `provisionedCluster`. */
export const clusterClaim = (subject: Subject<'ClusterClaim'>): Promise<void> =>
  runLifecycle(subject, { converge: fulfil, finalize: abandon });

async function fulfil(pass: ClaimPass): Promise<ClaimReport> {
  const {
    precondition,
    inputs: { decision, cluster, isClusterDeleted, problem },
  } = pass;
  if (isClusterDeleted) {
    return {
      state: 'NotReady',
      reason: 'ClusterDeleted',
      message: 'The cluster was deleted or detached, and this claim can be deleted',
      details: { phase: 'Cluster Deleted' },
    };
  }
  // A cluster is proof of approval, even on a hub that was restored without status.
  if (cluster && !cluster.isOutdated) return follow(cluster);
  if (cluster) return discard(pass, cluster);
  if (decision !== 'Approved') return unapproved(pass);
  if (problem) return { state: 'Stalled', ...problem };

  await pass.progress('Checking', 'Checking the claim against the cloud');
  await cloudActivity('Check the claim against the cloud', PREFLIGHT_ATTEMPTS).preflightClaim(
    precondition,
  );
  const clusterId = await localActivity('Create the ProvisionedCluster').createCluster(
    precondition,
  );
  return { ...STARTING, details: { phase: 'Approved', clusterId } };
}

const STARTING: Report = {
  state: 'Progressing',
  reason: 'Starting',
  message: 'Starting to build the cluster',
};
const DELETING: Report = {
  state: 'Progressing',
  reason: 'Deleting',
  message: 'Starting to delete the cluster',
};

function unapproved({
  inputs: { decision, rejection, problem, approvesItself, needsApprover },
}: ClaimPass): ClaimReport {
  if (decision === 'Rejected') {
    const message = `Rejected${rejection ? `: ${rejection}` : ''}; an edit of the claim asks again`;
    return { state: 'NotReady', reason: 'Rejected', message, details: { phase: 'Rejected' } };
  }
  if (approvesItself) {
    return {
      state: 'Progressing',
      reason: 'AutoApproved',
      message: AUTO_APPROVAL_MESSAGE,
      details: { phase: 'Approved' },
    };
  }
  const warning = problem ? `, but ${CANNOT_BUILD}${problem.message}` : '';
  return {
    state: 'Progressing',
    reason: 'AwaitingApproval',
    message: `Waiting for approval${warning}${needsApprover ? `. ${FOREIGN_CLAIM_MESSAGE}` : ''}`,
    details: { phase: 'Awaiting' },
  };
}

/** Only a build that failed unfreezes the claim. A cluster that is in use keeps it Approved. */
function follow({
  id,
  name,
  isBuilt,
  isDeleting,
  lastError,
  report = isDeleting ? DELETING : STARTING,
}: BoundCluster): ClaimReport {
  const hasFailed = report.state === 'Stalled' && !isBuilt && !isDeleting;
  const said =
    report.state === 'Paused'
      ? `Its cluster is paused; run "slipway resume provisionedcluster/${name}" to go on`
      : report.message;
  const message = lastError ? `${said}; retrying after: ${lastError}` : said;
  return {
    ...report,
    message,
    details: { phase: hasFailed ? 'Error' : 'Approved', clusterId: id },
  };
}

/** The claim was edited or rejected after its build failed. What was half built was never anyone's. */
async function discard(pass: ClaimPass, cluster: BoundCluster): Promise<ClaimReport> {
  if (cluster.isBuilt) {
    const message = `cluster ${cluster.name} was finished from an earlier spec of this claim; undo the edit, or run "slipway delete provisionedcluster/${cluster.name}"`;
    return { state: 'Stalled', reason: 'SpecChanged', message };
  }
  const phase = pass.inputs.decision === 'Undecided' ? 'Awaiting' : pass.inputs.decision;
  const report = { ...discarding(cluster), details: { phase, clusterId: null } } as const;
  await pass.progress(report.reason, report.message, report.details);
  await localActivity('Discard the unfinished cluster').discardUnfinishedCluster(pass.precondition);
  return report;
}

async function abandon({
  precondition,
  inputs: { cluster },
}: ClaimPass): Promise<ClaimReport | Finished> {
  if (!cluster) return FINISHED;
  // A claim also goes with its namespace or a pruned folder, and neither may destroy a running cluster.
  if (!cluster.isDeleting && (cluster.isBuilt || cluster.hasNodes)) {
    return {
      ...FINISHED,
      leftBehind: `ProvisionedCluster ${cluster.name} has running nodes, and stays; "slipway delete provisionedcluster/${cluster.name}" removes it`,
    };
  }
  await localActivity('Discard the unfinished cluster').discardUnfinishedCluster(precondition);
  return { ...discarding(cluster), state: 'Deleting' };
}

const discarding = ({ name, isDeleting, report }: BoundCluster): Report => ({
  state: 'Progressing',
  reason: 'Discarding',
  message: `Removing the unfinished cluster ${name}${isDeleting && report ? `: ${report.message}` : ''}`,
});
