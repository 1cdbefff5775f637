// A chart's files, with those of its packed dependencies, which Helm opens too.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { Header, Pax } from 'tar';
import { Stalled } from '../../../common/failures.ts';
import { unpack } from '../fetch/files/archive.ts';
import { Budget } from '../fetch/limits.ts';
import type { SourceFiles, SourceTree } from '../source-files.ts';
import { selfContainedSchema } from './values-schema.ts';

export interface Chart {
  /** By their path from the chart's folder. A dependency that is a folder is among them. */
  files: SourceFiles;
  /** The dependencies that are archives, by their path. */
  packed: ReadonlyMap<string, Chart>;
}

// These ignore case, because a file system may.
const SCHEMA = /^(charts\/[^/]+\/)*values\.schema\.json$/i;
const PACKED_CHART = /^(charts\/[^/]+\/)*charts\/[^/_.][^/]*\.tgz$/i;

const MAX_NESTING = 10;

/** Throws Stalled if the archives hold more than a source may, or anything unsafe. */
export function readChart({ files, path }: SourceTree): Promise<Chart> {
  const prefix = path ? `${path}/` : '';
  const own = [...files].flatMap(([name, content]): [string, Buffer][] =>
    name.startsWith(prefix) ? [[name.slice(prefix.length), content]] : [],
  );
  return withDependencies(new Map(own), new Budget("the chart's packed dependencies"), 0);
}

async function withDependencies(files: SourceFiles, budget: Budget, depth: number): Promise<Chart> {
  if (depth > MAX_NESTING) {
    throw new Stalled('SourceTooLarge', `the chart's dependencies are nested more than ${MAX_NESTING} deep; flatten them`);
  }
  const packed = new Map<string, Chart>();
  for (const [name, content] of files) {
    if (!PACKED_CHART.test(name)) continue;
    const unpacked = await unpackChart(content, name, budget);
    packed.set(name, await withDependencies(unpacked, budget, depth + 1));
  }
  return { files, packed };
}

async function unpackChart(archive: Buffer, what: string, budget: Budget): Promise<SourceFiles> {
  const tree = await unpack(archive, { what, budget, signal: new AbortController().signal });
  // Links can make the files more than the archive's entries.
  const files = await tree.read(await tree.filesUnder(tree.top), new Budget(what));
  // Helm drops the first name of each path, whatever it is, and takes "\" for "/".
  return new Map(
    [...files].map(([name, content]) => [name.replaceAll('\\', '/').replace(/^[^/]*\//, ''), content]),
  );
}

/**
 * The files for Helm, in which no schema refers to another. Each archive is packed anew from what was checked, so
 * that a difference between two readers of tar cannot hide a schema. As a folder it would fall under `.helmignore`.
 */
export async function checkedFilesOfChart({ files, packed }: Chart, prefix = ''): Promise<SourceFiles> {
  const checked = new Map(files);
  for (const [name, content] of files) {
    if (!SCHEMA.test(name)) continue;
    checked.set(name, selfContainedSchema(content, prefix + name));
    await nextTurn();
  }
  for (const [name, chart] of packed) {
    checked.set(name, await pack(await checkedFilesOfChart(chart, `${prefix}${name}/`)));
  }
  return checked;
}

const TAR_BLOCK = 512;

function pack(files: SourceFiles): Promise<Buffer> {
  const blocks = [...files].flatMap(([name, content]) => {
    const path = `chart/${name}`;
    const header = Buffer.alloc(TAR_BLOCK);
    const isLong = new Header({ path, type: 'File', size: content.length, mode: 0o644 }).encode(header);
    const padding = Buffer.alloc(-content.length & (TAR_BLOCK - 1));
    return [...(isLong ? [new Pax({ path }).encode()] : []), header, content, padding];
  });
  return promisify(gzip)(Buffer.concat([...blocks, Buffer.alloc(2 * TAR_BLOCK)]), { level: 1 });
}
