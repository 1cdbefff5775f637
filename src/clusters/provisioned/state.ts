// Questions about a ProvisionedCluster that its own fields answer.
import { annotations } from '../../api/names.ts';
import type { ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import { predates } from '../../runtime/restore.ts';

const EXPIRY_GRACE_MS = 3_600_000;

/** Once a cluster is built, someone may have workloads on it, and only a confirmed deletion removes it. */
export const isBuilt = ({ metadata }: ProvisionedCluster): boolean =>
  metadata.annotations?.[annotations.builtAt] !== undefined;

/** Whether the object comes from a backup, and Slipway has not yet found that it matches the cluster. */
export function isRestored(cluster: ProvisionedCluster): boolean {
  const { metadata, status: { restore, observedUID, checkedAt } = {} } = cluster;
  if (restore) return true;
  return observedUID
    ? observedUID !== metadata.uid
    : predates(checkedAt ?? metadata.annotations?.[annotations.builtAt], cluster);
}

/** Whether deleting the object is to leave the cluster running. */
export const isDetached = ({ metadata }: ProvisionedCluster): boolean =>
  metadata.annotations?.[annotations.detach] === metadata.name;

/** The admission policy refuses such a deletion, so it happens only while that policy is not installed. */
export const isDeletionUnconfirmed = (cluster: ProvisionedCluster): boolean =>
  cluster.metadata.deletionTimestamp !== undefined &&
  !isDetached(cluster) &&
  cluster.metadata.annotations?.[annotations.confirmDelete] !== cluster.metadata.name;

/** When `spec.lifetimeSeconds` is over, in milliseconds since the epoch. */
export function expiryOf({ metadata, spec }: ProvisionedCluster): number | undefined {
  const builtAt = metadata.annotations?.[annotations.builtAt];
  return builtAt && spec.lifetimeSeconds
    ? Date.parse(builtAt) + spec.lifetimeSeconds * 1000
    : undefined;
}

export function isExpired(cluster: ProvisionedCluster): boolean {
  const expiry = expiryOf(cluster);
  return expiry !== undefined && expiry <= Date.now();
}

/**
 * Whether `status.expiresAt` passed long ago without a health check since. The lifetime may have been
 * extended after a backup. A hub that is restored from a snapshot of etcd keeps its UIDs, so this is
 * the only sign of such a restore.
 */
export function hasMissedExpiry(cluster: ProvisionedCluster): boolean {
  const { expiresAt, checkedAt } = cluster.status ?? {};
  if (!expiresAt || !isExpired(cluster)) return false;
  const isLongAgo = Date.parse(expiresAt) < Date.now() - EXPIRY_GRACE_MS;
  return isLongAgo && (!checkedAt || checkedAt < expiresAt);
}
