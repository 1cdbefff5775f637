import { annotations } from '../../api/names.ts';
import type { ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import { predates } from '../../runtime/restore.ts';

/** Once true, someone may have workloads on it, and only a confirmed deletion removes it. */
export const isBuilt = ({ metadata }: ProvisionedCluster): boolean =>
  metadata.annotations?.[annotations.builtAt] !== undefined;

/** Whether its record comes from a backup, and has not been found to match the cluster. */
export function isRestored(cluster: ProvisionedCluster): boolean {
  const { metadata, status: { restore, observedUID, checkedAt } = {} } = cluster;
  if (restore) return true;
  return observedUID
    ? observedUID !== metadata.uid
    : predates(checkedAt ?? metadata.annotations?.[annotations.builtAt], cluster);
}

export const isDetached = ({ metadata }: ProvisionedCluster): boolean =>
  metadata.annotations?.[annotations.detach] === metadata.name;

export const isUnconfirmed = (cluster: ProvisionedCluster): boolean =>
  cluster.metadata.deletionTimestamp !== undefined &&
  !isDetached(cluster) &&
  cluster.metadata.annotations?.[annotations.confirmDelete] !== cluster.metadata.name;

export function expiryOf({ metadata, spec }: ProvisionedCluster): number | undefined {
  const builtAt = metadata.annotations?.[annotations.builtAt];
  return builtAt && spec.lifetimeSeconds
    ? Date.parse(builtAt) + spec.lifetimeSeconds * 1000
    : undefined;
}

export const isExpired = (cluster: ProvisionedCluster): boolean =>
  (expiryOf(cluster) ?? Infinity) <= Date.now();

export const EXPIRY_GRACE_MS = 3_600_000;

/**
 * Whether its recorded expiry passed long ago, unseen. A hub that is restored from a snapshot of etcd
 * keeps its UIDs, so nothing else shows that the lifetime may have been extended since.
 */
export function hasMissedExpiry(cluster: ProvisionedCluster): boolean {
  const { expiresAt = '', checkedAt = '' } = cluster.status ?? {};
  const isLongAgo = Date.parse(expiresAt) < Date.now() - EXPIRY_GRACE_MS;
  return isExpired(cluster) && isLongAgo && checkedAt < expiresAt;
}
