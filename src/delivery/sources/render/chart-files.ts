import type { SourceFiles, SourceTree } from '../source-files.ts';

/** The chart's own files, by their path from its folder. */
export function filesOfChart({ files, path }: SourceTree): Promise<SourceFiles> {
  const prefix = path ? `${path}/` : '';
  const own = [...files].filter(([name]) => name.startsWith(prefix));
  return Promise.resolve(
    new Map(own.map(([name, content]) => [name.slice(prefix.length), content])),
  );
}
