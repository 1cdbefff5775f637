// kubectl and Helm let a text in quotes or brackets go on at any indentation, and charts often rely on that. The
// standard does not, so such lines are indented before they are parsed. Their indentation has no meaning.

const BLOCK_TOKEN = new RegExp(
  [
    /(?<space>\s+|#[^\n]*)/,
    /(?<separator>(?<![^\n])(?:---|\.\.\.)(?!\S))/,
    /(?<indicator>[-?:](?!\S))/,
    /(?<property>[&!*]\S*)/,
    /(?<flow>["'[{])/,
    // A plain text ends at a key's colon or at a comment. The header of a block of text counts as one.
    /[^\n]+?(?=:\s|\s#|\n|$)/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'y',
);
const FLOW_TOKEN = /\s+|#[^\n]*|[[\]{},:"']|[&!][^\s,[\]{}]*|[^]+?(?=[,[\]{}]|:\s|\s#|$)/y;
const KEY_END = /[ \t]*:(?!\S)/y;

function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

/** The text in pieces, which together may be far longer than it. Its lines must end in LF. */
export function* withFlowIndented(text: string): Generator<string> {
  let [at, copied, lineStart] = [0, 0, 0];
  /** The column of the key or the dash that the next value belongs to. */
  let parent = -1;
  let nodeColumn: number | undefined;
  for (let token; (token = matchAt(BLOCK_TOKEN, text, at));) {
    const { space, separator, indicator, property, flow } = token.groups ?? {};
    const [start, column] = [at, at - lineStart];
    at = flow ? endOfFlow(text, start) : at + token[0].length;
    if (separator) parent = -1;
    else if (indicator) [parent, nodeColumn] = [nodeColumn ?? column, undefined];
    else if (space?.includes('\n')) {
      [lineStart, nodeColumn] = [start + space.lastIndexOf('\n') + 1, undefined];
    } else if (!space) {
      nodeColumn ??= column;
      if (flow) {
        for (const { index } of text.slice(start, at).matchAll(/\n(?!\n|---|\.\.\.)/g)) {
          yield text.slice(copied, (copied = start + index + 1)) + ' '.repeat(parent + 1);
        }
      } else if (!property && !matchAt(KEY_END, text, at)) at = endOfText(text, at, parent);
    }
  }
  yield text.slice(copied);
}

/** A plain text, or a block of text, goes on while its lines are deeper than its parent. */
function endOfText(text: string, from: number, parent: number): number {
  const line = /\n(?:(?:---|\.\.\.)(?!\S)|( *)[^ \n])/g;
  line.lastIndex = from;
  for (let next; (next = line.exec(text));) {
    if ((next[1]?.length ?? -1) <= parent) return next.index;
  }
  return text.length;
}

function endOfFlow(text: string, start: number): number {
  let [at, depth] = [start, 0];
  do {
    const [token] = matchAt(FLOW_TOKEN, text, at) ?? [];
    if (token === undefined) break;
    at = token === '"' || token === "'" ? endOfQuoted(text, at) : at + token.length;
    if (token === '[' || token === '{') depth++;
    if (token === ']' || token === '}') depth--;
  } while (depth > 0);
  return at;
}

function endOfQuoted(text: string, start: number): number {
  const mark = text[start] === '"' ? /\\[^]|"/g : /''|'/g;
  mark.lastIndex = start + 1;
  for (let next; (next = mark.exec(text));) if (next[0].length === 1) return mark.lastIndex;
  return text.length;
}
