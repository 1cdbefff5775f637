// On a provider that runs Liqo, each slice has a NamespaceMap of its own, so that its namespace goes with it alone.
import { originOf } from '../../../src/api/liqo-names.ts';
import { namespaceMaps, type NamespaceMap } from '../../../src/api/liqo-offloading.ts';
import { managedBySlipway } from '../../../src/api/names.ts';
import { Stalled } from '../../../src/common/failures.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { ignoring } from '../../../src/kube/errors.ts';
import { keyText } from '../../../src/kube/objects.ts';
import {
  workloadNamespaceOf,
  type SlicePrincipal,
} from '../../../src/peering/credentials/principals.ts';
import { copyMetadataOf } from '../../../src/peering/replication/replicated.ts';
import {
  isOwnNamespaceMap,
  placementByMap,
  type Placement,
} from '../../../src/peering/slices/placement.ts';

/** Does not wait for the namespace. The watcher signals when Liqo has answered. */
export async function ensureNamespaceMap(
  provider: KubeClient,
  principal: SlicePrincipal,
  mapNamespace: string,
): Promise<Placement> {
  const name = workloadNamespaceOf(principal);
  const { consumer } = principal;
  const metadata = copyMetadataOf({ name, labels: managedBySlipway }, mapNamespace, consumer);
  const existing = await provider.get(namespaceMaps, metadata);
  if (existing && !isOwnNamespaceMap(existing, consumer)) {
    throw new Stalled(
      'NameTaken',
      `The provider has a NamespaceMap ${keyText(metadata)} that is not Slipway's; give slice ${principal.slice} another name`,
    );
  }
  const placement = placementByMap(principal, existing);
  if (placement.map?.state !== 'Absent') return placement;
  const spec = { desiredMapping: { [name]: name } };
  const written = existing
    ? await provider.patch(namespaceMaps, metadata, { spec })
    : await provider.create(namespaceMaps, { metadata, spec });
  return placementByMap(principal, written);
}

/**
 * Deletes the maps that Slipway made for the consumer and that `isUnwanted` picks by name, and with them their
 * namespaces and workloads. Returns the consumer's maps that stay.
 */
export async function deleteNamespaceMaps(
  provider: KubeClient,
  { consumer, mapNamespace }: { consumer: string; mapNamespace?: string },
  isUnwanted: (name: string) => boolean,
): Promise<NamespaceMap[]> {
  // A provider that does not run Liqo has no such kind.
  const all = await provider.list(namespaceMaps, { namespace: mapNamespace }).catch(ignoring(404));
  const kept: NamespaceMap[] = [];
  for (const map of all ?? []) {
    if (originOf(map) !== consumer || map.metadata.deletionTimestamp) continue;
    if (isOwnNamespaceMap(map, consumer) && isUnwanted(map.metadata.name)) {
      await provider.delete(namespaceMaps, map.metadata);
    } else {
      kept.push(map);
    }
  }
  return kept;
}
