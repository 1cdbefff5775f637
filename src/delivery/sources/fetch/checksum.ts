import { webcrypto } from 'node:crypto';
import { Stalled } from '../../../common/failures.ts';
import { quoted } from './quoting.ts';

/** It is computed off the event loop. */
export const sha256Of = async (content: Buffer): Promise<string> =>
  Buffer.from(await webcrypto.subtle.digest('SHA-256', content as Buffer<ArrayBuffer>)).toString(
    'hex',
  );

/** Enough of a digest or a commit's id to tell versions apart. */
export const shortId = (digest: string): string => digest.replace(/^sha256:/, '').slice(0, 12);

/** `statedBy` is what gave the expected checksum. */
export async function verifyChecksum(
  content: Buffer,
  expected: string,
  { what, statedBy }: { what: string; statedBy: string },
): Promise<void> {
  const actual = await sha256Of(content);
  if (actual === expected.toLowerCase().replace(/^sha256:/, '')) return;
  throw new Stalled(
    'ChecksumMismatch',
    `${what} has the SHA-256 ${actual}, but ${statedBy} says ${quoted(expected, 80)}; find out why the file has changed, and then correct one of them`,
  );
}
