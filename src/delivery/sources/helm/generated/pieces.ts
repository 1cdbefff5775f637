// Finds the generated pieces of a text by comparing it with the same text in other renders.
// A piece runs from the first character that differs to the last, so it is the same wherever it is used.
import { isUtf8 } from 'node:buffer';
import type { Span } from './fields.ts';
import { inOrder, labelOf, pairUp } from './pairing.ts';

export const PEM =
  /-----BEGIN [A-Z0-9 ]{1,40}-----[A-Za-z0-9+/=\s\\]*-----END [A-Z0-9 ]{1,40}-----/g;
const BCRYPT = /\$2[aby]\$\d\d\$[./A-Za-z0-9]{53}/;
const UUID = /[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}/;
const TIME =
  /\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d{1,9})?(?: [+-]\d{4} \w{1,5} m=\+[\d.]{1,20})?/;

/** Each of these is one piece, although all its samples have parts in common. */
const WHOLE_OR_NEWLINE = new RegExp(
  [PEM, BCRYPT, UUID, TIME, /\n/].map(({ source }) => source).join('|'),
  'g',
);

/** Fewer characters than this can agree by chance within one random text. */
export const MIN_GIVEN_LENGTH = 5;

/** A text with more pieces than this is kept as one, from the first to the last. */
const MAX_PIECES = 1000;

/** No Secret or ConfigMap holds more. A longer text is one piece. */
const MAX_LENGTH = 1024 * 1024;

/** The type of a PEM block, or else `bcrypt` or `text`. */
export const kindOf = (piece: string): string =>
  /^-----BEGIN ([A-Z0-9 ]+)/.exec(piece)?.[1] ??
  (piece.length === 60 && BCRYPT.test(piece) ? 'bcrypt' : 'text');

export const isPem = (piece: string): boolean => piece.startsWith('-----BEGIN ');

const isWordCharacter = (character = ''): boolean => /[A-Za-z0-9]/.test(character);

export function commonPrefixLength(a: string, b: string): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}

export function commonSuffixLength(a: string, b: string): number {
  let length = 0;
  while (length < a.length && a.at(-1 - length) === b.at(-1 - length)) length++;
  return length;
}

/** The span with the rest of its first and last words, which reach at most `most` characters further. */
export function toWholeWords(text: string, [start, end]: Span, most = 64): Span {
  let [from, to] = [start, end];
  while (start - from < most && isWordCharacter(text[from - 1])) from--;
  while (to - end < most && isWordCharacter(text[to])) to++;
  return [from, to];
}

export function findPieces(text: string, twins: readonly string[]): Span[] {
  const others = twins.filter((twin) => twin !== text);
  if (others.length === 0 || text === '') return [];
  if ([text, ...others].some(isOnePiece)) return [[0, text.length]];
  const spans: Span[] = [];
  for (const span of others.flatMap((twin) => compare(text, twin)).sort(([a], [b]) => a - b)) {
    const last = spans.at(-1);
    if (last && span[0] < last[1]) last[1] = Math.max(last[1], span[1]);
    else spans.push(span);
  }
  return spans.length > MAX_PIECES ? [[spans[0]?.[0] ?? 0, spans.at(-1)?.[1] ?? 0]] : spans;
}

/** A quick check, which all texts pass that differ only in order, and hardly any others. */
export function mayBeReordered(text: string, twin: string): boolean {
  let balance = text.length - twin.length;
  if (balance !== 0) return false;
  for (let index = 0; index < text.length; index++) {
    balance += text.charCodeAt(index) ** 2 - twin.charCodeAt(index) ** 2;
  }
  return balance === 0;
}

const isOnePiece = (bytes: string): boolean =>
  bytes.length > MAX_LENGTH || !isUtf8(Buffer.from(bytes, 'latin1'));

/** A line, or what stands before, in or after one of the pieces that are taken whole. */
interface Part {
  start: number;
  text: string;
  isWhole: boolean;
}

function partsOf(text: string): Part[] {
  const parts: Part[] = [];
  let start = 0;
  for (const { 0: found, index } of text.matchAll(WHOLE_OR_NEWLINE)) {
    if (index > start) parts.push({ start, text: text.slice(start, index), isWhole: false });
    if (found !== '\n') parts.push({ start: index, text: found, isWhole: true });
    start = index + found.length;
  }
  return [...parts, { start, text: text.slice(start), isWhole: false }];
}

