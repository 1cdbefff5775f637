import { setImmediate as nextTurn } from 'node:timers/promises';
import { formatOf, type SourceFiles, type SourceTree } from '../source-files.ts';
import { readChart } from './chart-files.ts';

const TEMPLATE = /^(charts\/[^/]+\/)*templates\//;

/** Whether a template of the chart, or of one of its dependencies, calls `lookup`. */
export async function usesLookup(tree: SourceTree): Promise<boolean> {
  if (formatOf(tree) !== 'chart') return false;
  const charts = [await readChart(tree)];
  for (const { files, packed } of charts) {
    if (await hasCall(files)) return true;
    charts.push(...packed.values());
  }
  return false;
}

async function hasCall(files: SourceFiles): Promise<boolean> {
  for (const [name, content] of files) {
    if (!TEMPLATE.test(name) || !content.includes('lookup')) continue;
    if (callsLookup(content.toString())) return true;
    await nextTurn();
  }
  return false;
}

/** Reads Go's template syntax as far as needed to pass over plain text, comments and quoted texts. */
function callsLookup(template: string): boolean {
  let at = 0;
  const next = (pattern: RegExp): string | undefined => {
    pattern.lastIndex = at;
    const [token] = pattern.exec(template) ?? [];
    at = token === undefined ? template.length : pattern.lastIndex;
    return token;
  };
  const nextInAction = (): string => next(/\}\}|\/\*|["'`]|(?<![\w.$])lookup\b/g) ?? '}}';

  while (next(/\{\{/g)) {
    for (let token = nextInAction(); token !== '}}'; token = nextInAction()) {
      if (token === 'lookup') return true;
      if (token === '/*') next(/\*\//g);
      else if (token === '`') next(/`/g);
      else while (![token, undefined].includes(next(/\\.|["']/g)));
    }
  }
  return false;
}
