// The steps of the workflows that back a cluster up, and that report on its backups.
import { provisionedClusters } from '../../../src/api/provisioned-cluster.ts';
import {
  backupSettingsOf,
  withSnapshotStore,
  type BackupScope,
} from '../../../src/clusters/backups/access.ts';
import { dueBackupWorkOf, type DueBackupWork } from '../../../src/clusters/backups/due-work.ts';
import { pendingRequestOf } from '../../../src/clusters/backups/requests.ts';
import { afterFailure, listedStatus } from '../../../src/clusters/backups/status.ts';
import { isBuilt } from '../../../src/clusters/provisioned/state.ts';
import type { Problem } from '../../../src/common/failures.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import type { BackupTask } from '../../../temporal/backup-tasks.ts';
import { cancellation } from '../../runtime/boundary.ts';
import type { ClusterDependencies } from '../dependencies.ts';
import { fetchTaskCluster } from '../provisioning/task-cluster.ts';
import { findAccount, writeBackupStatus } from './report.ts';
import { takeBackup, withBackupLease } from './take-backup.ts';

export const backupActivities = (dependencies: ClusterDependencies) => ({
  /**
   * Copies the bucket's list into status. It needs nothing of the cluster, so it also works for one that
   * is dead. Returns whether a snapshot is due.
   */
  listBackups: (task: BackupTask): Promise<boolean | undefined> =>
    withDueWork(dependencies.hub, task, async (scope, { needsListing, cause }) => {
      if (!needsListing) return false;
      const listing = await withSnapshotStore(scope, (store) => store.list());
      await writeBackupStatus(scope, {
        settings: backupSettingsOf(scope.account),
        change: (_, now) => listedStatus(listing, now),
      });
      return cause !== undefined;
    }),

  /** Returns the id of the snapshot, unless none is due any more. */
  takeBackup: (task: BackupTask): Promise<string | undefined> =>
    withDueWork(
      dependencies.hub,
      task,
      async (scope, { cause }) => cause && (await takeBackup(dependencies, scope, cause)).id,
    ),
});

export const backupReportActivities = ({ hub }: ClusterDependencies) => ({
  async reportBackups(task: BackupTask): Promise<void> {
    const cluster = await hub.get(provisionedClusters, task);
    if (cluster && isBuilt(cluster)) await writeBackupStatus({ hub, cluster });
  },

  async reportBackupFailure(task: BackupTask, problem: Problem): Promise<void> {
    const cluster = await hub.get(provisionedClusters, task);
    const settings = cluster && (await findAccount(hub, cluster))?.spec.backups;
    if (!settings || !isBuilt(cluster)) return;
    // A request that came during the run gets a run of its own.
    const request = task.request === pendingRequestOf(cluster) ? task.request : undefined;
    const change = afterFailure(problem, settings, request);
    await writeBackupStatus({ hub, cluster }, { settings, change });
  },
});

/** Runs `work` under the cluster's Lease. Undefined if the cluster is gone, or has no backups any more. */
async function withDueWork<T>(
  hub: KubeClient,
  task: BackupTask,
  work: (scope: BackupScope, due: DueBackupWork) => Promise<T>,
): Promise<T | undefined> {
  const found = await hub.get(provisionedClusters, task);
  // A cluster that has had a health check was admitted, so most backups need not list the fleet.
  const isAdmitted = found?.status?.observedUID === found?.metadata.uid;
  const cluster = isAdmitted ? found : await fetchTaskCluster(hub, task);
  const account = cluster && (await findAccount(hub, cluster));
  if (!account?.spec.backups || !cluster) return undefined;
  return withBackupLease({ hub, cluster, account, signal: cancellation() }, (scope) =>
    work(scope, dueBackupWorkOf({ ...scope, now: Date.now() })),
  );
}
