import { clusters, type Cluster } from '../../src/api/cluster.ts';
import { sortKeys } from '../../src/common/digest.ts';
import { Superseded } from '../../src/common/failures.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { updateStatus } from '../../src/kube/status.ts';

export type StatusChange = (cluster: Cluster) => Cluster['status'];

/**
 * Records what was learned with the credentials of `probed`. It starts from the `cached` Cluster, so
 * the hub gets no request if nothing changes, and is read only if the write meets a conflict.
 */
export async function writeClusterStatus(
  hub: KubeClient,
  { metadata }: Cluster,
  cached: Cluster | undefined,
  change: StatusChange,
): Promise<Cluster['status']> {
  let attempts = 0;
  const read = async (): Promise<Cluster> => {
    const cluster = attempts++ === 0 ? cached : await hub.get(clusters, metadata);
    if (!cluster || cluster.metadata.uid !== metadata.uid) throw new Superseded();
    // The cluster that the old credentials reached must not be recorded under a new spec.id.
    if (cluster.metadata.generation !== metadata.generation) throw new Superseded();
    return cluster;
  };
  return (await updateStatus(hub, clusters, read, change)).after.status;
}

/** `next`, unless its `lastKeepAliveTime` is all that is new. */
export function unlessOnlyHeartbeat(
  stored: Cluster['status'],
  next: Cluster['status'],
): Cluster['status'] {
  const textOf = (status: Cluster['status']): string =>
    JSON.stringify({ ...status, lastKeepAliveTime: undefined }, sortKeys);
  return textOf(stored) === textOf(next) ? stored : next;
}
