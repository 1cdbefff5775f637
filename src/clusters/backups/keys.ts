// An account's backup keys. They seal the record of each snapshot, and are all that is needed to read one.
import { hash, randomBytes } from 'node:crypto';
import { SYSTEM_NAMESPACE } from '../../api/names.ts';
import { digest } from '../../common/digest.ts';
import { Stalled } from '../../common/failures.ts';
import { shortened } from '../../common/text.ts';
import { secretData, secrets, secretText, type Secret } from '../../kube/builtin.ts';
import type { KubeClient } from '../../kube/client.ts';
import { retryOnConflict } from '../../kube/errors.ts';
import { keyText } from '../../kube/objects.ts';

export interface BackupKey {
  /** A hash of the key, which is no secret. */
  id: string;
  bytes: Buffer;
}

/** The first key seals new snapshots. Any others were imported, and only open old ones. */
export type Keyring = readonly BackupKey[];

const SECRET_KEY = 'keys';
const LINE = /^slipway-backup-key:([0-9a-f]{16}):([\w-]{43})$/;
const MAX_PLAIN_NAME_LENGTH = 200;

const keyFrom = (bytes: Buffer): BackupKey => ({ id: hash('sha256', bytes).slice(0, 16), bytes });

export const createBackupKey = (): BackupKey => keyFrom(randomBytes(32));

/** The text of the Secret, and of an exported file. */
export const formatKeyring = (keyring: Keyring): string =>
  keyring
    .map(({ id, bytes }) => `slipway-backup-key:${id}:${bytes.toString('base64url')}\n`)
    .join('');

/** A key that does not match its own id is refused, so a mistake in copying it is noticed at once. */
export function parseKeyring(text: string, source: string): Keyring {
  return text
    .trim()
    .split(/\s+/)
    .map((line) => {
      const [, id, encoded = ''] = LINE.exec(line) ?? [];
      const key = keyFrom(Buffer.from(encoded, 'base64url'));
      if (key.id === id) return key;
      throw new Stalled(
        'InvalidBackupKey',
        `${source} is damaged, or is not a backup key; replace it with what "slipway backup-key export" wrote`,
      );
    });
}

/** The Secret has no owner, so it outlasts an account that is deleted and created again. */
export const keyringSecretOf = (account: string) => ({
  namespace: SYSTEM_NAMESPACE,
  name:
    account.length <= MAX_PLAIN_NAME_LENGTH
      ? `backup-key-${account}`
      : `backup-key-${shortened(account, MAX_PLAIN_NAME_LENGTH)}-${digest(account)}`,
});

const keyringIn = (secret: Secret | undefined): Keyring =>
  secret
    ? parseKeyring(secretText(secret, SECRET_KEY) ?? '', `Secret ${keyText(secret.metadata)}`)
    : [];

/** Empty if the account has no key yet. */
export const fetchKeyring = async (hub: KubeClient, account: string): Promise<Keyring> =>
  keyringIn(await hub.get(secrets, keyringSecretOf(account)));

/** Fails with a conflict if the account has a key already. */
export async function createKeyring(
  hub: KubeClient,
  account: string,
  keyring: Keyring,
): Promise<void> {
  const data = secretData({ [SECRET_KEY]: formatKeyring(keyring) });
  await hub.create(secrets, { metadata: keyringSecretOf(account), data });
}

/** Never replaces a key, because snapshots may need it. Returns the keys that were new. */
export const addToKeyring = (hub: KubeClient, account: string, keys: Keyring): Promise<Keyring> =>
  retryOnConflict(async () => {
    const secret = await hub.get(secrets, keyringSecretOf(account));
    const present = keyringIn(secret);
    const added = keys.filter(({ id }) => !present.some((key) => key.id === id));
    if (!secret) {
      await createKeyring(hub, account, added);
    } else if (added.length > 0) {
      const data = secretData({ [SECRET_KEY]: formatKeyring([...present, ...added]) });
      await hub.replace(secrets, { ...secret, data });
    }
    return added;
  });
