import { provisionedClusters } from '../../src/api/provisioned-cluster.ts';
import { Superseded } from '../../src/domain/failures.ts';
import type { Report } from '../../src/domain/status.ts';
import { retryOnConflict } from '../../src/kube/errors.ts';
import { updateStatus } from '../../src/kube/status.ts';
import {
  hasGotWhatItLacked,
  hasMissedExpiry,
  isExpired,
  isRestored,
  provisionedClusterLifecycle,
} from '../../src/lifecycles/provisioned-cluster.ts';
import type { Ticket } from '../../temporal/contract.ts';
import type { Dependencies } from '../dependencies.ts';
import { deleteConfirmed } from '../hub/claims.ts';
import { standing } from '../hub/standing.ts';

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

export const situationActivities = ({ hub }: Dependencies) => ({
  async situationOf(ticket: Ticket, wasReset: boolean): Promise<Situation> {
    const { after: cluster } = await updateStatus(
      hub,
      provisionedClusters,
      () => standing(hub, provisionedClusterLifecycle, ticket),
      (live) => (hasMissedExpiry(live) ? { restore: {}, ...live.status } : live.status),
    );
    const isUnchanged = cluster.status?.observedInputs === ticket.inputs && !wasReset;
    const said = isUnchanged ? provisionedClusterLifecycle.lastReport(cluster) : undefined;
    // An outage that outlasted the retries may be over by now.
    const mayBeOver =
      said?.reason === 'RetriesExhausted' || (await hasGotWhatItLacked(cluster, hub));
    const last = mayBeOver ? undefined : said;
    return {
      isExpired: isExpired(cluster) && !isRestored(cluster),
      isRestored: isRestored(cluster),
      needsRefresh: !last || last.state === 'Progressing' || isRestored(cluster),
      halt: last?.state === 'Stalled' ? last : undefined,
    };
  },

  deleteExpiredCluster: (ticket: Ticket): Promise<void> =>
    retryOnConflict(async () => {
      const cluster = await standing(hub, provisionedClusterLifecycle, ticket);
      if (!isExpired(cluster) || isRestored(cluster)) throw new Superseded();
      await deleteConfirmed(hub, cluster);
    }),
});
