import { provisionedClusters } from '../../../src/api/provisioned-cluster.ts';
import { withoutSetbacks } from '../../../src/clusters/pools/setbacks.ts';
import { dueWorkOf, type DueWork } from '../../../src/clusters/provisioned/due-work.ts';
import { checkIfMissingObjectsArrived } from '../../../src/clusters/provisioned/pending-work.ts';
import { hasMissedExpiry, isExpired, isRestored } from '../../../src/clusters/provisioned/state.ts';
import { Superseded } from '../../../src/common/failures.ts';
import { retryOnConflict } from '../../../src/kube/errors.ts';
import { updateStatus } from '../../../src/kube/status.ts';
import type { Precondition } from '../../../temporal/contract.ts';
import { getIfCurrent } from '../../runtime/precondition.ts';
import { deleteConfirmed } from '../claims/claims.ts';
import type { ClusterDependencies } from '../dependencies.ts';
import { provisionedClusterLifecycle } from '../lifecycles.ts';

export const dueWorkActivities = ({ hub }: ClusterDependencies) => ({
  async findDueWork(precondition: Precondition, wasReset: boolean): Promise<DueWork> {
    const { after: cluster } = await updateStatus(
      hub,
      provisionedClusters,
      () => getIfCurrent(hub, provisionedClusterLifecycle, precondition),
      (live) => ({
        // An expiry that nobody saw pass is a sign of a restore, so the cluster is not deleted for it.
        ...(hasMissedExpiry(live) && { restore: {} }),
        ...live.status,
        // After an edit or a retry, a pool that could not grow tries again at once.
        ...(live.status?.observedInputs !== precondition.inputsDigest &&
          withoutSetbacks(live.status)),
      }),
    );
    return dueWorkOf(cluster, {
      inputsDigest: precondition.inputsDigest,
      wasReset,
      haveMissingObjectsArrived: await checkIfMissingObjectsArrived(cluster, hub),
    });
  },

  deleteExpiredCluster: (precondition: Precondition): Promise<void> =>
    retryOnConflict(async () => {
      const cluster = await getIfCurrent(hub, provisionedClusterLifecycle, precondition);
      if (!isExpired(cluster) || isRestored(cluster)) throw new Superseded();
      await deleteConfirmed(hub, cluster);
    }),
});
