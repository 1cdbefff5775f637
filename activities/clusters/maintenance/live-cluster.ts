import type { Machine } from '../../../src/api/provisioned-cluster.ts';
import type { LiveCluster } from '../../../src/clusters/maintenance/health-check.ts';
import { nodes, pods } from '../../../src/kube/builtin.ts';
import { listEtcdMembers, type ControlPlaneScope } from './control-plane.ts';

/** Reads what a health check needs from the cluster itself. By default it asks the masters that `scope` knows of. */
export async function fetchLiveCluster(
  scope: ControlPlaneScope,
  machines?: readonly Machine[],
): Promise<LiveCluster> {
  const { client } = scope;
  const [allNodes, controlPlanePods, etcd] = await Promise.all([
    client.list(nodes),
    client.list(pods, { namespace: 'kube-system', labelSelector: 'tier=control-plane' }),
    listEtcdMembers(scope, machines),
  ]);
  return { nodes: allNodes, controlPlanePods, etcd };
}
