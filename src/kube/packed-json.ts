// JSON that is gzipped into one key of a Secret's data.
import { gunzipSync, gzipSync } from 'node:zlib';
import type { z } from 'zod';
import { messageOf } from '../common/failures.ts';
import { damaged, parseStoredJson, type StoredAt } from '../common/stored-json.ts';

/** The value as base64, ready for a Secret's `data`. */
export const packJson = (value: unknown): string =>
  gzipSync(JSON.stringify(value)).toString('base64');

export function unpackJson<T>(packed: string, schema: z.ZodType<T>, at: StoredAt): T {
  let text: string;
  try {
    text = gunzipSync(Buffer.from(packed, 'base64')).toString();
  } catch (error) {
    throw damaged(at, messageOf(error));
  }
  return parseStoredJson(text, schema, at);
}
