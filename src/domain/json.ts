export type JsonObject = Record<string, unknown>;

export const isRecord = (value: unknown): value is JsonObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export const asRecord = (value: unknown): JsonObject => (isRecord(value) ? value : {});

export const omit = <T>(record: Record<string, T>, ...keys: string[]): Record<string, T> =>
  Object.fromEntries(Object.entries(record).filter(([key]) => !keys.includes(key)));

/** A copy without the fields `keys` of the object at `path`. Unchanged if there is none there. */
export function omitAt<T extends JsonObject>(record: T, [next, ...rest]: string[], ...keys: string[]): T {
  if (next === undefined) return omit(record, ...keys) as T;
  const child = record[next];
  return isRecord(child) ? { ...record, [next]: omitAt(child, rest, ...keys) } : record;
}
