import { hash } from 'node:crypto';
import { toJson } from './json-text.ts';

/** A short hash of a JSON value that does not depend on the order of keys. */
export const digest = (value: unknown): string =>
  hash('sha256', toJson(value, sortKeys)).slice(0, 20);

/** A replacer for `JSON.stringify`. */
export function sortKeys(_key: string, value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}
