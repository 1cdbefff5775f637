// What a fetch hands to the renderer.

/** Regular files by their path from the top of the source, with "/" between folders and no "." or "..". */
export type SourceFiles = ReadonlyMap<string, Buffer>;

/** All that is needed to render a source without the network. A chart has its dependencies in `charts/`. */
export interface SourceTree {
  files: SourceFiles;
  /** The folder to render, or the empty text for the top one. */
  path: string;
}

export interface FetchedSource extends SourceTree {
  /** Names what was fetched, for people and for comparison with what `resolveVersion` gives. */
  version: string;
}

export type SourceFormat = 'chart' | 'kustomization' | 'plain';

export const KUSTOMIZATION_FILES = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];

/** For the files of one source together, once unpacked. docs/sources.md states these for users. */
export const SOURCE_LIMIT = { bytes: 16 * 1024 * 1024, files: 10_000 };

export function formatOf({ files, path }: SourceTree): SourceFormat {
  const has = (name: string): boolean => files.has(path ? `${path}/${name}` : name);
  if (has('Chart.yaml')) return 'chart';
  return KUSTOMIZATION_FILES.some(has) ? 'kustomization' : 'plain';
}
