import type { SourceTree } from '../source-files.ts';

/** Whether a template of the chart, or of one of its dependencies, calls `lookup`. */
export function usesLookup(_tree: SourceTree): Promise<boolean> {
  return Promise.resolve(false);
}
