// Stores etcd snapshots on the hub. A snapshot holds every Secret of its cluster, so it goes into
// Secrets too: gzipped, and cut into pieces that are small enough.
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { annotations, belongsTo, labels, markOf, SYSTEM_NAMESPACE } from '../../api/names.ts';
import type { ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import { required, Stalled } from '../../common/failures.ts';
import { secrets } from '../../kube/builtin.ts';
import type { KubeClient } from '../../kube/client.ts';
import { metadataOf } from '../../kube/objects.ts';

const MIB = 2 ** 20;
const MAX_SNAPSHOT_MIB = 32;
/** For all snapshots together. It is an eighth of etcd's default quota. */
export const HUB_BUDGET_MIB = 256;
const PIECE_BYTES = 900 * 1024;
const KEY = 'piece';
const PLACE = new RegExp(`^Secrets ${SYSTEM_NAMESPACE}/(.+)-\\*$`);

const otherPlacesFor = ({ spec }: ProvisionedCluster): string =>
  `set spec.backups in CloudAccount ${spec.accountName}, or start the workers with --snapshot-folder`;

/** Stalls as soon as the snapshot proves too large for the hub. */
export async function compressForHub(
  cluster: ProvisionedCluster,
  snapshot: AsyncIterable<Buffer>,
): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  const isTooLarge = (): boolean => bytes > MAX_SNAPSHOT_MIB * MIB;
  await pipeline(snapshot, createGzip(), async (gzipped: AsyncIterable<Buffer>) => {
    for await (const chunk of gzipped) {
      chunks.push(chunk);
      bytes += chunk.length;
      if (isTooLarge()) throw new Error('the snapshot is too large');
    }
  }).catch((error: unknown) => {
    // The pipeline may report only that it was aborted.
    if (!isTooLarge()) throw error;
    throw new Stalled(
      'SnapshotTooLarge',
      `the etcd snapshot of cluster ${cluster.metadata.name} is over ${MAX_SNAPSHOT_MIB} MiB compressed, which is too much for the hub; ${otherPlacesFor(cluster)}, then run "slipway retry"`,
    );
  });
  return Buffer.concat(chunks);
}

/**
 * Returns the value for `status.snapshot.place`. The caller lets no other snapshot be stored until it has
 * deleted the cluster's earlier one, which therefore does not count toward the budget.
 */
export async function storeSnapshot(
  hub: KubeClient,
  cluster: ProvisionedCluster,
  name: string,
  gzipped: Buffer,
): Promise<string> {
  // An attempt that died may have left pieces, and every retry would add more.
  await deleteSnapshots(hub, cluster, cluster.status?.snapshot?.place);
  await checkBudget(hub, cluster, gzipped.length);
  for (let index = 0; index * PIECE_BYTES < gzipped.length; index++) {
    const piece = gzipped.subarray(index * PIECE_BYTES, (index + 1) * PIECE_BYTES);
    await hub.create(secrets, {
      metadata: {
        namespace: SYSTEM_NAMESPACE,
        name: `${name}-${String(index).padStart(2, '0')}`,
        labels: { ...markOf(cluster.spec), [labels.snapshot]: name },
        annotations: { [annotations.snapshotBytes]: String(piece.length) },
      },
      immutable: true,
      data: { [KEY]: piece.toString('base64') },
    });
  }
  return `Secrets ${SYSTEM_NAMESPACE}/${name}-*`;
}

async function checkBudget(
  hub: KubeClient,
  cluster: ProvisionedCluster,
  bytes: number,
): Promise<void> {
  const pieces = await hub.list(metadataOf(secrets), {
    namespace: SYSTEM_NAMESPACE,
    labelSelector: labels.snapshot,
  });
  const used = pieces
    .filter((piece) => !belongsTo(cluster.spec, piece))
    // A piece that does not give its size counts as full.
    .map(({ metadata }) => Number(metadata.annotations?.[annotations.snapshotBytes]) || PIECE_BYTES)
    .reduce((sum, size) => sum + size, 0);
  if (used + bytes <= HUB_BUDGET_MIB * MIB) return;
  throw new Stalled(
    'SnapshotBudgetFull',
    `the hub has no room for the etcd snapshot of cluster ${cluster.metadata.name}, because other clusters' snapshots take ${Math.ceil(used / MIB)} of the ${HUB_BUDGET_MIB} MiB that it allows; ${otherPlacesFor(cluster)}, or delete the Secrets of snapshots that nobody needs (label ${labels.snapshot} in ${SYSTEM_NAMESPACE}), then run "slipway retry"`,
  );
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

/** Deletes the cluster's snapshots from the hub, except the one at `keptPlace`. */
export async function deleteSnapshots(
  hub: KubeClient,
  { spec }: ProvisionedCluster,
  keptPlace = '',
): Promise<void> {
  const keep = PLACE.exec(keptPlace)?.[1];
  const labelSelector = `${labels.clusterId}=${spec.id},${labels.snapshot}`;
  const pieces = await hub.list(metadataOf(secrets), {
    namespace: SYSTEM_NAMESPACE,
    labelSelector,
  });
  for (const { metadata } of pieces) {
    if (metadata.labels?.[labels.snapshot] !== keep) await hub.delete(secrets, metadata);
  }
}
