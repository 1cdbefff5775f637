// Finds values in a text whose pieces are not known: a live one, or one whose value was given until now.
// The given text around each fresh piece serves as a template.
import type { Match } from './edges.ts';
import type { MixedText, Span } from './fields.ts';
import { inOrder, labelOf, pairUp } from './pairing.ts';
import { commonPrefixLength, commonSuffixLength, MIN_GIVEN_LENGTH, PEM } from './pieces.ts';

const PEM_OR_NEWLINE = new RegExp(`${PEM.source}|\n+`, 'g');

/** What may have come with the generated value, by chance or as its prefix or padding. */
const MARGIN = /^(.{0,2}|[\w-]{0,8})$/s;

/** How many characters may be missing from each end of the text between two pieces, fewest first. */
const TRIMS = [0, 1, 2, 3, 4]
  .flatMap((left, _, all) => all.map((right) => ({ left, right })))
  .sort((a, b) => a.left + a.right - b.left - b.right);

interface Line {
  start: number;
  text: string;
  /** Counted from the start of the line. */
  spans: Span[];
  firstPiece: number;
}

/** The matches by the index of the fresh piece. */
export function matchTemplate(fresh: MixedText, earlier: string): Map<number, Match> {
  const matches = new Map<number, Match>();
  for (const [line, other] of pairLines(fresh, earlier)) {
    for (const [index, match] of matchLine(line, other.text).entries()) {
      if (match.earlier[0] >= match.earlier[1]) continue;
      matches.set(line.firstPiece + index, {
        fresh: shifted(match.fresh, line.start),
        earlier: shifted(match.earlier, other.start),
      });
    }
  }
  return matches;
}

const shifted = ([start, end]: Span, by: number): Span => [start + by, end + by];

/** Whether the text is one generated value, with at most a short prefix or padding. */
export function fillsField({ text, spans }: MixedText): boolean {
  const [span, ...more] = spans;
  return !!span && more.length === 0 && MARGIN.test(text.slice(0, span[0]) + text.slice(span[1]));
}

function pairLines(fresh: MixedText, earlier: string): Iterable<[Line, Line]> {
  const other = { text: earlier, spans: [] };
  // A value that fills its field may have had any number of lines.
  if (fillsField(fresh)) {
    const top = { start: 0, firstPiece: 0 };
    return [
      [
        { ...fresh, ...top },
        { ...other, ...top },
      ],
    ];
  }
  return pairUp(linesOf(fresh), linesOf(other), [
    ({ text }) => text,
    ({ text }) => labelOf(text),
    inOrder,
  ]);
}

/** A PEM block counts as part of one line. */
function linesOf({ text, spans }: MixedText): Line[] {
  const breaks = [...text.matchAll(PEM_OR_NEWLINE)]
    .filter(([found]) => found.startsWith('\n'))
    .map(({ 0: found, index }) => ({ end: index, next: index + found.length }));
  let [start, piece] = [0, 0];
  return [...breaks, { end: text.length, next: text.length }].map(({ end, next }) => {
    const firstPiece = piece;
    while ((spans[piece]?.[1] ?? Infinity) <= end) piece++;
    const within = spans.slice(firstPiece, piece).map((span) => shifted(span, -start));
    const line = { start, text: text.slice(start, end), spans: within, firstPiece };
    start = next;
    return line;
  });
}

/** A match for each piece of the line, or none. */
function matchLine({ text, spans }: Line, earlier: string): Match[] {
  const [first, last] = [spans[0], spans.at(-1)];
  if (!first || !last || first[0] < 0) return [];
  const outer = matchEnds(text, [first[0], last[1]], earlier);
  if (!outer) return [];
  const matches: Match[] = [];
  let [freshAt, earlierAt] = [outer.fresh[0], outer.earlier[0]];
  for (const [index, [, end]] of spans.slice(0, -1).entries()) {
    const gap = text.slice(end, spans[index + 1]?.[0]);
    const found =
      findGap(gap, earlier, earlierAt, earlierAt + end - freshAt) ??
      findEditedGap(gap, earlier, earlierAt);
    if (!found) return [];
    const [freshGap, earlierGap] = [shifted(found.fresh, end), found.earlier];
    matches.push({ fresh: [freshAt, freshGap[0]], earlier: [earlierAt, earlierGap[0]] });
    [freshAt, earlierAt] = [freshGap[1], earlierGap[1]];
  }
  return [...matches, { fresh: [freshAt, outer.fresh[1]], earlier: [earlierAt, outer.earlier[1]] }];
}

