// What a restore needs from the backups of a cluster.
import {
  backupSettingsOf,
  withSnapshotStore,
  type BackupScope,
} from '../../../src/clusters/backups/access.ts';
import { fingerprintsOf, type SnapshotRecord } from '../../../src/clusters/backups/record.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { CLUSTER_KEY_NAMES, CLUSTER_KEYS } from '../../../src/pki/cluster-pki.ts';
import { readPki } from '../provisioning/credentials.ts';

/** The URL and the passphrase are secrets, so an activity must not return them. */
export interface DownloadGrant {
  url: string;
  /** For `openssl enc -d -aes-256-ctr -pbkdf2`, whose output is gzipped. */
  passphrase: string;
  /** Of the object as it is downloaded, in hexadecimal. */
  sha256: string;
  caBundle?: string;
}

/** The cluster's good snapshots, newest first. Their data is not read. */
export const listSnapshots = (scope: BackupScope): Promise<SnapshotRecord[]> =>
  withSnapshotStore(scope, async (store) => (await store.list()).good);

/**
 * Reads the whole snapshot, and checks that this cluster can be restored from it. Stalls with
 * SnapshotMissing, SnapshotCorrupt or SnapshotForeign if it cannot.
 */
export const verifySnapshot = (scope: BackupScope, id: string): Promise<SnapshotRecord> =>
  withSnapshotStore(scope, async (store) => {
    const opened = await store.open(id);
    const onHub = fingerprintsOf(await readPki(scope));
    const differing = CLUSTER_KEY_NAMES.filter(
      (name) => opened.record.fingerprints[name] !== onHub[name],
    ).map((name) => CLUSTER_KEYS[name].cert);
    if (differing.length > 0) {
      throw new Stalled(
        'SnapshotForeign',
        `${store.describe(id)} was taken with other keys than the hub has for the cluster now (${differing.join(', ')}); choose a later snapshot, or put back the keys that "slipway decrypt-snapshot" gets from this one`,
      );
    }
    await store.download(opened);
    return opened.record;
  });

/** What a machine needs to fetch, check and decrypt one snapshot within `seconds`. */
export const grantDownload = (
  scope: BackupScope,
  id: string,
  seconds: number,
): Promise<DownloadGrant> =>
  withSnapshotStore(scope, async (store) => {
    const { record, secrets } = await store.open(id);
    return {
      url: await store.presign(record, seconds),
      passphrase: secrets.passphrase,
      sha256: record.sha256,
      caBundle: backupSettingsOf(scope.account).caBundle,
    };
  });
