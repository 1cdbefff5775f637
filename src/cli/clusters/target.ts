import { clusterClaims } from '../../api/cluster-claim.ts';
import type { Kind } from '../../api/kind.ts';
import { provisionedClusters, type ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import { isBuilt } from '../../clusters/provisioned/state.ts';
import { keyText } from '../../kube/objects.ts';
import type { HubConnection } from '../hub/connection.ts';
import { fetchTarget, parseTarget, targetError } from '../hub/targets.ts';

export const describeCluster = ({ metadata }: ProvisionedCluster): string =>
  `ProvisionedCluster ${keyText(metadata)}`;

/** `text` names the ProvisionedCluster, or the claim that it was built for. `advice` is for a claim that has no cluster. */
export async function fetchCluster(
  { hub, namespace }: HubConnection,
  text: string,
  advice: string,
): Promise<ProvisionedCluster> {
  const target = parseTarget<Kind>(text, [provisionedClusters, clusterClaims], namespace);
  const { key } = target;
  if (target.kind === provisionedClusters) {
    return fetchTarget(hub, { kind: provisionedClusters, key });
  }
  const claim = await fetchTarget(hub, { kind: clusterClaims, key });
  const cluster = await hub.get(provisionedClusters, { namespace, name: claim.spec.clusterName });
  if (cluster?.spec.claim.name === key.name) return cluster;
  throw targetError(target, `has no cluster; ${advice}`);
}

/** Fails unless the cluster has been handed over to its owner. */
export async function fetchBuiltCluster(
  connection: HubConnection,
  text: string,
): Promise<ProvisionedCluster> {
  const advice = `"slipway status ${text}" shows what it is waiting for`;
  const cluster = await fetchCluster(connection, text, advice);
  if (isBuilt(cluster)) return cluster;
  throw new Error(`${describeCluster(cluster)} is not built yet; ${advice}`);
}
