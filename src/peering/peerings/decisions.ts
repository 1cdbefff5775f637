// The decisions that the Peering workflow takes on its inputs.
import type { Report } from '../../api/status.ts';
import { required } from '../../common/failures.ts';
import { isApprovedAndOnline } from '../../members/cluster/member.ts';
import type { PeerClusterInputs, PeeringInputs } from './inputs.ts';

const UNPEER_RETRY_MS = 5000;

export const isPeerAvailable = ({ state, identityProblemReason }: PeerClusterInputs): boolean =>
  isApprovedAndOnline(state) && identityProblemReason === undefined;

/** One side of a Peering that could not be removed. */
export interface CleanupFailure {
  cause: 'NotRegistered' | 'Unavailable' | 'StepFailed';
  message: string;
}

/** Why clean-up cannot even be tried in this cluster. */
export function findCleanupFailure(cluster: PeerClusterInputs): CleanupFailure | undefined {
  if (isPeerAvailable(cluster)) return undefined;
  return cluster.state === undefined
    ? { cause: 'NotRegistered', message: `${cluster.name} is not registered` }
    : { cause: 'Unavailable', message: `${cluster.name} cannot be reached` };
}

/** After a failed clean-up: either a report that waits and tries again, or a note on what is left behind. */
export function decideAfterFailedCleanup(
  failures: CleanupFailure[],
  { deletionTimestamp, deletionTimeoutSeconds }: PeeringInputs,
  now: number,
): Report | { leftBehind: string } {
  const deletedAt = Date.parse(required(deletionTimestamp, 'metadata.deletionTimestamp'));
  const deadline = deletedAt + deletionTimeoutSeconds * 1000;
  const causes = failures.map(({ message }) => message).join('; ');
  if (now >= deadline || failures.every(({ cause }) => cause === 'NotRegistered')) {
    return {
      leftBehind: `Part of the peering could not be removed, and stays in place (${causes})`,
    };
  }
  // The watcher signals when a cluster is available again, so only a failed step needs a retry timer.
  const needsRetry = failures.some(({ cause }) => cause === 'StepFailed');
  return {
    state: 'Deleting',
    reason: 'AwaitingCluster',
    message: `Waiting until ${new Date(deadline).toISOString()} to finish: ${causes}`,
    wakeAt: needsRetry ? Math.min(deadline, now + UNPEER_RETRY_MS) : deadline,
  };
}
