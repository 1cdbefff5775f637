// JSON in the content store. Every sync needs it, and a content never changes, so it is kept in memory.
import { LRUCache } from 'lru-cache';
import type { z } from 'zod';
import { sortKeys } from '../../../common/digest.ts';
import { toJson } from '../../../common/json-text.ts';
import { memoize } from '../../../common/memoize.ts';
import { parseStoredJson } from '../../../common/stored-json.ts';
import type { ObjectReader } from '../../../runtime/readers.ts';
import { fetchContent, storedAt } from './content-store.ts';

/** As text. Parsed, it takes a few times as much. */
const MAX_CACHED_BYTES = 64 * 1024 * 1024;

const cacheOf = memoize<ObjectReader, LRUCache<string, object>>(
  () => new LRUCache({ maxSize: MAX_CACHED_BYTES }),
);

/** Equal values give the same content, whatever the order of their keys. */
export const toContent = (value: object): Buffer => Buffer.from(toJson(value, sortKeys));

/** Undefined if it is gone from the hub. Callers share the result, and must not change it. */
export async function fetchStoredJson<T extends object>(
  hub: ObjectReader,
  sha256: string,
  schema: z.ZodType<T>,
): Promise<T | undefined> {
  const cache = cacheOf(hub);
  if (cache.has(sha256)) return cache.get(sha256) as T;
  const content = await fetchContent(hub, sha256);
  if (!content) return undefined;
  const value = parseStoredJson(content.toString(), schema, storedAt(sha256));
  cache.set(sha256, value, { size: content.length });
  return value;
}
