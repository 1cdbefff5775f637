// The limits on a Distribution or an Application. docs/input.md states them for users.
import type { JsonSize } from '../../common/json-size.ts';
import { isRecord } from '../../common/json.ts';

/**
 * For the spec's content, and for what one cluster gets. A spec that fills the hub's 1.5 MiB with ordinary
 * manifests has about 100,000 values.
 */
export const CONTENT_LIMIT: JsonSize = { values: 250_000, characters: 8 * 1024 * 1024 };

/**
 * For all clusters together. A step is about a tenth of a microsecond, and the weights below keep it near that
 * for any shape of object. `npm run bench -- input` shows how well they do.
 */
export const MAX_PATCH_STEPS = 4_000_000;

/** To note that an override applies to an object. */
export const STEPS_PER_TARGET = 4;
/** To patch an object and check the result, whatever their sizes. */
export const STEPS_PER_PATCH = 50;

/** JavaScript keeps a map with more keys than about this as a hash table, which is slow to copy. */
const LARGE_MAP = 100;
const STEPS_PER_SLOW_KEY = 10;
const CHARACTERS_PER_STEP = 16;

/** The most that an object adds to each patch of it. Its texts are never copied, so they do not count. */
export function stepsForObject(value: unknown): number {
  if (typeof value !== 'object' || value === null) return 1;
  const items: unknown[] = Object.values(value);
  const isSlow = isRecord(value) && items.length > LARGE_MAP;
  const own = isSlow ? items.length * STEPS_PER_SLOW_KEY : 1;
  return items.reduce<number>((steps, item) => steps + stepsForObject(item), own);
}

/** The most that a patch adds to its own work, and to that of each later patch. Any of its keys may end up in a large map. */
export const stepsForPatch = ({ values, characters }: JsonSize): number =>
  values * STEPS_PER_SLOW_KEY + Math.floor(characters / CHARACTERS_PER_STEP);
