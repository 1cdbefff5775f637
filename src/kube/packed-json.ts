// JSON that is gzipped into one key of a Secret's data.
import { gunzipSync, gzipSync } from 'node:zlib';
import type { z } from 'zod';
import { messageOf } from '../common/failures.ts';
import { toJson } from '../common/json-text.ts';
import { damaged, parseStoredJson, type StoredAt } from '../common/stored-json.ts';

/** What Slipway packs comes from one object on the hub, and a request to the hub has at most 3 MiB. */
const MAX_UNPACKED_MIB = 8;

/** The value as base64, ready for a Secret's `data`. */
export const packJson = (value: unknown): string => gzipSync(toJson(value)).toString('base64');

export function unpackJson<T>(packed: string, schema: z.ZodType<T>, at: StoredAt): T {
  let text: string;
  try {
    const maxOutputLength = MAX_UNPACKED_MIB * 1024 * 1024;
    text = gunzipSync(Buffer.from(packed, 'base64'), { maxOutputLength }).toString();
  } catch (error) {
    const excess = `it unpacks to more than the limit of ${MAX_UNPACKED_MIB} MiB`;
    throw damaged(at, error instanceof RangeError ? excess : messageOf(error));
  }
  return parseStoredJson(text, schema, at);
}
