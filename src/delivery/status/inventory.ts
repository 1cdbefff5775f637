// `status.inventory`: the objects that may have been delivered, and the clusters that may hold them.
// It grows before a delivery and shrinks only afterwards, so a crash cannot lose track of a copy.
import type { Inventory, ObjectRef } from '../../api/delivery.ts';
import { isApplied, type SyncResults } from '../sync/sync-result.ts';

const keyOf = ({ apiVersion, kind, namespace, name }: ObjectRef): string =>
  [apiVersion, kind, namespace, name].join('/');

/** The inventory to write before delivering, or undefined if the stored one already covers `wanted`. */
export function inventoryBefore(
  wanted: Inventory,
  stored: Inventory = { objects: [], clusters: [] },
): Inventory | undefined {
  if (wanted.clusters.length === 0) return undefined;
  const byKey = new Map([...stored.objects, ...wanted.objects].map((ref) => [keyOf(ref), ref]));
  const objects = [...byKey.values()];
  const clusters = [...new Set([...stored.clusters, ...wanted.clusters])].sort();
  const hasGrown =
    objects.length > stored.objects.length || clusters.length > stored.clusters.length;
  return hasGrown ? { objects, clusters } : undefined;
}

/**
 * Drops the clusters that are clean. Old objects are dropped once every cluster has pruned them.
 * `commonObjectsOf` gives the objects that these clusters are to hold, or undefined if they differ.
 */
export function inventoryAfter(
  results: SyncResults,
  stored: Inventory | undefined,
  commonObjectsOf: (clusters: string[]) => ObjectRef[] | undefined,
): Inventory | undefined {
  const clusters = stored?.clusters.filter((name) => !results[name]?.isClean) ?? [];
  if (!stored || clusters.length === 0) return undefined;
  const haveAllPruned = clusters.every((name) => isApplied(results[name]));
  const objects = haveAllPruned ? commonObjectsOf(clusters) : undefined;
  return { objects: objects ?? stored.objects, clusters };
}