function compare(text: string, twin: string): Span[] {
  const [ourParts, theirParts] = [partsOf(text), partsOf(twin)];
  const equal = new Set([...pairUp(ourParts, theirParts, [(part) => part.text])].flat());
  const differs = (part: Part): boolean => !part.isWhole && !equal.has(part);
  const [ours, theirs] = [ourParts.filter(differs), theirParts.filter(differs)];
  const wholes = ourParts
    .filter((part) => part.isWhole && !equal.has(part))
    .map(({ start, text: piece }): Span => [start, start + piece.length]);

  // What has only moved, as the output of `keys` does, brings no word that the twin lacks.
  const surplus = surplusTokens(ours, theirs);
  if (surplus.size === 0) return wholes;
  const partners = pairUp(ours, theirs, [(part) => labelOf(part.text), inOrder]);
  const rest = ours.flatMap((part) =>
    differencesOf(part.text, partners.get(part)?.text ?? '')
      .filter((span) =>
        tokensOf(part.text.slice(...toWholeWords(part.text, span, Infinity))).some((token) =>
          surplus.has(token),
        ),
      )
      .map(([start, end]): Span => [part.start + start, part.start + end]),
  );
  return [...wholes, ...rest];
}

const tokensOf = (text: string): string[] => text.match(/[A-Za-z0-9]+|./gs) ?? [];

function surplusTokens(ours: Part[], theirs: Part[]): Set<string> {
  const counts = new Map<string, number>();
  const count = (parts: Part[], step: number): void => {
    for (const token of parts.flatMap(({ text }) => tokensOf(text))) {
      counts.set(token, (counts.get(token) ?? 0) + step);
    }
  };
  count(ours, 1);
  count(theirs, -1);
  return new Set([...counts].filter(([, more]) => more > 0).map(([token]) => token));
}

function differencesOf(line: string, twin: string): Span[] {
  const spans: Span[] = [];
  for (let [at, twinAt] = [0, 0]; at < line.length;) {
    if (line[at] === twin[twinAt]) {
      at++;
      twinAt++;
      continue;
    }
    const [end, twinEnd] = nextAgreement(line, at, twin, twinAt);
    for (const [words, twinWords] of splitAlike(line.slice(at, end), twin.slice(twinAt, twinEnd))) {
      const start = at + commonPrefixLength(words, twinWords);
      at += words.length;
      if (words === twinWords) continue;
      // One sample can be the start or the end of the other, as 12 is of 123.
      const stop = at - commonSuffixLength(words, twinWords);
      spans.push(start < stop ? [start, stop] : toWholeWords(line, [start, start]));
    }
    twinAt = twinEnd;
  }
  return spans.filter(([start, end]) => start < end);
}

/** The nearest places at which both lines go on alike after a word, or else their ends. */
function nextAgreement(line: string, at: number, twin: string, twinAt: number): [number, number] {
  const anchorAt = (text: string, index: number): string | undefined =>
    index + MIN_GIVEN_LENGTH > text.length || isWordCharacter(text[index])
      ? undefined
      : text.slice(index, index + MIN_GIVEN_LENGTH);
  const [ours, theirs] = [new Map<string, number>(), new Map<string, number>()];
  for (let step = 0; at + step < line.length || twinAt + step < twin.length; step++) {
    const [our, their] = [anchorAt(line, at + step), anchorAt(twin, twinAt + step)];
    if (our && !ours.has(our)) ours.set(our, at + step);
    if (their && !theirs.has(their)) theirs.set(their, twinAt + step);
    for (const anchor of [our, their]) {
      const [end, twinEnd] = [ours.get(anchor ?? ''), theirs.get(anchor ?? '')];
      if (end !== undefined && twinEnd !== undefined) return [end, twinEnd];
    }
  }
  return [line.length, twin.length];
}

/** Splits `USER:PASSWORD` at the colon if both samples have long words between the same separators. */
function splitAlike(text: string, twin: string): [string, string][] {
  const [ours = [], theirs = []] = [text, twin].map((each) => each.split(/([^A-Za-z0-9+/]+)/));
  const isAlike = (each: string, index: number): boolean =>
    each === theirs[index] ||
    (index % 2 === 0 && each.length >= 4 && each.length === theirs[index]?.length);
  const areAlike = ours.length === theirs.length && ours.every(isAlike);
  return areAlike ? ours.map((each, index) => [each, theirs[index] ?? '']) : [[text, twin]];
}
