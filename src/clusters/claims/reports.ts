// What a ClusterClaim reports once it has a cluster.
import type { Report } from '../../api/status.ts';
import type { BoundCluster } from './bound-cluster.ts';
import type { ClaimDetails } from './status.ts';

export type ClaimReport = Report<ClaimDetails>;

export const BUILD_STARTING: Report = {
  state: 'Progressing',
  reason: 'Starting',
  message: 'Starting to build the cluster',
};

const DELETION_STARTING: Report = {
  state: 'Progressing',
  reason: 'Deleting',
  message: 'Starting to delete the cluster',
};

export const CLUSTER_DELETED: ClaimReport = {
  state: 'NotReady',
  reason: 'ClusterDeleted',
  message: 'The cluster was deleted or detached, and this claim can be deleted',
  details: { phase: 'Cluster Deleted' },
};

/**
 * Repeats the cluster's own report. Only a failed build puts the claim in Error, where its spec can be
 * edited. A cluster that is in use keeps the claim Approved.
 */
export function clusterProgressReport(cluster: BoundCluster): ClaimReport {
  const { id, name, isBuilt, isDeleting, lastError } = cluster;
  const report = cluster.report ?? (isDeleting ? DELETION_STARTING : BUILD_STARTING);
  const hasBuildFailed = report.state === 'Stalled' && !isBuilt && !isDeleting;
  const message =
    report.state === 'Paused'
      ? `The cluster is paused; run "slipway resume provisionedcluster/${name}" to go on`
      : report.message;
  return {
    ...report,
    message: lastError ? `${message}; retrying after: ${lastError}` : message,
    details: { phase: hasBuildFailed ? 'Error' : 'Approved', clusterId: id },
  };
}

export const specChangedReport = ({ name }: BoundCluster): Report => ({
  state: 'Stalled',
  reason: 'SpecChanged',
  message: `cluster ${name} was built from an earlier spec of this claim; undo the edit, or run "slipway delete provisionedcluster/${name}"`,
});

export const discardingReport = ({ name, isDeleting, report }: BoundCluster): Report => ({
  state: 'Progressing',
  reason: 'Discarding',
  message: `Removing the unfinished cluster ${name}${isDeleting && report ? `: ${report.message}` : ''}`,
});
