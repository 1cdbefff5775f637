// `status.inventory`: the objects that may have been delivered, and the clusters that may hold them.
// It grows before a delivery and shrinks only afterwards, so a crash cannot lose track of a copy.
import type { Inventory, ObjectRef } from '../../api/delivery.ts';
import { overLimit } from '../../common/json-size.ts';
import { keyOfRef, narrowedTo, withoutFormer } from '../records/inventory-parts.ts';
import type { SyncResults } from '../sync/sync-result.ts';

/** An inventory with all of its objects listed. */
export type Holdings = Pick<Inventory, 'objects' | 'clusters'>;

/** Only objects that wait to be pruned can bring an inventory this far. */
const MAX_OBJECTS = 50_000;

/** What the inventory must hold before delivering, or undefined if the stored one already covers `wanted`. */
export function inventoryBefore(
  wanted: Holdings,
  stored: Holdings = { objects: [], clusters: [] },
): Holdings | undefined {
  if (wanted.clusters.length === 0) return undefined;
  const byKey = new Map([...stored.objects, ...wanted.objects].map((ref) => [keyOfRef(ref), ref]));
  if (byKey.size > MAX_OBJECTS) {
    throw overLimit(
      'the objects to deliver and those that are still to be pruned are over',
      MAX_OBJECTS,
      'objects',
      'go back to the previous spec until every cluster in status.inventory has it, or delete the Clusters that will not return',
    );
  }
  const objects = [...byKey.values()];
  const clusters = [...new Set([...stored.clusters, ...wanted.clusters])].sort();
  const hasGrown =
    objects.length > stored.objects.length || clusters.length > stored.clusters.length;
  return hasGrown ? { objects, clusters } : undefined;
}

/**
 * Drops the clusters that are clean. Old objects are dropped once every cluster has pruned them, which an
 * unhealthy one may not have. `commonObjectsOf` gives the objects that these clusters are to hold, or
 * undefined if they differ. It gives 'recorded' if the inventory itself says which those are.
 */
export function inventoryAfter(
  results: SyncResults,
  stored: Inventory | undefined,
  commonObjectsOf: (clusters: string[]) => ObjectRef[] | 'recorded' | undefined,
): Inventory | undefined {
  const clusters = stored?.clusters.filter((name) => !results[name]?.isClean) ?? [];
  if (!stored || clusters.length === 0) return undefined;
  const haveAllPruned = clusters.every((name) => results[name]?.outcome === 'Delivered');
  const objects = haveAllPruned ? commonObjectsOf(clusters) : undefined;
  const narrowed =
    objects === 'recorded' ? withoutFormer(stored) : objects && narrowedTo(stored, objects);
  return { ...(narrowed ?? stored), clusters };
}
