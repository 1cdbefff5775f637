// The earlier value of each fresh piece, which takes its place wherever the piece is used.
import type { Match } from './edges.ts';
import type { Field, KeptObjects, Span } from './fields.ts';
import { commonPrefixLength, commonSuffixLength, isPem, PEM } from './pieces.ts';

export interface Replacement {
  value: string;
  /** Text on each side of the fresh piece that turned out to belong to it. */
  before: string;
  after: string;
  /** Where the value was found. */
  source?: KeptObjects;
}

/** By `pieceId`. */
export type Replacements = Map<string, Replacement>;

/** Shorter pieces can be equal by chance. */
export const MIN_SHARED_LENGTH = 4;

/** A piece that is looked for within others is found by this many of its first characters. */
const PREFIX_LENGTH = 6;

// A PEM block may be indented in one field, and have escaped line breaks in another.
const LINE_BREAK = /(?:[\r\n]|\\[rn])+[ \t]*/g;

export const withLineBreaks = (text: string, lineBreak = '\n'): string =>
  text.replace(PEM, (block) => block.replace(LINE_BREAK, lineBreak));

/** The same for all uses of a piece. It is the piece's text, unless that is very short. */
function pieceId({ object, path, text }: Field, span: Span): string {
  const piece = text.slice(...span);
  if (piece.length >= MIN_SHARED_LENGTH) return isPem(piece) ? withLineBreaks(piece) : piece;
  return JSON.stringify([object.kind, object.metadata.name, path, span]);
}

export const pieceIdsOf = (field: Field): string[] =>
  field.spans.map((span) => pieceId(field, span));

export function replacementOf(
  fresh: string,
  [start, end]: Span,
  earlier: string,
  match: Match,
): Replacement {
  const [before, after] = [fresh.slice(match.fresh[0], start), fresh.slice(end, match.fresh[1])];
  const value = earlier.slice(...match.earlier);
  // What both have in common may be given after all, and so absent from the piece's other uses.
  const head = commonPrefixLength(before, value.slice(0, -1));
  const tail = commonSuffixLength(after, value.slice(head + 1));
  return {
    before: before.slice(head),
    value: value.slice(head, value.length - tail),
    after: after.slice(0, after.length - tail),
  };
}

/** Returns a function that gives a field its earlier values. */
export function replacing(replacements: Replacements): (field: Field) => Field {
  const byPrefix = new Map([...replacements.keys()].map((id) => [id.slice(0, PREFIX_LENGTH), id]));

  /** Pieces with little between them are found as one, which is new although its parts are not. */
  function knownPartsOf(text: string, [start, end]: Span): [Span, Replacement | undefined][] {
    const parts: [Span, Replacement | undefined][] = [];
    for (let at = start; at + PREFIX_LENGTH <= end; at++) {
      const id = byPrefix.get(text.slice(at, at + PREFIX_LENGTH));
      if (!id || at + id.length > end || !text.startsWith(id, at)) continue;
      parts.push([[at, at + id.length], replacements.get(id)]);
      at += id.length - 1;
    }
    return parts;
  }

  return (field) => {
    const spans: Span[] = [];
    let [text, at] = ['', 0];
    for (const span of field.spans) {
      const own = replacements.get(pieceId(field, span));
      const parts = own ? [[span, own] as const] : knownPartsOf(field.text, span);
      let pieceStart = text.length + span[0] - at;
      for (const [[start, end], { value = '', before = '', after = '' } = {}] of parts) {
        const from = field.text.endsWith(before, start) ? start - before.length : start;
        text += field.text.slice(at, Math.max(at, from));
        pieceStart = Math.min(pieceStart, text.length);
        const piece = field.text.slice(start, end);
        text += isPem(piece) ? withLineBreaks(value, piece.match(LINE_BREAK)?.[0]) : value;
        at = field.text.startsWith(after, end) ? end + after.length : end;
      }
      text += field.text.slice(at, span[1]);
      at = Math.max(at, span[1]);
      spans.push([pieceStart, text.length]);
    }
    return { ...field, text: text + field.text.slice(at), spans };
  };
}
