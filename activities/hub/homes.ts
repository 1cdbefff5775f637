import { clusters, isUsable, type Cluster } from '../../src/api/cluster.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import type { Dependencies } from '../dependencies.ts';

export interface Reached {
  cluster: Cluster;
  member: KubeClient;
}

/** Undefined unless the Cluster is Approved and is the cluster that it names. The watcher says when it is again. */
export async function reach(
  { hub, members }: Dependencies,
  name: string,
  signal: AbortSignal,
): Promise<Reached | undefined> {
  const cluster = await hub.get(clusters, { name });
  if (!cluster || !isUsable(cluster)) return undefined;
  return { cluster, member: (await members.of(cluster)).until(signal) };
}
