import { clusters, isUsable, type Cluster } from '../../src/api/cluster.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import type { MemberDependencies } from './dependencies.ts';

export interface MemberConnection {
  cluster: Cluster;
  member: KubeClient;
}

/**
 * Undefined unless the Cluster is Approved and its identity is confirmed. The watcher wakes the
 * workflows of a member when the member becomes usable again.
 */
export async function connectToMember(
  { hub, members }: MemberDependencies,
  name: string,
  signal: AbortSignal,
): Promise<MemberConnection | undefined> {
  const cluster = await hub.get(clusters, { name });
  if (!cluster || !isUsable(cluster)) return undefined;
  return { cluster, member: (await members.connect(cluster)).until(signal) };
}
