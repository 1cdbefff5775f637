// `status.released`: the objects that an owner has left running in members, and no longer manages.
import type { ObjectRef, ReleasedGroup, ReleasedRef } from '../../api/delivery.ts';
import { memoize } from '../../common/memoize.ts';
import { formatList } from '../../common/text.ts';
import { possibleRefIdsOf, refIdOf } from '../../kube/refs.ts';
import { describeRef } from '../content/render.ts';
import type { SyncResults } from '../sync/sync-result.ts';

// The record must fit in status beside the inventory. The Events name the objects that do not fit.
export const MAX_RELEASED_OBJECTS = 50;
const MAX_GROUPS = 20;

/** One object that was left on one cluster. */
interface Entry {
  cluster: string;
  ref: ReleasedRef;
  generation?: number;
}

/** Adds the objects that `results` released, and drops those that the owner manages again. */
export function releasedAfter(
  stored: readonly ReleasedGroup[] = [],
  results: SyncResults,
  generation: number | undefined,
  managedOn: (cluster: string) => readonly ObjectRef[],
): ReleasedGroup[] | undefined {
  const reported = Object.entries(results).map(([cluster, { released = [] }]) => ({
    clusters: [cluster],
    objects: released,
    generation,
  }));
  const entries = [...stored, ...reported].flatMap(entriesIn);
  const perCluster = [...Map.groupBy(entries, ({ cluster }) => cluster)].flatMap(
    ([cluster, ofCluster]) => groupsOf(cluster, stillReleased(ofCluster, managedOn(cluster))),
  );
  const alike = Map.groupBy(perCluster, (group) =>
    JSON.stringify([group.generation, group.objects.map((ref) => [refIdOf(ref), ref.handedTo])]),
  );
  const record = [...alike.values()]
    .map((groups) => ({
      objects: [],
      ...groups[0],
      clusters: groups.flatMap(({ clusters }) => clusters).sort(),
    }))
    .sort(oldestFirst)
    .slice(-MAX_GROUPS);
  return record.length > 0 ? record : undefined;
}

const entriesIn = ({ clusters, objects, generation }: ReleasedGroup): Entry[] =>
  clusters.flatMap((cluster) => objects.map((ref) => ({ cluster, ref, generation })));

/** Most clusters are given the same list. */
const refIdsIn = memoize((refs: readonly ObjectRef[]) => new Set(refs.flatMap(possibleRefIdsOf)));

/** An object is reported for as long as the inventory lists it. Only the first report is kept. */
function stillReleased(entries: readonly Entry[], managed: readonly ObjectRef[]): Entry[] {
  const takenBack = refIdsIn(managed);
  return [...Map.groupBy(entries, ({ ref }) => refIdOf(ref))].flatMap(([identity, reports]) =>
    takenBack.has(identity) ? [] : reports.slice(0, 1),
  );
}

const groupsOf = (cluster: string, entries: readonly Entry[]): ReleasedGroup[] =>
  [...Map.groupBy(entries, ({ generation }) => generation)].map(([generation, alike]) => ({
    clusters: [cluster],
    objects: alike.slice(0, MAX_RELEASED_OBJECTS).map(({ ref }) => ref),
    generation,
  }));

const oldestFirst = (a: ReleasedGroup, b: ReleasedGroup): number =>
  (a.generation ?? 0) - (b.generation ?? 0) || (a.clusters.join() < b.clusters.join() ? -1 : 1);

/** A sentence for the status message about the objects that the current spec has left unmanaged. */
export function describeReleased(
  record: readonly ReleasedGroup[] = [],
  generation: number | undefined,
): string | undefined {
  const parts = record
    .filter((group) => group.generation === generation)
    .flatMap(({ objects, clusters }) => {
      const left = objects.filter(({ handedTo }) => !handedTo).map(describeRef);
      return left.length > 0 ? [`${formatList(left)} on ${formatList(clusters, 3)}`] : [];
    });
  return parts.length > 0
    ? `Left in place, and no longer managed from here: ${parts.slice(0, 3).join('; ')} (see status.released)`
    : undefined;
}
