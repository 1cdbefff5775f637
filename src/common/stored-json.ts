import type { z } from 'zod';
import { Stalled } from './failures.ts';
import { summarizeProblems } from './schema-errors.ts';

/** Where Slipway stored a value, and what a person can do if it is damaged. Both go into the error. */
export interface StoredAt {
  /** For example `Secret slipway-system/status-3fa9`. */
  source: string;
  /** For example `restore it from a backup, or delete it`. */
  remedy: string;
}

/** Reads JSON that Slipway stored earlier. Anyone with access may have edited it since. */
export function parseStoredJson<T>(text: string, schema: z.ZodType<T>, at: StoredAt): T {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    // The parser's own message quotes the text, which may come from a Secret.
    throw damaged(at, 'it is not JSON');
  }
  const result = schema.safeParse(value);
  if (!result.success) throw damaged(at, summarizeProblems(result.error));
  return result.data;
}

export const damaged = ({ source, remedy }: StoredAt, cause: string): Stalled =>
  new Stalled('DamagedRecord', `Slipway cannot read ${source} (${cause}); ${remedy}`);
