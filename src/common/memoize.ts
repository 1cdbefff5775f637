/**
 * Computes once for each object, and forgets the result with the object. It is for work that would
 * otherwise be repeated for every cluster, node or pod. The object must not be changed afterwards.
 */
export function memoize<Key extends object, Result>(
  compute: (key: Key) => Result,
): (key: Key) => Result {
  const known = new WeakMap<Key, { result: Result }>();
  return (key) => {
    const entry = known.get(key) ?? { result: compute(key) };
    known.set(key, entry);
    return entry.result;
  };
}

const setOf = memoize((list: readonly unknown[]) => new Set(list));

/** The same as `list.includes(item)`, for a list that may be long and is searched many times. */
export const isListed = (list: readonly unknown[], item: unknown): boolean => setOf(list).has(item);
