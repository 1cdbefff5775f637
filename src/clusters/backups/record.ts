// The record that is stored beside each snapshot. Its plain fields say what the snapshot is. Its sealed
// part holds what is needed to use the snapshot, and authenticates the plain fields too.
import { createCipheriv, createDecipheriv, hash, randomBytes } from 'node:crypto';
import { z } from 'zod';
import { SNAPSHOT_ID, snapshotCause, type SnapshotSummary } from '../../api/backups.ts';
import * as fields from '../../api/fields.ts';
import { sortKeys } from '../../common/digest.ts';
import { Stalled } from '../../common/failures.ts';
import { CLUSTER_KEY_NAMES, type ClusterPki } from '../../pki/cluster-pki.ts';
import type { BackupKey, Keyring } from './keys.ts';

const CIPHER = 'aes-256-gcm';
const IV_BYTES = 12;
const TAG_BYTES = 16;

const keyName = z.enum(CLUSTER_KEY_NAMES);

const plainFields = z.object({
  id: z.string().regex(SNAPSHOT_ID),
  cluster: z.object({ id: z.string(), namespace: z.string(), name: z.string() }),
  time: fields.time,
  cause: snapshotCause,
  /** The Kubernetes version of the newest master. */
  version: z.string(),
  etcdVersion: z.string(),
  /** The size of the stored object, in bytes. */
  size: z.int(),
  /** The size of the file that etcd sent, in bytes. */
  etcdSize: z.int(),
  /** Of the stored object, in hexadecimal. */
  sha256: z.string(),
  fingerprints: z.record(keyName, z.string()),
});

const envelope = z.looseObject({
  format: z.literal(1),
  backupKey: z.string().regex(/^[0-9a-f]{16}$/),
  sealed: z.base64(),
});

const sealedFields = z.object({
  passphrase: z.string(),
  pki: z.record(keyName, z.object({ cert: z.string(), key: z.string() })),
});

/** It holds no secret, so it may enter Temporal. */
export type SnapshotRecord = z.output<typeof plainFields>;
export type SnapshotSecrets = z.output<typeof sealedFields>;

export interface OpenedRecord {
  record: SnapshotRecord;
  secrets: SnapshotSecrets;
}

/** Ids sort by time. */
export const createSnapshotId = (time: Date): string =>
  `${time.toISOString().slice(0, 19).replaceAll(/[-:]/g, '').replace('T', '-')}-${randomBytes(2).toString('hex')}`;

/** The SHA-256 of each certificate, and of the public key for ServiceAccounts. Line breaks do not count. */
export const fingerprintsOf = (pki: ClusterPki): SnapshotRecord['fingerprints'] =>
  Object.fromEntries(
    CLUSTER_KEY_NAMES.map((name) => {
      const der = Buffer.from(pki[name].cert.replaceAll(/-----[^-]+-----/g, ''), 'base64');
      return [name, hash('sha256', der)];
    }),
  ) as SnapshotRecord['fingerprints'];

export const summaryOf = ({ id, time, version, size, cause }: SnapshotRecord): SnapshotSummary => ({
  id,
  time,
  version,
  size,
  cause,
});

const associatedDataOf = (plain: object): Buffer => Buffer.from(JSON.stringify(plain, sortKeys));

export function sealRecord({ record, secrets }: OpenedRecord, key: BackupKey): string {
  const plain = { format: 1, ...record, backupKey: key.id };
  const iv = randomBytes(IV_BYTES);
  const cipher = createCipheriv(CIPHER, key.bytes, iv).setAAD(associatedDataOf(plain));
  const body = Buffer.concat([cipher.update(JSON.stringify(secrets)), cipher.final()]);
  const sealed = Buffer.concat([iv, body, cipher.getAuthTag()]).toString('base64');
  return `${JSON.stringify({ ...plain, sealed }, null, 2)}\n`;
}

/** `subject` names the snapshot in messages. Stalls with SnapshotCorrupt or SnapshotForeign. */
export function openRecord(text: string, keyring: Keyring, subject: string): OpenedRecord {
  const corrupt = corruptSnapshot(subject, 'its record is damaged or has been changed');
  const { sealed, ...plain } = orThrow(() => envelope.parse(JSON.parse(text)), corrupt);
  const key = keyring.find(({ id }) => id === plain.backupKey);
  if (!key) {
    throw new Stalled(
      'SnapshotForeign',
      `${subject} was sealed with backup key ${plain.backupKey}, which is not among the keys here; choose another snapshot, or use the key that was exported for it (see "slipway backup-key import")`,
    );
  }
  return orThrow(() => {
    const bytes = Buffer.from(sealed, 'base64');
    const iv = bytes.subarray(0, IV_BYTES);
    const decipher = createDecipheriv(CIPHER, key.bytes, iv, { authTagLength: TAG_BYTES })
      .setAAD(associatedDataOf(plain))
      .setAuthTag(bytes.subarray(-TAG_BYTES));
    const body = [decipher.update(bytes.subarray(IV_BYTES, -TAG_BYTES)), decipher.final()];
    const secrets = sealedFields.parse(JSON.parse(Buffer.concat(body).toString()));
    return { record: plainFields.parse(plain), secrets };
  }, corrupt);
}

export const corruptSnapshot = (subject: string, cause: string): Stalled =>
  new Stalled('SnapshotCorrupt', `${subject} is corrupt: ${cause}; choose another snapshot`);

/** A parser's own error could quote what it has read. */
function orThrow<T>(compute: () => T, error: Error): T {
  try {
    return compute();
  } catch {
    throw error;
  }
}
