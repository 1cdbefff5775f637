// Turns etcd's snapshot into the object that is stored, and back. Neither is ever whole in memory.
import { createHash } from 'node:crypto';
import type { Transform } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGunzip, createGzip } from 'node:zlib';
import { ETCD_CHECKSUM_BYTES } from '../kubeadm/etcd.ts';
import { decrypt, encrypt } from './cipher.ts';
import { corruptSnapshot, type OpenedRecord, type SnapshotRecord } from './record.ts';

export type Chunks = AsyncIterable<Buffer>;

/** Counts and hashes what passes through it. */
class Meter {
  bytes = 0;
  readonly #hash = createHash('sha256');
  readonly #unhashedBytes: number;
  #tail = Buffer.alloc(0);

  /** The last `unhashedBytes` are left out of the hash, and kept in `tail`. */
  constructor(unhashedBytes = 0) {
    this.#unhashedBytes = unhashedBytes;
  }

  get sha256(): string {
    return this.#hash.copy().digest('hex');
  }

  get tail(): string {
    return this.#tail.toString('hex');
  }

  async *pass(chunks: Chunks): AsyncGenerator<Buffer> {
    for await (const chunk of chunks) {
      this.bytes += chunk.length;
      const pending = Buffer.concat([this.#tail, chunk]);
      const hashed = Math.max(pending.length - this.#unhashedBytes, 0);
      this.#hash.update(pending.subarray(0, hashed));
      this.#tail = pending.subarray(hashed);
      yield chunk;
    }
  }
}

/** Compresses and encrypts the snapshot on its way to `store`. Returns the figures for its record. */
export async function pack(
  snapshot: Chunks,
  passphrase: string,
  store: (object: Chunks) => Promise<void>,
): Promise<Pick<SnapshotRecord, 'size' | 'etcdSize' | 'sha256'>> {
  const [plain, stored] = [new Meter(), new Meter()];
  await passThrough(plain.pass(snapshot), createGzip(), (gzipped) =>
    store(stored.pass(encrypt(gzipped, passphrase))),
  );
  return { size: stored.bytes, etcdSize: plain.bytes, sha256: stored.sha256 };
}

/**
 * Passes etcd's snapshot to `consume`, and stalls with SnapshotCorrupt unless it is what the record describes.
 * That is known only at the end, so `consume` must not act on what it gets.
 */
export async function unpack(
  object: Chunks,
  { record, secrets }: OpenedRecord,
  subject: string,
  consume: (snapshot: Chunks) => Promise<void> = discard,
): Promise<void> {
  const [stored, plain] = [new Meter(), new Meter(ETCD_CHECKSUM_BYTES)];
  const changed = corruptSnapshot(subject, 'its data does not match its record');
  async function* upTo(bytes: number, meter: Meter, chunks: Chunks): AsyncGenerator<Buffer> {
    for await (const chunk of meter.pass(chunks)) {
      if (meter.bytes > bytes) throw changed;
      yield chunk;
    }
  }
  try {
    await passThrough(
      decrypt(upTo(record.size, stored, object), secrets.passphrase),
      createGunzip(),
      (snapshot) => consume(upTo(record.etcdSize, plain, snapshot)),
    );
  } catch (error) {
    // A download that breaks off fails with an error of its own, and says nothing about the object.
    throw isZlibError(error) ? changed : error;
  }
  if (stored.sha256 !== record.sha256 || plain.bytes !== record.etcdSize) throw changed;
  if (plain.sha256 !== plain.tail) throw corruptSnapshot(subject, "etcd's own checksum is wrong");
}

/**
 * Like `pipeline`, but it waits until `consume` has cleaned up, and throws the error that came first.
 * `pipeline` would often throw only that one of its streams was closed early.
 */
async function passThrough(
  source: Chunks,
  transform: Transform,
  consume: (output: Chunks) => Promise<void>,
): Promise<void> {
  const errors: unknown[] = [];
  const note = (error: unknown): void => void errors.push(error);
  async function* input(): AsyncGenerator<Buffer> {
    try {
      for await (const chunk of source) yield chunk;
    } catch (error) {
      note(error);
      throw error;
    }
  }
  await Promise.all([
    pipeline(input(), transform).catch(() => undefined),
    consume(transform)
      .catch(note)
      .finally(() => transform.destroy()),
  ]);
  if (errors.length > 0) throw errors[0];
}

const isZlibError = (error: unknown): boolean =>
  error instanceof Error && 'code' in error && String(error.code).startsWith('Z_');

async function discard(chunks: Chunks): Promise<void> {
  for await (const _ of chunks);
}
