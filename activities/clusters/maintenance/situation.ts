import { provisionedClusters } from '../../../src/api/provisioned-cluster.ts';
import type { Report } from '../../../src/api/status.ts';
import { checkIfMissingObjectsArrived } from '../../../src/clusters/provisioned/lifecycle.ts';
import { hasMissedExpiry, isExpired, isRestored } from '../../../src/clusters/provisioned/state.ts';
import { Superseded } from '../../../src/common/failures.ts';
import { retryOnConflict } from '../../../src/kube/errors.ts';
import { updateStatus } from '../../../src/kube/status.ts';
import { lastReportOf } from '../../../src/runtime/status.ts';
import type { Precondition } from '../../../temporal/contract.ts';
import { getIfCurrent } from '../../runtime/precondition.ts';
import { deleteConfirmed } from '../claims/claims.ts';
import type { ClusterDependencies } from '../dependencies.ts';
import { provisionedClusterLifecycle } from '../lifecycles.ts';

/** Why a built cluster's workflow was woken. */
export interface Situation {
  isExpired: boolean;
  /** Whether its record comes from a backup, and is not to be acted on yet. */
  isRestored: boolean;
  /** Whether its spec or its account may have changed, and not only its health or the date. */
  needsRefresh: boolean;
  /** What stalled it on these same inputs. It is then kept alive, and nothing is tried again. */
  halt?: Report;
}

export const situationActivities = ({ hub }: ClusterDependencies) => ({
  async situationOf(precondition: Precondition, wasReset: boolean): Promise<Situation> {
    const { after: cluster } = await updateStatus(
      hub,
      provisionedClusters,
      () => getIfCurrent(hub, provisionedClusterLifecycle, precondition),
      (live) => (hasMissedExpiry(live) ? { restore: {}, ...live.status } : live.status),
    );
    const isUnchanged = cluster.status?.observedInputs === precondition.inputsDigest && !wasReset;
    const said = isUnchanged ? lastReportOf(provisionedClusterLifecycle, cluster) : undefined;
    // An outage that outlasted the retries may be over by now.
    const mayBeOver =
      said?.reason === 'RetriesExhausted' || (await checkIfMissingObjectsArrived(cluster, hub));
    const last = mayBeOver ? undefined : said;
    return {
      isExpired: isExpired(cluster) && !isRestored(cluster),
      isRestored: isRestored(cluster),
      needsRefresh: !last || last.state === 'Progressing' || isRestored(cluster),
      halt: last?.state === 'Stalled' ? last : undefined,
    };
  },

  deleteExpiredCluster: (precondition: Precondition): Promise<void> =>
    retryOnConflict(async () => {
      const cluster = await getIfCurrent(hub, provisionedClusterLifecycle, precondition);
      if (!isExpired(cluster) || isRestored(cluster)) throw new Superseded();
      await deleteConfirmed(hub, cluster);
    }),
});
