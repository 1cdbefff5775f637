// The Distributions that one depends on, directly or through others.
import { distributions, type Distribution } from '../../api/distribution.ts';
import type { ObjectReader } from '../../runtime/readers.ts';

export const dependencyNamesOf = ({ spec }: Distribution): string[] => [
  ...new Set(spec.dependsOn?.map(({ name }) => name)),
];

/** Another Distribution of the same namespace. */
export const fetchSibling = (
  hub: ObjectReader,
  { metadata: { namespace } }: Distribution,
  name: string,
): Promise<Distribution | undefined> => hub.get(distributions, { namespace, name });

export interface Reached {
  /** Undefined if it does not exist. */
  distribution?: Distribution;
  /** The name of the Distribution that depends on it, on a shortest path from the start. */
  via: string;
}

/** By name. It has `start` itself only if that is part of a cycle. */
export async function fetchAllDependencies(
  hub: ObjectReader,
  start: Distribution,
): Promise<Map<string, Reached>> {
  const reached = new Map<string, Reached>();
  let level = [start];
  while (level.length > 0) {
    const found = new Map<string, Reached>();
    for (const dependent of level) {
      for (const name of dependencyNamesOf(dependent)) {
        if (reached.has(name)) continue;
        const entry = { via: dependent.metadata.name };
        reached.set(name, entry);
        if (name !== start.metadata.name) found.set(name, entry);
      }
    }
    await Promise.all(
      [...found].map(async ([name, entry]) => {
        entry.distribution = await fetchSibling(hub, start, name);
      }),
    );
    level = [...found.values()].flatMap(({ distribution }) => distribution ?? []);
  }
  return reached;
}

/** A shortest cycle through the start, whose name is both first and last. */
export function cycleThrough(
  start: string,
  reached: ReadonlyMap<string, Reached>,
): string[] | undefined {
  if (!reached.has(start)) return undefined;
  const backwards = [start];
  for (let at = reached.get(start); at && at.via !== start; at = reached.get(at.via)) {
    backwards.push(at.via);
  }
  return [start, ...backwards.reverse()];
}
