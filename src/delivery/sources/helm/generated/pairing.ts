// Finds the same object, field or line in another render, or in what a cluster already has.
import { asRecord, isRecord } from '../../../../common/json.ts';
import type { Manifest } from '../../../../kube/objects.ts';
import { isSecret } from '../../../content/render.ts';
import { fieldAt, type Path } from './fields.ts';

/** Items with the same key are paired. One with no key waits for the next way. */
export type PairBy<T> = (item: T) => string | undefined;

/** Tries each way in turn on the items that are left. Items that share a key are paired in order. */
export function pairUp<T>(
  ours: readonly T[],
  theirs: readonly T[],
  ways: PairBy<T>[],
  { onlyUnique = false } = {},
): Map<T, T> {
  const pairs = new Map<T, T>();
  for (const keyOf of ways) {
    const taken = new Set(pairs.values());
    const open = ours.filter((item) => !pairs.has(item));
    if (open.length === 0) break;
    const free = Map.groupBy(
      theirs.filter((item) => !taken.has(item)),
      keyOf,
    );
    for (const [key, items] of Map.groupBy(open, keyOf)) {
      const others = key === undefined ? [] : (free.get(key) ?? []);
      if (onlyUnique && (items.length > 1 || others.length > 1)) continue;
      for (const [index, item] of items.entries()) {
        const other = others[index];
        if (other !== undefined) pairs.set(item, other);
      }
    }
  }
  return pairs;
}

export const inOrder = (): string => '';

/** The `password=` of a flag or of a line in a file. */
export const labelOf = (text: string): string | undefined => /^[^=:\n]{0,200}[=:]/.exec(text)?.[0];

interface ListItem {
  index: number;
  value: unknown;
  previous: unknown;
}

const textOrNothing = (value: unknown): string | undefined =>
  typeof value === 'string' ? value : undefined;

const LIST_WAYS: PairBy<ListItem>[] = [
  ({ value }) => JSON.stringify(value),
  ({ value }) => (typeof value === 'string' ? labelOf(value) : textOrNothing(asRecord(value).name)),
  ({ previous }) => textOrNothing(previous),
];

/** A new variable or flag must not inherit the value of one that was removed. */
const unlessNamed: PairBy<ListItem> = ({ value }) =>
  (typeof value === 'string' ? value.startsWith('--') : 'value' in asRecord(value))
    ? undefined
    : '';

const itemsOf = (list: unknown[]): ListItem[] =>
  list.map((value, index) => ({ index, value, previous: list[index - 1] }));

/** Each text or number of `ours`, and where `theirs` has the same field, if it may have it. */
export function pairFields(
  ours: Manifest,
  theirs: Manifest,
  relation: 'twin' | 'earlier',
): [ours: Path, theirs: Path | undefined][] {
  const pairs: [Path, Path | undefined][] = [];
  const ways = [...LIST_WAYS, relation === 'twin' ? inOrder : unlessNamed];
  function visit(value: unknown, path: Path, otherPath: Path | undefined): void {
    if (typeof value === 'string' || typeof value === 'number') {
      pairs.push([path, otherPath && inEitherSection(theirs, otherPath)]);
    } else if (Array.isArray(value)) {
      const [items, other] = [itemsOf(value), otherPath && fieldAt(theirs, otherPath)];
      const partners = pairUp(items, Array.isArray(other) ? itemsOf(other) : [], ways);
      for (const item of items) {
        const partner = partners.get(item);
        visit(
          item.value,
          [...path, item.index],
          otherPath && partner && [...otherPath, partner.index],
        );
      }
    } else if (isRecord(value)) {
      for (const [key, child] of Object.entries(value)) {
        visit(child, [...path, key], otherPath && [...otherPath, key]);
      }
    }
  }
  visit(ours, [], []);
  return pairs;
}

/** The API server moves a Secret's `stringData` into its `data`. */
function inEitherSection(object: Manifest, path: Path): Path {
  const [section, ...rest] = path;
  if (!isSecret(object) || fieldAt(object, path) !== undefined) return path;
  if (section === 'data') return ['stringData', ...rest];
  return section === 'stringData' ? ['data', ...rest] : path;
}
