import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import * as fields from '../../api/fields.ts';
import {
  addToKeyring,
  fetchKeyring,
  formatKeyring,
  keyringSecretOf,
  parseKeyring,
  type Keyring,
} from '../../clusters/backups/keys.ts';
import { keyText } from '../../kube/objects.ts';
import { openHub, type HubOptions } from '../hub/connection.ts';
import { print } from '../terminal/output.ts';

const describeKeys = (keys: Keyring): string =>
  `backup ${keys.length === 1 ? 'key' : 'keys'} ${keys.map(({ id }) => id).join(', ')}`;

/** The account need not exist, so that a new hub can get the key before it. */
function parseAccountName(text: string): string {
  const name = text.replace(/^cloudaccounts?\//i, '');
  if (fields.objectName.safeParse(name).success) return name;
  throw new Error(`"${text}" is not the name of a CloudAccount`);
}

export function readKeyFile(file: string): Keyring {
  if (existsSync(file)) return parseKeyring(readFileSync(file, 'utf8'), file);
  throw new Error(`${file} does not exist; name the file that "slipway backup-key export" wrote`);
}

export async function exportKey(text: string, options: HubOptions & { to: string }): Promise<void> {
  const account = parseAccountName(text);
  if (existsSync(options.to)) throw new Error(`${options.to} exists; give --to another file`);
  const keyring = await fetchKeyring(openHub(options).hub, account);
  if (keyring.length === 0) {
    throw new Error(
      `CloudAccount ${account} has no backup key in Secret ${keyText(keyringSecretOf(account))}; once the account has spec.backups, the first backup or "slipway doctor" generates it`,
    );
  }
  writeFileSync(options.to, formatKeyring(keyring), { mode: 0o600, flag: 'wx' });
  print(
    `Saved ${describeKeys(keyring)} to ${options.to}. Keep it away from the hub and the bucket: with it, a snapshot gives up all of its cluster's keys and Secrets`,
  );
}

export async function importKey(
  text: string,
  options: HubOptions & { from: string },
): Promise<void> {
  const account = parseAccountName(text);
  const keys = readKeyFile(options.from);
  const added = await addToKeyring(openHub(options).hub, account, keys);
  print(
    added.length > 0
      ? `Added ${describeKeys(added)} for CloudAccount ${account}. A cluster lists its snapshots again at its next backup`
      : `CloudAccount ${account} already has ${describeKeys(keys)}`,
  );
}
