import { Stalled } from './failures.ts';

/** The time that it takes to copy, compare or digest a JSON value is in proportion to these two. */
export interface JsonSize {
  /** Every map, list, text, number, boolean and null counts as one. */
  values: number;
  /** Of all keys and texts together. */
  characters: number;
}

/** The deepest CRDs in wide use have about 40 levels. Code that recurses is safe far beyond this. */
export const MAX_DEPTH = 200;

export const MAKE_SMALLER = 'make it smaller, or split it';

/** `excess` begins the message, and ends with the words that come before the limit. */
export const overLimit = (excess: string, limit: number, unit: string, remedy: string): Stalled =>
  new Stalled(
    'InputTooLarge',
    `${excess} the limit of ${limit.toLocaleString('en-US')} ${unit}; ${remedy}`,
  );

export const tooDeep = (source: string): Stalled =>
  overLimit(`${source} is nested deeper than`, MAX_DEPTH, 'levels', 'flatten it');

export const plus = (a: JsonSize, b: JsonSize): JsonSize => ({
  values: a.values + b.values,
  characters: a.characters + b.characters,
});

/** Throws Stalled if `size` is over `limit`. */
export function checkSize(size: JsonSize, limit: JsonSize, source: string, remedy: string): void {
  for (const unit of ['values', 'characters'] as const) {
    if (size[unit] > limit[unit]) throw overLimit(`${source} is over`, limit[unit], unit, remedy);
  }
}

/**
 * Measures a value, and throws Stalled as soon as it is known to be too large or too deep. It therefore
 * ends early even on YAML whose aliases expand without bound, or refer to themselves.
 */
export function measure(root: unknown, limit: JsonSize, source: string): JsonSize {
  const size = { values: 0, characters: 0 };
  const visit = (value: unknown, depth: number): void => {
    size.values++;
    if (typeof value === 'string') size.characters += value.length;
    if (size.values > limit.values || size.characters > limit.characters) {
      checkSize(size, limit, source, MAKE_SMALLER);
    }
    if (typeof value !== 'object' || value === null) return;
    if (depth > MAX_DEPTH) throw tooDeep(source);
    if (Array.isArray(value)) {
      for (const item of value) visit(item, depth + 1);
      return;
    }
    for (const key of Object.keys(value)) {
      size.characters += key.length;
      visit(Reflect.get(value, key), depth + 1);
    }
  };
  visit(root, 1);
  return size;
}
