// The record of the objects that an owner has left running in members, and no longer manages.
import type { ObjectRef, ReleasedGroup } from '../api/delivery.ts';
import type { Verdicts } from './delivery-plan.ts';
import { identityOf, possibleIdentitiesOf } from './refs.ts';
import { describeRef } from './render.ts';
import { listed } from './text.ts';

// The record must fit in status beside the inventory. The Events name what does not.
export const OBJECTS_RECORDED = 50;
const GROUPS_RECORDED = 20;

/** Adds what `verdicts` released, and drops what `heldOn` says that a cluster holds again. */
export function releasedAfter(
  stored: readonly ReleasedGroup[] = [],
  verdicts: Verdicts,
  generation: number | undefined,
  heldOn: (cluster: string) => readonly ObjectRef[],
): ReleasedGroup[] | undefined {
  const entries = [
    ...stored.flatMap(({ clusters, ...group }) =>
      clusters.map((cluster) => ({ cluster, ...group })),
    ),
    ...Object.entries(verdicts).flatMap(([cluster, { released }]) =>
      released ? [{ cluster, objects: released, generation }] : [],
    ),
  ];
  const remaining = [...Map.groupBy(entries, ({ cluster }) => cluster)].flatMap(
    ([cluster, ofCluster]) => {
      const known = new Set(heldOn(cluster).flatMap(possibleIdentitiesOf));
      // An object is reported for as long as the inventory lists it. The first report counts.
      const isNew = (ref: ObjectRef): boolean =>
        !known.has(identityOf(ref)) && Boolean(known.add(identityOf(ref)));
      return [...Map.groupBy(ofCluster, (entry) => entry.generation)].map(([since, parts]) => ({
        cluster,
        generation: since,
        objects: parts
          .flatMap(({ objects }) => objects)
          .filter(isNew)
          .slice(0, OBJECTS_RECORDED),
      }));
    },
  );
  const groups = Map.groupBy(
    remaining.filter(({ objects }) => objects.length > 0),
    (entry) => JSON.stringify([entry.generation, entry.objects.map((ref) => identityOf(ref))]),
  );
  const record = [...groups.values()]
    .map((alike) => ({
      clusters: alike.map(({ cluster }) => cluster).sort(),
      objects: alike[0]?.objects ?? [],
      generation: alike[0]?.generation,
    }))
    .sort(
      (a, b) =>
        (a.generation ?? 0) - (b.generation ?? 0) ||
        (a.clusters.join() < b.clusters.join() ? -1 : 1),
    )
    .slice(-GROUPS_RECORDED);
  return record.length > 0 ? record : undefined;
}

/** A sentence for the status message about what the present spec has released. */
export function describeReleased(
  record: readonly ReleasedGroup[] = [],
  generation: number | undefined,
): string | undefined {
  const parts = record
    .filter((group) => group.generation === generation)
    .map(
      ({ objects, clusters }) => `${listed(objects.map(describeRef))} on ${listed(clusters, 3)}`,
    );
  return parts.length > 0
    ? `Left in place and no longer managed: ${parts.slice(0, 3).join('; ')} (see status.released)`
    : undefined;
}
