// Whether a cluster is being restored from a snapshot of its etcd, or someone has asked for that.
import { annotations } from '../../api/names.ts';
import type { ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import type { Recovery, RestoreRequest } from '../../api/recovery.ts';

/** In place of a snapshot's id, this asks for the newest good one. */
export const LATEST = 'latest';

/** The value of the annotation that asks for a restore. Each new `nonce` makes a new request. */
export const formatRequest = (snapshot: string, nonce: string): string => `${snapshot}/${nonce}`;

export const snapshotIn = (request: string): string => request.split('/', 1).join();

/** The annotation's value, unless the restore that it asks for has begun. */
export function requestOf(cluster: ProvisionedCluster): string | undefined {
  const request = cluster.metadata.annotations?.[annotations.restoreSnapshot] || undefined;
  return request === runningRecoveryOf(cluster)?.request ? undefined : request;
}

/** What status says about the request that the annotation makes now. */
export function currentRequestOf(cluster: ProvisionedCluster): RestoreRequest | undefined {
  const recorded = cluster.status?.restoreRequest;
  return recorded?.id === requestOf(cluster) ? recorded : undefined;
}

/** A copy of the object from a backup of the hub does not know how far the restore has come since. */
export function runningRecoveryOf({ metadata, status }: ProvisionedCluster): Recovery | undefined {
  const recovery = status?.recovery;
  return recovery?.clusterUID === metadata.uid && !recovery?.finishedAt ? recovery : undefined;
}

/** Whether the request may still lead to a restore. */
export const isOpenRequest = (request: RestoreRequest | undefined): boolean =>
  request?.state === 'Awaiting' || request?.state === 'Approved';

/** Whether status shows a request that nobody makes any more, or a restore that will never go on. */
export function hasLeftovers(cluster: ProvisionedCluster): boolean {
  const { restoreRequest: recorded, recovery } = cluster.status ?? {};
  const isAbandoned = recovery && !recovery.finishedAt && !runningRecoveryOf(cluster);
  return (isOpenRequest(recorded) && !currentRequestOf(cluster)) || Boolean(isAbandoned);
}

/**
 * The revision at which a restored etcd starts: the time in microseconds. No cluster writes that often, so
 * it is above every revision that a client has seen, also after an earlier restore from any snapshot.
 */
export const revisionAt = (time: number): number => time * 1000;
