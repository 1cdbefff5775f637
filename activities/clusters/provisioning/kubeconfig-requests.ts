// Requesters may not read Secrets, and approvers may read the ProvisionedCluster. So the owner's kubeconfig
// is sealed to a key that only a requester can have put there.
import { provisionedClusters } from '../../../src/api/provisioned-cluster.ts';
import { isPublicKey, seal } from '../../../src/clusters/access/sealing.ts';
import { isBuilt } from '../../../src/clusters/provisioned/state.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { ignoring, retryOnConflict } from '../../../src/kube/errors.ts';
import type { AccessTask } from '../../../temporal/access-tasks.ts';
import type { ClusterDependencies } from '../dependencies.ts';
import { readOwnerKubeconfig } from './kubeconfigs.ts';
import { fetchTaskCluster } from './task-cluster.ts';

export const kubeconfigRequestActivities = ({ hub }: ClusterDependencies) => ({
  answerRequest: (task: AccessTask): Promise<void> =>
    retryOnConflict(async () => {
      const cluster = await fetchTaskCluster(hub, task);
      const publicKey = cluster?.metadata.annotations?.[task.request];
      if (!publicKey || !isPublicKey(publicKey)) return;
      // Until the cluster is marked as built, Slipway may still discard it.
      const kubeconfig = isBuilt(cluster) && (await readOwnerKubeconfig({ hub, cluster }));
      if (!kubeconfig) {
        throw new Stalled(
          'NoKubeconfig',
          `the hub has no kubeconfig for the owner of ${task.name}`,
        );
      }
      await hub.patch(provisionedClusters, task, {
        metadata: {
          resourceVersion: cluster.metadata.resourceVersion,
          annotations: { [task.request]: await seal(kubeconfig, publicKey) },
        },
      });
    }),

  async removeRequest(task: AccessTask): Promise<void> {
    await hub
      .patch(provisionedClusters, task, { metadata: { annotations: { [task.request]: null } } })
      .catch(ignoring(404));
  },
});