/** One end of the line must be as it was. At the other, the nearest separator is enough. */
function matchEnds(text: string, [start, end]: Span, earlier: string): Match | undefined {
  const [before, after] = [text.slice(0, start), text.slice(end)];
  const head = commonPrefixLength(before, earlier);
  const tail = commonSuffixLength(after, earlier.slice(head));
  const headFits = MARGIN.test(before.slice(head));
  const rest = after.slice(0, after.length - tail);
  const tailFits = MARGIN.test(rest) && !(/^\W/.test(rest) && earlier[end] === rest[0]);
  const [freshEnd, earlierEnd] = [text.length - tail, earlier.length - tail];
  if (headFits && tailFits) return { fresh: [head, freshEnd], earlier: [head, earlierEnd] };

  if (headFits) {
    const found = findSeparator(text, end, earlier, head);
    return found && { fresh: [head, found[0]], earlier: [head, found[1]] };
  }
  const separator = before.split('').findLastIndex((each) => /[^A-Za-z0-9]/.test(each));
  // An end of the line with nothing given before it would fit any line.
  if (!tailFits || tail === 0 || separator < 0) return undefined;
  const [mark, expected] = [text.charAt(separator), earlierEnd - (freshEnd - separator)];
  const at = earlier[expected] === mark ? expected : earlier.lastIndexOf(mark, earlierEnd - 1);
  return at < 0 ? undefined : { fresh: [separator + 1, freshEnd], earlier: [at + 1, earlierEnd] };
}

/** Where the given text after a value starts in each line, if it was edited further on. */
function findSeparator(text: string, end: number, earlier: string, from: number): Span | undefined {
  const separator = end + text.slice(end).search(/[^A-Za-z0-9]/);
  if (separator < end) return undefined;
  const anchor = text.slice(separator, separator + MIN_GIVEN_LENGTH);
  if (earlier.startsWith(anchor, separator)) return [separator, separator];
  const find = (length: number): number => earlier.indexOf(anchor.slice(0, length), from);
  const inPlace = [separator, separator + 1].find(
    (at) => /\W/.test(text.charAt(at)) && text[at] === earlier[at],
  );
  if (find(MIN_GIVEN_LENGTH) < 0 && inPlace !== undefined) return [inPlace, inPlace];
  const at = [MIN_GIVEN_LENGTH, 3, 2, 1].map(find).find((index) => index >= 0);
  return at === undefined ? undefined : [separator, at];
}

/** The text between two pieces, where it is if the values are of the same length, or else its next use. */
function findGap(gap: string, earlier: string, from: number, expected: number): Match | undefined {
  const trims = TRIMS.filter(({ left, right }) => left + right < gap.length);
  for (const isSameLength of [true, false]) {
    for (const { left, right } of trims) {
      const rest = gap.slice(left, gap.length - right);
      if (!/[^A-Za-z0-9]/.test(rest)) continue;
      const at = isSameLength ? expected + left : earlier.indexOf(rest, from + 1);
      if (at < 0 || !earlier.startsWith(rest, at)) continue;
      return { fresh: [left, left + rest.length], earlier: [at, at + rest.length] };
    }
  }
  return undefined;
}

/** Goes by the separator after the first piece, and by the last word before the second. */
function findEditedGap(gap: string, earlier: string, from: number): Match | undefined {
  const left = gap.search(/\W/);
  const label = /\w*\W+(?=\w*$)/.exec(gap.slice(-32));
  if (!label) return undefined;
  const start = earlier.indexOf(gap.charAt(left), from + 1);
  const labelAt = start < 0 ? -1 : earlier.indexOf(label[0], start);
  if (labelAt < 0) return undefined;
  const end = gap.length - label.input.length + label.index + label[0].length;
  return { fresh: [left, end], earlier: [start, labelAt + label[0].length] };
}
