// Shows changes as diffs of YAML, and hides the values of Secrets in them.
import { isDeepStrictEqual } from 'node:util';
import { structuredPatch } from 'diff';
import { stringify } from 'yaml';
import { MAX_DIFF_LENGTH } from '../../api/approval.ts';
import { asRecord, isRecord } from '../../common/json.ts';
import { countOf, truncate } from '../../common/text.ts';

export interface Change {
  /** Names what changes, such as an object. */
  what: string;
  /** Absent for what would be created. */
  before?: unknown;
  /** Absent for what would be removed. */
  after?: unknown;
  /** The change is only named, and its sides are never shown. */
  isTooLarge?: boolean;
}

/** Finding the shortest diff takes time in proportion to its length, for every line of the input. */
const MAX_EDITED_LINES = 400;
/** The characters of JSON that one diff turns into YAML. Changes past this are only named. */
export const MAX_COMPARED_LENGTH = 200_000;
const MAX_LINE_LENGTH = 500;
const MAX_NAME_LENGTH = 200;
/** Room for the line that says how much was left out. */
const NOTE_LENGTH = 60;

/** The lines of a unified diff, without its headers. */
export function diffLines({ before, after }: Omit<Change, 'what'>): string[] {
  const [old, next] = [toYaml(before), toYaml(after)];
  const options = { context: 3, maxEditLength: MAX_EDITED_LINES };
  const patch = old && next ? structuredPatch('', '', old, next, '', '', options) : undefined;
  if (!patch) return [...prefixed('-', old), ...prefixed('+', next)];
  return patch.hunks.flatMap(({ lines }, index) => (index > 0 ? [' ...', ...lines] : lines));
}

const toYaml = (value: unknown): string =>
  value === undefined
    ? ''
    : stringify(value, { sortMapEntries: true, lineWidth: 0, aliasDuplicateObjects: false });

const prefixed = (sign: string, text: string): string[] =>
  text
    .split('\n')
    .slice(0, -1)
    .map((line) => sign + line);

/**
 * A diff of at most `maxLength` characters. The changes share that room, so a long change cannot
 * push a short one out of sight. Whatever is left out is counted.
 */
export function boundedDiff(all: readonly Change[], maxLength = MAX_DIFF_LENGTH): string {
  const length = maxLength - NOTE_LENGTH;
  const changes = all.filter(({ before, after }) => !isDeepStrictEqual(before, after));
  const named = withinLength(changes.map(headingOf), length, NOTE_LENGTH);
  const smallestFirst = named
    .map((heading, index) => ({ heading, index, change: changes[index] ?? { what: '' } }))
    .map((each) => ({ ...each, size: JSON.stringify(each.change).length }))
    .sort((a, b) => a.size - b.size);

  let room = length - lengthOf(named) - named.length * NOTE_LENGTH;
  let compared = 0;
  const sections: string[][] = [];
  for (const [done, { heading, index, change, size }] of smallestFirst.entries()) {
    if (!change.isTooLarge) compared += size;
    if (change.isTooLarge || compared > MAX_COMPARED_LENGTH) {
      sections[index] = [heading, '  [not shown: too large to compare]'];
      continue;
    }
    const lines = diffLines(change).map((line) => `  ${cutLine(line)}`);
    const shown = withinLength(lines, room / (named.length - done));
    room -= lengthOf(shown);
    sections[index] = [heading, ...shown, ...notShown(lines.length - shown.length, 'line', '  ')];
  }
  return [...sections.flat(), ...notShown(changes.length - named.length, 'change')].join('\n');
}

function headingOf({ what, before, after }: Change): string {
  const name = truncate(what.replaceAll(/\s+/g, ' '), MAX_NAME_LENGTH);
  if (before === undefined) return `${name} would be added`;
  return `${name} would be ${after === undefined ? 'removed' : 'changed'}`;
}

export const cutLine = (line: string): string =>
  line.length > MAX_LINE_LENGTH
    ? `${truncate(line, MAX_LINE_LENGTH)} [not shown: ${line.length - MAX_LINE_LENGTH + 1} more characters]`
    : line;

const notShown = (count: number, noun: string, indent = ''): string[] =>
  count > 0 ? [`${indent}[not shown: ${countOf(count, `more ${noun}`)}]`] : [];

const lengthOf = (lines: readonly string[]): number =>
  lines.reduce((sum, line) => sum + line.length + 1, 0);

/** The first lines that fit into `length` characters, if each takes `extra` more. */
function withinLength(lines: readonly string[], length: number, extra = 0): string[] {
  let used = 0;
  return lines.filter((line) => (used += line.length + 1 + extra) <= length);
}

/** Replaces a value, but shows whether it differs from `other`. Of a map it keeps the keys. */
export function hidden(value: unknown, other: unknown, side: 'before' | 'after'): unknown {
  const mask = (one: unknown, counterpart: unknown): string =>
    isDeepStrictEqual(one, counterpart) ? '***' : `*** (${side})`;
  if (value === undefined) return undefined;
  if (!isRecord(value)) return mask(value, other);
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, mask(item, asRecord(other)[key])]),
  );
}
