// The format of `openssl enc -aes-256-ctr -pbkdf2`, so that a new master can decrypt a snapshot with
// what it has. The format detects no tampering. The hashes in the snapshot's sealed record do that.
import { createCipheriv, createDecipheriv, pbkdf2Sync, randomBytes } from 'node:crypto';

const CIPHER = 'aes-256-ctr';
const MAGIC = Buffer.from('Salted__');
const SALT_BYTES = 8;
const HEADER_BYTES = MAGIC.length + SALT_BYTES;
/** openssl's default. More would add nothing, since a passphrase is 256 random bits. */
const ITERATIONS = 10_000;

/** In hexadecimal, so it needs no quoting in a script. */
export const createPassphrase = (): string => randomBytes(32).toString('hex');

function deriveKeyAndIv(passphrase: string, salt: Buffer): [key: Buffer, iv: Buffer] {
  const derived = pbkdf2Sync(passphrase, salt, ITERATIONS, 48, 'sha256');
  return [derived.subarray(0, 32), derived.subarray(32)];
}

export async function* encrypt(
  plain: AsyncIterable<Buffer>,
  passphrase: string,
): AsyncGenerator<Buffer> {
  const salt = randomBytes(SALT_BYTES);
  const cipher = createCipheriv(CIPHER, ...deriveKeyAndIv(passphrase, salt));
  yield Buffer.concat([MAGIC, salt]);
  // CTR is a stream cipher, so `final()` would have nothing to add.
  for await (const chunk of plain) yield cipher.update(chunk);
}

export async function* decrypt(
  stored: AsyncIterable<Buffer>,
  passphrase: string,
): AsyncGenerator<Buffer> {
  let start = Buffer.alloc(0);
  let decipher: ReturnType<typeof createDecipheriv> | undefined;
  for await (const chunk of stored) {
    if (decipher) {
      yield decipher.update(chunk);
      continue;
    }
    start = Buffer.concat([start, chunk]);
    if (start.length < HEADER_BYTES) continue;
    const salt = start.subarray(MAGIC.length, HEADER_BYTES);
    decipher = createDecipheriv(CIPHER, ...deriveKeyAndIv(passphrase, salt));
    yield decipher.update(start.subarray(HEADER_BYTES));
  }
}
