import { randomUUID } from 'node:crypto';
import { text } from 'node:stream/consumers';
import { backupSettingsOf, ensureKeyring, withBucket } from './access.ts';
import type { BucketAccess } from './bucket.ts';
import { accountFolderOf } from './store.ts';

/** Tries each right that backups need. Returns a sentence for `slipway doctor`. */
export const checkBucket = (access: BucketAccess): Promise<string> =>
  withBucket(access, async (bucket) => {
    const { name } = access.account.metadata;
    const settings = backupSettingsOf(access.account);
    const folder = accountFolderOf(settings, name);
    const location = `s3://${settings.bucket}/${folder}`;
    const content = randomUUID();
    const key = `${folder}check-${content}`;
    await bucket.write(key, content);
    try {
      const stored = await bucket.read(key);
      const listed = await Array.fromAsync(bucket.list(key));
      if (!stored || (await text(stored)) !== content || listed.length !== 1) {
        throw new Error(`${location} did not give back an object that was just written to it`);
      }
      await bucket.abortUploads(key);
    } finally {
      await bucket.remove(key);
    }
    const [sealing] = await ensureKeyring(access, bucket);
    return `Backups go to ${location}, sealed with key ${sealing?.id}; keep a copy of it with "slipway backup-key export ${name} --to FILE"`;
  });
