// The snapshot before an upgrade. It goes to the account's bucket, or else to the worker's folder, or else to the hub.
import { createWriteStream } from 'node:fs';
import { mkdir, rename } from 'node:fs/promises';
import { hostname } from 'node:os';
import { resolve } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { timestamp } from '../../../src/api/status.ts';
import { backupSettingsOf } from '../../../src/clusters/backups/access.ts';
import { DATA_SUFFIX, locationOf } from '../../../src/clusters/backups/store.ts';
import type { Chunks } from '../../../src/clusters/backups/streams.ts';
import {
  compressForHub,
  deleteSnapshots,
  storeSnapshot,
} from '../../../src/clusters/kubeadm/snapshots.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { isOlder } from '../../../src/common/versions.ts';
import type { Precondition } from '../../../temporal/contract.ts';
import { recordEvent } from '../../runtime/events.ts';
import { withLease } from '../../runtime/lease.ts';
import type { ClusterDependencies } from '../dependencies.ts';
import { withClusterScope, type ClusterScope } from '../provisioning/cluster-scope.ts';
import { withEtcdSnapshot } from './etcd-source.ts';
import { takeBackup, withBackupLease } from './take-backup.ts';

export const upgradeSnapshotActivities = (dependencies: ClusterDependencies) => ({
  /** Acts only until the first master is on `target`, so that the last snapshot of the old version is kept. */
  takeSnapshot: (precondition: Precondition, target: string): Promise<void> =>
    withClusterScope(
      dependencies,
      precondition,
      async (scope) => {
        const { controlPlaneVersion = target } = scope.cluster.status ?? {};
        if (!isOlder(controlPlaneVersion, target)) return;
        if (scope.account.spec.backups) return saveToBucket(dependencies, scope);
        const { snapshotFolder } = dependencies;
        await withEtcdSnapshot(dependencies, scope, ({ data, version }) => {
          const now = new Date();
          const name = `${scope.cluster.spec.id}-etcd-${now.toISOString().replaceAll(/\D/g, '')}`;
          const snapshot = { data, name, version, time: timestamp(now) };
          return snapshotFolder
            ? saveToFolder(scope, snapshot, snapshotFolder)
            : saveToHub(scope, snapshot);
        });
      },
      { lease: 'snapshot' },
    ),
});

interface NamedSnapshot {
  data: Chunks;
  name: string;
  version: string;
  time: string;
}

async function saveToBucket(dependencies: ClusterDependencies, scope: ClusterScope): Promise<void> {
  const { hub, signal } = scope;
  const { cluster, account } = scope.stored;
  const location = locationOf(backupSettingsOf(account), account.metadata.name, cluster.spec.id);
  await withBackupLease({ hub, cluster, account, signal }, async (backupScope) => {
    const record = await takeBackup(dependencies, backupScope, 'Upgrade').catch(
      (error: unknown) => {
        if (!(error instanceof Stalled)) throw error;
        throw new Stalled(
          error.reason,
          `the snapshot before the upgrade cannot be stored: ${error.message}. Then run "slipway retry"`,
        );
      },
    );
    await recordPlace(scope, record, location + record.id + DATA_SUFFIX);
  });
}

async function saveToFolder(
  scope: ClusterScope,
  snapshot: NamedSnapshot,
  folder: string,
): Promise<void> {
  const file = resolve(folder, `${snapshot.name}.db.gz`);
  await mkdir(folder, { recursive: true });
  await pipeline(
    snapshot.data,
    createGzip(),
    createWriteStream(`${file}.part`, { mode: 0o600, flush: true }),
  );
  await rename(`${file}.part`, file);
  await recordPlace(scope, snapshot, `${hostname()}:${file}`);
}

async function saveToHub(scope: ClusterScope, snapshot: NamedSnapshot): Promise<void> {
  const { hub, cluster } = scope;
  const gzipped = await compressForHub(cluster, snapshot.data);
  // All clusters share this Lease, since two that both found room in the budget would both store theirs.
  await withLease(hub, 'hub-snapshots', scope.signal, async (signal) => {
    const place = await storeSnapshot(hub.until(signal), cluster, snapshot.name, gzipped);
    await recordPlace(scope, snapshot, place);
  });
}

/** The snapshot takes the place of the one that the cluster had on the hub, if any. */
async function recordPlace(
  { hub, cluster, recordStatus }: ClusterScope,
  { version, time }: Pick<NamedSnapshot, 'version' | 'time'>,
  place: string,
): Promise<void> {
  await recordStatus(() => ({ snapshot: { place, version, time } }));
  await deleteSnapshots(hub, cluster, place);
  await recordEvent(hub, cluster, {
    type: 'Normal',
    reason: 'SnapshotTaken',
    message: `A snapshot of etcd, taken on ${version}, is in ${place}`,
  });
}
