// Stores etcd snapshots on the hub. A snapshot holds every Secret of its cluster, so it goes into
// Secrets too: gzipped, and cut into pieces that are small enough.
import { labels, markOf, SYSTEM_NAMESPACE } from '../../api/names.ts';
import type { ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import { required } from '../../common/failures.ts';
import { secrets } from '../../kube/builtin.ts';
import type { KubeClient } from '../../kube/client.ts';
import { metadataOf } from '../../kube/objects.ts';

/** The hub's own etcd has to hold one snapshot for each cluster. */
export const MAX_SNAPSHOT_MIB = 32;
const PIECE_BYTES = 900 * 1024;
const KEY = 'piece';
const PLACE = new RegExp(`^Secrets ${SYSTEM_NAMESPACE}/(.+)-\\*$`);

/** Returns the value for `status.snapshot.place`. */
export async function storeSnapshot(
  hub: KubeClient,
  { spec }: ProvisionedCluster,
  name: string,
  gzipped: Buffer,
): Promise<string> {
  for (let index = 0; index * PIECE_BYTES < gzipped.length; index++) {
    await hub.create(secrets, {
      metadata: {
        namespace: SYSTEM_NAMESPACE,
        name: `${name}-${String(index).padStart(2, '0')}`,
        labels: { ...markOf(spec), [labels.snapshot]: name },
      },
      immutable: true,
      data: {
        [KEY]: gzipped.subarray(index * PIECE_BYTES, (index + 1) * PIECE_BYTES).toString('base64'),
      },
    });
  }
  return `Secrets ${SYSTEM_NAMESPACE}/${name}-*`;
}

/** Undefined for a place that is not on the hub. */
export async function readSnapshot(hub: KubeClient, place: string): Promise<Buffer | undefined> {
  const name = PLACE.exec(place)?.[1];
  if (!name) return undefined;
  const pieces = await hub.list(secrets, {
    namespace: SYSTEM_NAMESPACE,
    labelSelector: `${labels.snapshot}=${name}`,
  });
  return Buffer.concat(
    pieces.map(({ metadata, data }) =>
      Buffer.from(required(data?.[KEY], `key ${KEY} of Secret ${metadata.name}`), 'base64'),
    ),
  );
}

/** Deletes the cluster's snapshots from the hub, except the snapshot named `keep`. */
export async function deleteSnapshots(
  hub: KubeClient,
  { spec }: ProvisionedCluster,
  keep?: string,
): Promise<void> {
  const labelSelector = `${labels.clusterId}=${spec.id},${labels.snapshot}`;
  const pieces = await hub.list(metadataOf(secrets), {
    namespace: SYSTEM_NAMESPACE,
    labelSelector,
  });
  for (const { metadata } of pieces) {
    if (metadata.labels?.[labels.snapshot] !== keep) await hub.delete(secrets, metadata);
  }
}
