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

/** Links can make the files of an archive larger than its entries, so both are counted. */
type Budgets = Record<'entries' | 'files', Budget>;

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
  const what = "what the chart's packed dependencies hold";
  return withDependencies(new Map(own), { entries: new Budget(what), files: new Budget(what) }, 0);
}

async function withDependencies(
  files: SourceFiles,
  budgets: Budgets,
  depth: number,
): Promise<Chart> {
  if (depth > MAX_NESTING) {
    throw new Stalled(
      'SourceTooLarge',
      `the chart's dependencies are nested more than ${MAX_NESTING} deep; flatten them`,
    );
  }
  const packed = new Map<string, Chart>();
  for (const [name, content] of files) {
    if (!PACKED_CHART.test(name)) continue;
    const unpacked = await unpackChart(content, name, budgets);
    packed.set(name, await withDependencies(unpacked, budgets, depth + 1));
  }
  return { files, packed };
}

async function unpackChart(archive: Buffer, what: string, budgets: Budgets): Promise<SourceFiles> {
  const tree = await unpack(archive, budgets.entries, new AbortController().signal, what);
  const files = await tree.read(await tree.filesUnder(tree.top), budgets.files);
  return new Map([...files].map(([name, content]) => [pathInChart(name), content]));
}

/** Helm takes a backslash for a slash, cleans the path, and drops its first name, whatever that is. */
const pathInChart = (entry: string): string =>
  entry
    .split(/[/\\]/)
    .slice(1)
    .filter((name) => name !== '' && name !== '.')
    .join('/');

/**
 * The files for Helm, in which no schema refers to another. Each archive is packed anew from what was checked, so
 * that a difference between two readers of tar cannot hide a schema. As a folder it would fall under `.helmignore`.
 */
export async function checkedFilesOfChart(
  { files, packed }: Chart,
  prefix = '',
): Promise<SourceFiles> {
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
    const isLong = new Header({ path, type: 'File', size: content.length, mode: 0o644 }).encode(
      header,
    );
    const padding = Buffer.alloc(-content.length & (TAR_BLOCK - 1));
    return [...(isLong ? [new Pax({ path }).encode()] : []), header, content, padding];
  });
  return promisify(gzip)(Buffer.concat([...blocks, Buffer.alloc(2 * TAR_BLOCK)]), { level: 1 });
}
