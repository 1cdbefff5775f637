import {
  provisionedClusters,
  type ProvisionedCluster,
} from '../../../src/api/provisioned-cluster.ts';
import { refusalOf } from '../../../src/clusters/provisioned/admission.ts';
import { Stalled, throwSuperseded } from '../../../src/common/failures.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import type { ObjectKey } from '../../../src/kube/objects.ts';
import type { ClusterOnHub } from './credentials.ts';

/**
 * The ProvisionedCluster that a task is about, unless it is gone. Credentials are found by `spec.id`,
 * so this stalls if that id belongs to another object.
 */
export async function fetchTaskCluster(
  hub: KubeClient,
  task: Required<ObjectKey>,
): Promise<ProvisionedCluster | undefined> {
  const cluster = await hub.get(provisionedClusters, task);
  if (!cluster) return undefined;
  const refusal = refusalOf({ cluster, fleet: await hub.list(provisionedClusters), hasKeys: true });
  if (refusal) throw new Stalled(refusal.reason, refusal.message);
  return cluster;
}

/** The cluster as it is now. Throws Superseded if another one has taken its name. */
export async function fetchAgain({ hub, cluster }: ClusterOnHub): Promise<ProvisionedCluster> {
  const live = await hub.get(provisionedClusters, cluster.metadata);
  return live?.spec.id === cluster.spec.id ? live : throwSuperseded();
}
