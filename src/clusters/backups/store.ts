// One cluster's snapshots in a bucket. Each is two objects, its data and its record. The record is
// written last and removed first, so data without a record is only ever something to clean up.
import pLimit from 'p-limit';
import { SNAPSHOT_ID, type BackupSettings } from '../../api/backups.ts';
import { timestamp } from '../../api/status.ts';
import { Stalled } from '../../common/failures.ts';
import type { ClusterPki } from '../../pki/cluster-pki.ts';
import type { Bucket } from './bucket.ts';
import { createPassphrase } from './cipher.ts';
import type { BackupKey, Keyring } from './keys.ts';
import {
  corruptSnapshot,
  createSnapshotId,
  fingerprintsOf,
  openRecord,
  sealRecord,
  type OpenedRecord,
  type SnapshotRecord,
} from './record.ts';
import { pack, unpack, type Chunks } from './streams.ts';

export const RECORD_SUFFIX = '.json';
export const DATA_SUFFIX = '.db.gz.enc';

/** A record has about ten kilobytes. */
const MAX_RECORD_BYTES = 2 ** 20;
const READS_AT_ONCE = 8;

export const accountFolderOf = ({ prefix }: BackupSettings, account: string): string =>
  `${prefix}/${account}/`;

const clusterFolderOf = (settings: BackupSettings, account: string, clusterId: string): string =>
  `${accountFolderOf(settings, account)}${clusterId}/`;

export const locationOf = (settings: BackupSettings, account: string, clusterId: string): string =>
  `s3://${settings.bucket}/${clusterFolderOf(settings, account, clusterId)}`;

/** The id of the snapshot that `status.snapshot.place` names, if that place is in a bucket. */
export const snapshotIdIn = (place: string | undefined): string | undefined =>
  place?.startsWith('s3://')
    ? place.slice(place.lastIndexOf('/') + 1, -DATA_SUFFIX.length)
    : undefined;

export interface StoreOptions {
  bucket: Bucket;
  settings: BackupSettings;
  account: string;
  cluster: SnapshotRecord['cluster'];
  keyring: Keyring;
}

export interface NewSnapshot extends Pick<SnapshotRecord, 'cause' | 'version' | 'etcdVersion'> {
  data: Chunks;
  pki: ClusterPki;
}

/** What the cluster's folder holds. Each list has the newest first. */
export interface Listing {
  /** The record is authentic and this cluster's, and the data is there in its full size. */
  good: SnapshotRecord[];
  /** The record is in order, but the data is gone or has another size. */
  damaged: SnapshotRecord[];
  /** The ids of records that cannot be opened, or are another cluster's. Slipway never removes these. */
  unreadable: string[];
  /** The ids of data without a record. */
  unrecorded: string[];
}

export class SnapshotStore {
  readonly location: string;
  readonly #folder: string;
  readonly #bucket: Bucket;
  readonly #cluster: SnapshotRecord['cluster'];
  readonly #keyring: Keyring;

  constructor({ bucket, settings, account, cluster, keyring }: StoreOptions) {
    this.location = locationOf(settings, account, cluster.id);
    this.#folder = clusterFolderOf(settings, account, cluster.id);
    this.#bucket = bucket;
    this.#cluster = cluster;
    this.#keyring = keyring;
  }

