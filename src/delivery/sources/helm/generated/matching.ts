// Decides which part of an earlier text takes the place of each piece of the fresh one.
import { matchEdges, type Match } from './edges.ts';
import type { MixedText, Span } from './fields.ts';
import { pairUp, type PairBy } from './pairing.ts';
import { kindOf, MIN_GIVEN_LENGTH, toWholeWords } from './pieces.ts';
import { fillsField, matchTemplate } from './template.ts';

interface Piece {
  index: number;
  kind: string;
  /** The earlier value, if it is known. */
  value: string | undefined;
  /** The given words on each side, within the same item of a list. */
  before: string[];
  after: string[];
}

const CONTEXT_LENGTH = 200;
const ITEM_START = /\n *- |\{/;

function piecesOf({ text, spans }: MixedText, values: (string | undefined)[]): Piece[] {
  const wide = spans.map((span) => toWholeWords(text, span));
  const wordsOf = (given = ''): string[] => given.match(/[A-Za-z0-9]+/g) ?? [];
  return wide.map(([start, end], index) => {
    const from = Math.max(wide[index - 1]?.[1] ?? 0, start - CONTEXT_LENGTH);
    const to = Math.min(wide[index + 1]?.[0] ?? text.length, end + CONTEXT_LENGTH);
    return {
      index,
      kind: kindOf(text.slice(...(spans[index] ?? []))),
      value: values[index],
      before: wordsOf(text.slice(from, start).split(ITEM_START).at(-1)),
      after: wordsOf(text.slice(end, to).split(ITEM_START)[0]),
    };
  });
}

const byWords =
  (wordsBefore: number, wordsAfter: number): PairBy<Piece> =>
  ({ kind, before, after }) =>
    [kind, before.slice(-wordsBefore), after.slice(0, wordsAfter)].join('|');

const BY_CONTEXT = [byWords(6, 6), byWords(6, 0), byWords(3, 0), byWords(2, 0), byWords(1, 0)];

/** A value that was once given need not have the prefix, such as `sk-`, that a generated one has. */
function lacksPrefix({ text, spans }: MixedText, fresh: MixedText): boolean {
  const [start, end] = spans[0] ?? [0, 0];
  const shared = text.slice(0, start);
  return end === text.length && /^\w*$/.test(shared) && fresh.text.startsWith(shared);
}

/** The matches by the index of the fresh piece. `known` has the values that other fields have settled. */
export function matchPieces(
  fresh: MixedText,
  known: (string | undefined)[],
  earlier: MixedText,
): Map<number, Match> {
  if (fillsField(fresh) && lacksPrefix(earlier, fresh)) return matchTemplate(fresh, earlier.text);
  const regrouped = matchRegrouped(fresh, earlier);
  if (regrouped) return regrouped;

  const values = earlier.spans.map((span) => earlier.text.slice(...span));
  const [ours, theirs] = [piecesOf(fresh, known), piecesOf(earlier, values)];
  const pairs = pairUp(ours, theirs, [({ value }) => value, ...BY_CONTEXT], { onlyUnique: true });

  // A piece that has no partner may have been given until now.
  const wasGiven = ({ earlier: [start, end] }: Match): boolean =>
    earlier.spans.every((span) => span[1] <= start || span[0] >= end);
  const fromTemplate = pairs.size < ours.length ? [...matchTemplate(fresh, earlier.text)] : [];
  const matches = new Map(fromTemplate.filter(([, match]) => wasGiven(match)));

  const taken = new Set(pairs.values());
  const rest = pairUp(
    ours.filter((piece) => !pairs.has(piece) && !matches.has(piece.index)),
    theirs.filter((piece) => !taken.has(piece)),
    [({ value }) => value, byWords(1, 0), ({ kind }) => kind],
  );
  for (const [{ index, kind }, other] of [...pairs, ...rest]) {
    const [span, otherSpan] = [fresh.spans[index], earlier.spans[other.index]];
    if (kind === 'text') matches.set(index, matchEdges(fresh, index, earlier, other.index));
    else if (span && otherSpan) matches.set(index, { fresh: span, earlier: otherSpan });
  }
  return matches;
}

/** The same text, in which pieces with little between them count as one. */
function joined({ text, spans }: MixedText): MixedText {
  const runs: Span[] = [];
  for (const [start, end] of spans) {
    const last = runs.at(-1);
    if (last && start - last[1] < MIN_GIVEN_LENGTH) last[1] = end;
    else runs.push([start, end]);
  }
  return { text, spans: runs };
}

/** The matches of the joined pieces, if the pieces themselves do not correspond. */
function matchJoined(fresh: MixedText, earlier: MixedText): Match[] {
  const [ours, theirs] = [joined(fresh), joined(earlier)];
  if (earlier.spans.length === 0) {
    if (ours.spans.length === fresh.spans.length) return [];
    const fits = matchTemplate(fresh, earlier.text).size === fresh.spans.length;
    const found = fits ? undefined : matchTemplate(ours, earlier.text);
    return ours.spans.flatMap((_, index) => found?.get(index) ?? []);
  }
  if (fresh.spans.length === earlier.spans.length) return [];
  if (ours.spans.length !== theirs.spans.length) return [];
  return ours.spans.map((_, index) => matchEdges(ours, index, theirs, index));
}

/** Chance can split a piece in one comparison, or join two, and leave them as they are in the next. */
function matchRegrouped(fresh: MixedText, earlier: MixedText): Map<number, Match> | undefined {
  const runs = matchJoined(fresh, earlier);
  if (runs.length < joined(fresh).spans.length) return undefined;
  const lengthOf = ([start, end]: Span): number => end - start;
  if (runs.some((run) => lengthOf(run.fresh) !== lengthOf(run.earlier))) return undefined;

  const matches = new Map<number, Match>();
  for (const run of runs) {
    const shift = run.earlier[0] - run.fresh[0];
    for (let start = run.fresh[0]; start < run.fresh[1];) {
      const end = Math.min(fresh.spans[matches.size + 1]?.[0] ?? Infinity, run.fresh[1]);
      matches.set(matches.size, { fresh: [start, end], earlier: [start + shift, end + shift] });
      start = end;
    }
  }
  return matches;
}
