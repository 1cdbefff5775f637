import type { SnapshotCause } from '../../../src/api/backups.ts';
import {
  backupSettingsOf,
  withSnapshotStore,
  type BackupScope,
} from '../../../src/clusters/backups/access.ts';
import type { SnapshotRecord } from '../../../src/clusters/backups/record.ts';
import {
  isPinned,
  pendingRequestOf,
  suspensionOf,
} from '../../../src/clusters/backups/requests.ts';
import { expiredSnapshots } from '../../../src/clusters/backups/retention.ts';
import { nextBackupAt } from '../../../src/clusters/backups/schedule.ts';
import { errorStatus, listedStatus, timeOf } from '../../../src/clusters/backups/status.ts';
import type { Listing, SnapshotStore } from '../../../src/clusters/backups/store.ts';
import { messageOf } from '../../../src/common/failures.ts';
import { withLease } from '../../runtime/lease.ts';
import type { ClusterDependencies } from '../dependencies.ts';
import { readPki } from '../provisioning/credentials.ts';
import { withEtcdSnapshot } from './etcd-source.ts';
import { fetchAgain } from '../provisioning/task-cluster.ts';
import { findAccount, writeBackupStatus } from './report.ts';

/** Only one step at a time works on a cluster's snapshots. `work` gets the cluster as it is by then. */
export async function withBackupLease<T>(
  scope: BackupScope,
  work: (scope: BackupScope) => Promise<T>,
): Promise<T> {
  const { hub, cluster } = scope;
  // A failure is thrown outside the Lease, which is then free at once. No later step is misled by what this one left.
  const [outcome] = await withLease(hub, `${cluster.spec.id}-backup`, scope.signal, (signal) =>
    Promise.allSettled([
      fetchAgain(scope).then((live) => work({ ...scope, cluster: live, signal })),
    ]),
  );
  if (outcome.status === 'rejected') throw outcome.reason;
  return outcome.value;
}

/** Stores and verifies a snapshot, applies the retention, and writes the result to status. The caller holds the Lease. */
export const takeBackup = (
  dependencies: ClusterDependencies,
  scope: BackupScope,
  cause: SnapshotCause,
): Promise<SnapshotRecord> =>
  withSnapshotStore(scope, async (store, key) => {
    const settings = backupSettingsOf(scope.account);
    // Read before the snapshot begins, since only a snapshot that is newer than a request answers it.
    const request = pendingRequestOf(scope.cluster);
    const pki = await readPki(scope);
    const record = await withEtcdSnapshot(dependencies, scope, (snapshot) =>
      store.add({ ...snapshot, pki, cause }, key),
    );
    const listing = await store.list();
    const { removed, error } = await applyRetention(scope, store, listing, record);
    const isKept = ({ id }: SnapshotRecord): boolean => !removed.includes(id) && id !== record.id;
    const left = {
      ...listing,
      good: [record, ...listing.good.filter(isKept)],
      damaged: listing.damaged.filter(isKept),
    };
    await writeBackupStatus(scope, {
      settings,
      change: (_, now) => ({
        ...listedStatus(left, now),
        nextAt: timeOf(nextBackupAt(scope.cluster.spec.id, settings, now)),
        failures: undefined,
        lastError: undefined,
        ...(error && errorStatus({ reason: 'CleanUpFailed', message: error }, now)),
        ...(request && { request: { digest: request, snapshot: record.id } }),
      }),
    });
    return record;
  });

/** A failure is returned and not thrown, because the backup itself is good. The next one tries again. */
async function applyRetention(
  scope: BackupScope,
  store: SnapshotStore,
  listing: Listing,
  verified: SnapshotRecord,
): Promise<{ removed: string[]; error?: string }> {
  const removed: string[] = [];
  try {
    // An upload can take minutes, in which the retention may have been raised.
    const count = (await findAccount(scope.hub, scope.cluster))?.spec.backups?.retention;
    const expired = count ? expiredSnapshots(listing, { count, verified: verified.id }) : [];
    for (const id of expired) {
      const live = await fetchAgain(scope);
      if (suspensionOf(live) || isPinned(live, id)) continue;
      await store.remove(id);
      removed.push(id);
    }
    await store.removeLeftovers(listing);
    return { removed };
  } catch (error) {
    scope.signal.throwIfAborted();
    return { removed, error: `the backup is good, but old ones were left: ${messageOf(error)}` };
  }
}
