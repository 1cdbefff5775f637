import { hash, randomBytes } from 'node:crypto';

const sha256 = (bytes) => hash('sha256', bytes, 'buffer');

/** Random data that ends, as etcd's snapshots do, with its checksum. */
export function newEtcdSnapshot(bytes) {
  const data = randomBytes(bytes);
  return Buffer.concat([data, sha256(data)]);
}

export const isWholeSnapshot = (file) =>
  file.length > 32 && sha256(file.subarray(0, -32)).equals(file.subarray(-32));

export async function* chunksOf(bytes, size = 32 * 1024) {
  for (let start = 0; start < bytes.length; start += size) {
    yield bytes.subarray(start, start + size);
  }
}

export function withFlippedBit(bytes, index) {
  const changed = Buffer.from(bytes);
  changed[index] ^= 1;
  return changed;
}
