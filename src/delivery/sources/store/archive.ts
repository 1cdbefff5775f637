// A source's files as one content. Unlike a tar file it has no times or owners, so the same files always
// give the same digest. It is a line of JSON with the names and sizes, followed by the files.
import { z } from 'zod';
import { parseStoredJson } from '../../../common/stored-json.ts';
import type { ObjectReader } from '../../../runtime/readers.ts';
import type { SourceTree } from '../source-files.ts';
import { fetchContent, storedAt } from './content-store.ts';

const header = z.object({ path: z.string(), sizes: z.array(z.tuple([z.string(), z.int()])) });

export function packArchive({ files, path }: SourceTree): Buffer {
  const sorted = [...files].sort(([a], [b]) => (a < b ? -1 : 1));
  const sizes = sorted.map(([name, bytes]) => [name, bytes.length]);
  const line = Buffer.from(`${JSON.stringify({ path, sizes })}\n`);
  return Buffer.concat([line, ...sorted.map(([, bytes]) => bytes)]);
}

/** Undefined if it is gone from the hub. */
export async function fetchArchive(
  hub: ObjectReader,
  sha256: string,
): Promise<SourceTree | undefined> {
  const content = await fetchContent(hub, sha256);
  if (!content) return undefined;
  let offset = content.indexOf('\n') + 1;
  const line = content.toString('utf8', 0, offset);
  const { path, sizes } = parseStoredJson(line, header, storedAt(sha256));
  const files = new Map<string, Buffer>();
  for (const [name, size] of sizes) {
    files.set(name, content.subarray(offset, offset + size));
    offset += size;
  }
  return { files, path };
}
