import {
  provisionedClusters,
  type ProvisionedCluster,
} from '../../../src/api/provisioned-cluster.ts';
import { refusalOf } from '../../../src/clusters/provisioned/admission.ts';
import { Stalled } from '../../../src/common/failures.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import type { ObjectKey } from '../../../src/kube/objects.ts';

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
