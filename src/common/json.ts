export type JsonObject = Record<string, unknown>;

export const isRecord = (value: unknown): value is JsonObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export const asRecord = (value: unknown): JsonObject => (isRecord(value) ? value : {});

/** A map or a list gives the empty text, because `String` can throw on one. */
export const asText = (value: unknown): string =>
  typeof value === 'object' && value !== null ? '' : String(value);

export const recordsIn = (list: unknown): JsonObject[] =>
  Array.isArray(list) ? list.filter(isRecord) : [];

export const valueAt = (value: unknown, ...path: string[]): unknown =>
  path.reduce((parent, key) => asRecord(parent)[key], value);

/** The merge patch that removes these keys. */
export const removalOf = (keys: readonly string[]): Record<string, null> =>
  Object.fromEntries(keys.map((key) => [key, null]));

export const omit = <T>(record: Record<string, T>, ...keys: string[]): Record<string, T> =>
  Object.fromEntries(Object.entries(record).filter(([key]) => !keys.includes(key)));

/** A copy without the fields `keys` of the object at `path`. It is `record` itself if there are none there. */
export function omitAt<T extends JsonObject>(
  record: T,
  [next, ...rest]: string[],
  ...keys: string[]
): T {
  if (next === undefined) {
    return keys.some((key) => Object.hasOwn(record, key)) ? (omit(record, ...keys) as T) : record;
  }
  const child = record[next];
  const changed = isRecord(child) ? omitAt(child, rest, ...keys) : child;
  return changed === child ? record : { ...record, [next]: changed };
}

/** Objects are merged, lists are joined, and anything else in `override` wins. */
export function merged(base: JsonObject, override: JsonObject = {}): JsonObject {
  const overridden = Object.entries(override).map(([key, value]): [string, unknown] => {
    const old = base[key];
    if (Array.isArray(old) && Array.isArray(value)) return [key, old.concat(value)];
    return [key, isRecord(old) && isRecord(value) ? merged(old, value) : value];
  });
  return { ...base, ...Object.fromEntries(overridden) };
}

export function mapTexts(value: unknown, change: (text: string) => string): unknown {
  if (typeof value === 'string') return change(value);
  if (Array.isArray(value)) return value.map((item) => mapTexts(item, change));
  if (!isRecord(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, mapTexts(item, change)]),
  );
}
