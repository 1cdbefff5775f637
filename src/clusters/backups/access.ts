// Opens the store of a cluster's snapshots with what the hub holds.
import type { BackupSettings } from '../../api/backups.ts';
import type { CloudAccount } from '../../api/cloud-account.ts';
import type { ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import { required, Stalled } from '../../common/failures.ts';
import { ignoring } from '../../kube/errors.ts';
import { keyText } from '../../kube/objects.ts';
import { openBucket, type Bucket, type BucketAccess } from './bucket.ts';
import {
  createBackupKey,
  createKeyring,
  fetchKeyring,
  keyringSecretOf,
  type BackupKey,
  type Keyring,
} from './keys.ts';
import { accountFolderOf, RECORD_SUFFIX, SnapshotStore } from './store.ts';

export interface BackupScope extends BucketAccess {
  cluster: ProvisionedCluster;
}

export function backupSettingsOf({ metadata, spec }: CloudAccount): BackupSettings {
  if (spec.backups) return spec.backups;
  throw new Stalled(
    'NoBackups',
    `CloudAccount ${metadata.name} has no bucket for backups; an administrator must set its spec.backups`,
  );
}

export async function withBucket<T>(
  access: BucketAccess,
  work: (bucket: Bucket) => Promise<T>,
): Promise<T> {
  const bucket = await openBucket(access, backupSettingsOf(access.account));
  try {
    return await work(bucket);
  } finally {
    bucket.close();
  }
}

/** `work` also gets the key with which new snapshots are sealed. */
export const withSnapshotStore = <T>(
  scope: BackupScope,
  work: (store: SnapshotStore, key: BackupKey) => Promise<T>,
): Promise<T> =>
  withBucket(scope, async (bucket) => {
    const { account, cluster } = scope;
    const { namespace, name } = cluster.metadata;
    const keyring = await ensureKeyring(scope, bucket);
    const store = new SnapshotStore({
      bucket,
      keyring,
      settings: backupSettingsOf(account),
      account: account.metadata.name,
      cluster: { id: cluster.spec.id, namespace, name },
    });
    return work(store, required(keyring[0], 'the backup key'));
  });

/**
 * Generates the account's key, unless the bucket has snapshots of the account. Those need the key that the
 * hub has lost, or that a restore of the hub has yet to bring back, and a new one would hide that.
 */
export async function ensureKeyring(
  { hub, account }: Pick<BucketAccess, 'hub' | 'account'>,
  bucket: Bucket,
): Promise<Keyring> {
  const { name } = account.metadata;
  const present = await fetchKeyring(hub, name);
  if (present.length > 0) return present;

  const settings = backupSettingsOf(account);
  const folder = accountFolderOf(settings, name);
  if (!(await checkIfHasRecords(bucket, folder))) {
    await createKeyring(hub, name, [createBackupKey()]).catch(ignoring(409));
  }
  // Read again, because the first backup of another cluster may have made both the key and a record.
  const keyring = await fetchKeyring(hub, name);
  if (keyring.length > 0) return keyring;
  throw new Stalled(
    'BackupKeyLost',
    `s3://${settings.bucket}/${folder} has snapshots, but their backup key, Secret ${keyText(keyringSecretOf(name))}, is missing; an administrator must restore it or run "slipway backup-key import ${name} --from FILE". To start again without those snapshots, set another spec.backups.prefix in the account`,
  );
}

async function checkIfHasRecords(bucket: Bucket, folder: string): Promise<boolean> {
  for await (const { key } of bucket.list(folder)) if (key.endsWith(RECORD_SUFFIX)) return true;
  return false;
}
