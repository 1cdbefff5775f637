// Samples of a password can share their first or last characters by chance, which then look given.
// Comparing what surrounds the fresh piece and the earlier one shows where the password really ends.
import type { MixedText, Span } from './fields.ts';
import { commonPrefixLength } from './pieces.ts';

/** A piece of the fresh text, and the part of the earlier text that takes its place. */
export interface Match {
  fresh: Span;
  earlier: Span;
}

/** The most characters at one end of a piece that are put down to chance. */
const MAX_CHANCE = 8;

/** Surroundings are unchanged if this many characters agree. */
const WINDOW = 8;
const END_OF_TEXT = '\u0102';

// Each reading of the two texts has a cost, which says how unlikely it is, and the cheapest one wins.
// They are set so that a doubt is settled for the password, and against an edit that touches it.
const COST = {
  chance: { escape: 0.02, digit: 0.35, letter: 0.6, other: 1, otherBesideWord: 3 },
  editNearby: 2.1,
  editTouching: 4.3,
  // Escapes change the length of a text that has punctuation.
  otherLength: { word: 3, other: 1.05 },
};

/** How many characters on one side belong to each piece after all. */
interface Reading {
  fresh: number;
  earlier: number;
  cost: number;
}

export function matchEdges(
  fresh: MixedText,
  freshIndex: number,
  earlier: MixedText,
  earlierIndex: number,
): Match {
  const [ours, theirs] = [surroundingsOf(fresh, freshIndex), surroundingsOf(earlier, earlierIndex)];
  const areWords = !/[^A-Za-z0-9]/.test(ours.piece + theirs.piece);
  const rights = readingsOf(ours.right, theirs.right, areWords);
  let best = { cost: Infinity, match: { fresh: ours.span, earlier: theirs.span } };
  for (const left of readingsOf(ours.left, theirs.left, areWords)) {
    for (const right of rights) {
      const longerBy =
        ours.piece.length +
        left.fresh +
        right.fresh -
        (theirs.piece.length + left.earlier + right.earlier);
      const ofLength = longerBy === 0 ? 0 : COST.otherLength[areWords ? 'word' : 'other'];
      const cost = left.cost + right.cost + ofLength;
      if (cost >= best.cost) continue;
      const match: Match = {
        fresh: [ours.span[0] - left.fresh, ours.span[1] + right.fresh],
        earlier: [theirs.span[0] - left.earlier, theirs.span[1] + right.earlier],
      };
      best = { cost, match };
    }
  }
  return best.match;
}

/** The given text on each side of a piece, read away from it. */
function surroundingsOf(
  { text, spans }: MixedText,
  index: number,
): { span: Span; piece: string; left: string; right: string } {
  const [start, end] = spans[index] ?? [0, 0];
  const from = Math.max(spans[index - 1]?.[1] ?? 0, start - MAX_CHANCE - WINDOW);
  const to = Math.min(spans[index + 1]?.[0] ?? text.length, end + MAX_CHANCE + WINDOW);
  return {
    span: [start, end],
    piece: text.slice(start, end),
    left: text.slice(from, start).split('').reverse().join('') + (from === 0 ? END_OF_TEXT : ''),
    right: text.slice(end, to) + (to === text.length ? END_OF_TEXT : ''),
  };
}

function readingsOf(ours: string, theirs: string, areWords: boolean): Reading[] {
  if (ours === theirs) return [{ fresh: 0, earlier: 0, cost: 0 }];
  const theirCosts = chanceCostsOf(theirs, areWords);
  return chanceCostsOf(ours, areWords).flatMap((ourCost, fresh) =>
    theirCosts.map((theirCost, earlier) => {
      const cost = ourCost + theirCost + editCostOf(ours.slice(fresh), theirs.slice(earlier));
      return { fresh, earlier, cost };
    }),
  );
}

/** The cost of putting none, one, two and more of the characters down to chance. */
function chanceCostsOf(side: string, areWords: boolean): number[] {
  const costs = [0];
  for (const character of side.slice(0, MAX_CHANCE)) {
    if (character === END_OF_TEXT) break;
    costs.push((costs.at(-1) ?? 0) + COST.chance[classOf(character, areWords)]);
  }
  return costs;
}

function classOf(character: string, isBesideWord: boolean): keyof typeof COST.chance {
  if (/\d/.test(character)) return 'digit';
  if (/[A-Za-z]/.test(character)) return 'letter';
  // Base64 puts its padding and its marks beside a word.
  if (isBesideWord && !/[=\u0100\u0101]/.test(character)) return 'otherBesideWord';
  return character === '\\' ? 'escape' : 'other';
}

function editCostOf(ours: string, theirs: string): number {
  const agreed = commonPrefixLength(ours, theirs);
  if (agreed === 0) return COST.editTouching;
  return agreed >= Math.min(WINDOW, ours.length, theirs.length) ? 0 : COST.editNearby;
}
