import { setImmediate as nextTurn } from 'node:timers/promises';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { Parser, type ReadEntry } from 'tar';
import { Stalled } from '../../../../common/failures.ts';
import { asRecord } from '../../../../common/json.ts';
import { MIB, tooManyBytes, type Budget } from '../limits.ts';
import { FileTree } from './file-tree.ts';

/** A file's header and padding, and those of a long name. */
const TAR_BYTES_PER_FILE = 2048;
const BYTES_IN_A_TURN = MIB / 4;

export const isGzip = (content: Buffer): boolean => content[0] === 0x1f && content[1] === 0x8b;

export const isArchive = (content: Buffer): boolean =>
  isGzip(content) ||
  content.toString('latin1', 257, 263) === 'ustar\0' ||
  content.toString('latin1', 257, 265) === 'ustar  \0';

const notAnArchive = (what: string): Stalled =>
  new Stalled(
    'InvalidSource',
    `${what} is not a whole tar.gz archive; correct the URL, or publish it again`,
  );

/** It works off the event loop, and stops at `maxBytes` plus `slack`. */
export async function decompress(
  content: Buffer,
  what: string,
  maxBytes: number,
  slack = 0,
): Promise<Buffer> {
  try {
    return await promisify(gunzip)(content, {
      maxOutputLength: maxBytes + slack,
      chunkSize: MIB / 8,
    });
  } catch (error) {
    const isTooLarge = asRecord(error).code === 'ERR_BUFFER_TOO_LARGE';
    throw isTooLarge ? tooManyBytes(`${what}, once unpacked,`, maxBytes) : notAnArchive(what);
  }
}

/** Unpacks a tar or a tar.gz in memory, and counts its files against the budget. */
export async function unpack(
  archive: Buffer,
  budget: Budget,
  signal: AbortSignal,
  what = budget.what,
): Promise<FileTree> {
  const { bytes, files } = budget.limit;
  const slack = Math.min(files * TAR_BYTES_PER_FILE, 32 * MIB);
  const tar = isGzip(archive) ? await decompress(archive, what, bytes, slack) : archive;
  // The parser would unpack a second layer of gzip, with no limit of ours.
  if (isGzip(tar)) throw notAnArchive(what);

  const tree = new FileTree(what, signal);
  const entries: { entry: ReadEntry; chunks: Buffer[] }[] = [];
  let failure: Stalled | undefined;
  const parser = new Parser({
    strict: true,
    zstd: false,
    onReadEntry(entry) {
      const chunks: Buffer[] = [];
      entries.push({ entry, chunks });
      entry.on('data', (chunk: Buffer) => chunks.push(chunk));
    },
  });
  parser.on('error', () => (failure ??= notAnArchive(what)));
  parser.on('ignoredEntry', ({ path }: ReadEntry) => (failure ??= tree.unsafe(path, SPECIAL)));
  // Two empty blocks end an archive. The parser would keep whatever follows, and copy it again and again.
  let hasEnded = false;
  parser.on('eof', () => (hasEnded = true));

  let contentBytes = 0;
  const addEntries = (keep: number): void => {
    if (failure) throw failure;
    for (const { entry, chunks } of entries.splice(0, entries.length - keep)) {
      contentBytes += entry.size;
      budget.spend(addEntry(tree, entry, chunks), entry.type === 'Directory' ? 0 : 1);
    }
  };
  for (let offset = 0; offset < tar.length && !hasEnded; offset += BYTES_IN_A_TURN) {
    parser.write(tar.subarray(offset, offset + BYTES_IN_A_TURN));
    // The last entry may go on in the next piece.
    addEntries(1);
    await nextTurn();
    signal.throwIfAborted();
  }
  if (!hasEnded) throw notAnArchive(what);
  addEntries(0);
  // Padding counts a little, or thousands of nested archives with nothing else in them would be free.
  budget.spend(Math.floor((tar.length - contentBytes) / 16), 0);
  return tree;
}

const SPECIAL = 'is not a file, a folder or a link';

/** Returns the size of the entry's content. */
function addEntry(
  tree: FileTree,
  { type, path, linkpath = '' }: ReadEntry,
  chunks: Buffer[],
): number {
  switch (type) {
    case 'Directory':
      tree.add(path);
      return 0;
    case 'SymbolicLink':
      tree.add(path, { type: 'link', target: linkpath });
      return 0;
    case 'Link': {
      // A hard link's target is a path from the top of the archive.
      const depth = path.split('/').filter((name) => name !== '' && name !== '.').length - 1;
      const up = linkpath.startsWith('/') ? '' : '../'.repeat(Math.max(depth, 0));
      tree.add(path, { type: 'link', target: up + linkpath });
      return 0;
    }
    case 'File':
    case 'OldFile':
    case 'ContiguousFile': {
      const content = Buffer.concat(chunks);
      // tar on macOS adds a file of attributes beside each file, whose name also ends in ".yaml".
      if (/(^|\/)\._[^/]*$/.test(path) && content.indexOf('\0\x05\x16\x07', 0, 'latin1') === 0) {
        return content.length;
      }
      tree.add(path, { type: 'file', size: content.length, content });
      return content.length;
    }
    default:
      throw tree.unsafe(path, SPECIAL);
  }
}
