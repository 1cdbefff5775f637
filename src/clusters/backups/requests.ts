// What a ProvisionedCluster's annotations and state ask of its backups.
import { annotations } from '../../api/names.ts';
import type { ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import { digest } from '../../common/digest.ts';
import { isPaused } from '../../runtime/lifecycle.ts';
import { snapshotIn } from '../recovery/state.ts';
import { snapshotIdIn } from './store.ts';

/** A digest of the request for a backup, unless it has been answered. */
export function pendingRequestOf({ metadata, status }: ProvisionedCluster): string | undefined {
  const request = metadata.annotations?.[annotations.backup];
  if (request === undefined) return undefined;
  return digest(request) === status?.backups?.request?.digest ? undefined : digest(request);
}

/** Whether retention must leave the snapshot: a restore names it, or it is the one from before the last upgrade. */
export const isPinned = ({ metadata, status }: ProvisionedCluster, id: string): boolean =>
  snapshotIn(metadata.annotations?.[annotations.restoreSnapshot] ?? '') === id ||
  status?.restoreRequest?.snapshot?.id === id ||
  snapshotIdIn(status?.snapshot?.place) === id;

/** Why no snapshot of the cluster may be taken or removed now, in words that follow "the cluster". */
export function suspensionOf(cluster: ProvisionedCluster): string | undefined {
  if (cluster.metadata.deletionTimestamp) return 'is being deleted';
  if (isPaused(cluster)) return 'is paused';
  const { recovery } = cluster.status ?? {};
  return recovery?.startedAt && !recovery.finishedAt ? 'is being restored' : undefined;
}