  /** Uploads the snapshot, reads it back, and only then records it. */
  async add({ data, pki, ...facts }: NewSnapshot, key: BackupKey): Promise<SnapshotRecord> {
    const now = new Date();
    const id = createSnapshotId(now);
    const passphrase = createPassphrase();
    let opened: OpenedRecord;
    try {
      const figures = await pack(data, passphrase, (object) =>
        this.#bucket.write(this.#keyOf(id, DATA_SUFFIX), object),
      );
      const identity = { id, cluster: this.#cluster, time: timestamp(now) };
      const record = { ...identity, ...facts, ...figures, fingerprints: fingerprintsOf(pki) };
      opened = { record, secrets: { passphrase, pki } };
      await this.download(opened).catch((error: unknown) => {
        if (!isRefusal(error)) throw error;
        throw new Error(`${this.location} did not give back the snapshot as it was uploaded`);
      });
    } catch (error) {
      // If this fails too, the next backup removes the data.
      await this.#bucket.remove(this.#keyOf(id, DATA_SUFFIX)).catch(() => undefined);
      throw error;
    }
    await this.#bucket.write(this.#keyOf(id, RECORD_SUFFIX), sealRecord(opened, key));
    return (await this.open(id)).record;
  }

  async list(): Promise<Listing> {
    const objects = await Array.fromAsync(this.#bucket.list(this.#folder));
    const sizes = new Map(objects.map(({ key, size }) => [key, size]));
    const idsWith = (suffix: string): string[] =>
      [...sizes.keys()]
        .filter((key) => key.endsWith(suffix))
        .map((key) => key.slice(this.#folder.length, -suffix.length))
        .filter((id) => SNAPSHOT_ID.test(id))
        .toSorted()
        .toReversed();
    const recorded = idsWith(RECORD_SUFFIX);
    const records = await pLimit(READS_AT_ONCE).map(recorded, (id) =>
      this.open(id).then(
        ({ record }) => record,
        (error: unknown) => {
          if (!isRefusal(error)) throw error;
          return undefined;
        },
      ),
    );
    const readable = records.filter((record) => record !== undefined);
    const isWhole = ({ id, size }: SnapshotRecord): boolean =>
      sizes.get(this.#keyOf(id, DATA_SUFFIX)) === size;
    return {
      good: readable.filter(isWhole),
      damaged: readable.filter((record) => !isWhole(record)),
      unreadable: recorded.filter((_, index) => !records[index]),
      unrecorded: idsWith(DATA_SUFFIX).filter((id) => !recorded.includes(id)),
    };
  }

  /** Reads the record alone. Stalls with SnapshotMissing, SnapshotCorrupt or SnapshotForeign. */
  async open(id: string): Promise<OpenedRecord> {
    // Users choose the id, and it must not lead out of the cluster's folder.
    const text = SNAPSHOT_ID.test(id) ? await this.#readRecord(id) : undefined;
    if (text === undefined) throw this.#missing(id, 'record');
    const subject = this.describe(id);
    const opened = openRecord(text, this.#keyring, subject);
    const { cluster } = opened.record;
    if (cluster.id !== this.#cluster.id) {
      throw new Stalled(
        'SnapshotForeign',
        `${subject} was taken of another cluster, whose id is ${cluster.id}; choose one that "slipway backups" lists`,
      );
    }
    if (opened.record.id !== id) throw corruptSnapshot(subject, 'it has the record of another one');
    return opened;
  }

  /** Streams the data through every check. See `unpack`. */
  async download(
    opened: OpenedRecord,
    consume?: (snapshot: Chunks) => Promise<void>,
  ): Promise<void> {
    const { id } = opened.record;
    const object = await this.#bucket.read(this.#keyOf(id, DATA_SUFFIX));
    if (!object) throw this.#missing(id, 'data');
    await unpack(object, opened, this.describe(id), consume);
  }

  presign({ id }: SnapshotRecord, seconds: number): Promise<string> {
    return this.#bucket.presign(this.#keyOf(id, DATA_SUFFIX), seconds);
  }

  async remove(id: string): Promise<void> {
    await this.#bucket.remove(this.#keyOf(id, RECORD_SUFFIX));
    await this.#bucket.remove(this.#keyOf(id, DATA_SUFFIX));
  }

  /** Removes what attempts that died have left. No other attempt may be under way. */
  async removeLeftovers({ unrecorded }: Listing): Promise<void> {
    for (const id of unrecorded) {
      // A listing may lag behind, so the record is asked for by name.
      if ((await this.#readRecord(id)) !== undefined) continue;
      await this.#bucket.remove(this.#keyOf(id, DATA_SUFFIX));
    }
    await this.#bucket.abortUploads(this.#folder);
  }

  describe(id: string): string {
    return `snapshot ${id} of cluster ${this.#cluster.name}`;
  }

  #keyOf(id: string, suffix: string): string {
    return this.#folder + id + suffix;
  }

  async #readRecord(id: string): Promise<string | undefined> {
    const object = await this.#bucket.read(this.#keyOf(id, RECORD_SUFFIX));
    if (!object) return undefined;
    let bytes = Buffer.alloc(0);
    for await (const chunk of object) {
      bytes = Buffer.concat([bytes, chunk]);
      if (bytes.length > MAX_RECORD_BYTES) break;
    }
    return bytes.toString();
  }

  #missing(id: string, part: 'record' | 'data'): Stalled {
    return new Stalled(
      'SnapshotMissing',
      `${this.describe(id)} has no ${part} in ${this.location}; choose another one from "slipway backups"`,
    );
  }
}

/** Whether the error is about a snapshot itself, and not about reaching it. */
const isRefusal = (error: unknown): boolean =>
  error instanceof Stalled &&
  ['SnapshotMissing', 'SnapshotCorrupt', 'SnapshotForeign'].includes(error.reason);
