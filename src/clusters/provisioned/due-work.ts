// Decides how much the workflow of a built cluster has to do after it was woken.
import type { ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import { reportFromConditions, type Report } from '../../api/status.ts';
import { inService } from '../maintenance/machines.ts';
import { QUORUM_LOST } from '../maintenance/outage.ts';
import { DEFAULT_WORKERS, inGroup } from '../pools/groups.ts';
import { currentRequestOf, hasLeftovers, requestOf, runningRecoveryOf } from '../recovery/state.ts';
import { isExpired, isRestored } from './state.ts';

export interface DueWork {
  /** The cluster's lifetime is over, and it is to be deleted. */
  isExpired: boolean;
  /** The object comes from a backup, and must be compared with the cluster before anything changes. */
  isRestored: boolean;
  /** The spec or the account may have changed, and not only the cluster's health or the date. */
  needsRefresh: boolean;
  /** The report with which the workflow stalled on these same inputs. Machines are then repaired, but the change is not tried again. */
  earlierStall?: Report;
  /** The cluster's API server did not answer at the last health check, or a step has since run out of retries. */
  mayBeDown?: boolean;
  /** If a restore has left the default pool without a worker: the version that new ones must have. */
  missingWorkersVersion?: string;
  /** Absent unless a restore from a snapshot of the cluster's etcd is asked for or under way. */
  restore?: { hasOpenRequest?: boolean; hasClosedRequest?: boolean; isRunning?: boolean };
}

export interface WakeUp {
  inputsDigest: string;
  /** Someone reset the workflow in Temporal. */
  wasReset: boolean;
  /** The objects whose absence stalled the workflow have been restored. */
  haveMissingObjectsArrived: boolean;
}

export function dueWorkOf(cluster: ProvisionedCluster, wakeUp: WakeUp): DueWork {
  const last = reportThatStillApplies(cluster, wakeUp);
  return {
    isExpired: isExpired(cluster) && !isRestored(cluster),
    isRestored: isRestored(cluster),
    needsRefresh: !last || last.state === 'Progressing' || isRestored(cluster),
    earlierStall: last?.state === 'Stalled' ? last : undefined,
    mayBeDown: mayBeDown(cluster) || undefined,
    missingWorkersVersion: missingWorkersVersionOf(cluster),
    restore: restoreWorkOf(cluster),
  };
}

function mayBeDown(cluster: ProvisionedCluster): boolean {
  const { outage, conditions } = cluster.status ?? {};
  const hasGivenUp = reportFromConditions(conditions)?.reason === 'RetriesExhausted';
  return (outage?.unreachableSince !== undefined || hasGivenUp) && !isRestored(cluster);
}

function missingWorkersVersionOf({ status = {} }: ProvisionedCluster): string | undefined {
  const { recovery, machines = [], controlPlaneVersion } = status;
  const hasWorkers = inService(inGroup(machines, DEFAULT_WORKERS)).length > 0;
  return recovery?.finishedAt && !hasWorkers ? controlPlaneVersion : undefined;
}

function restoreWorkOf(cluster: ProvisionedCluster): DueWork['restore'] {
  const state = currentRequestOf(cluster)?.state;
  const work = {
    hasClosedRequest: state === 'Rejected' || state === 'Refused' || hasLeftovers(cluster),
    hasOpenRequest: requestOf(cluster) !== undefined,
    isRunning: runningRecoveryOf(cluster) !== undefined,
  };
  return Object.values(work).some(Boolean) ? work : undefined;
}

function reportThatStillApplies(
  { status }: ProvisionedCluster,
  { inputsDigest, wasReset, haveMissingObjectsArrived }: WakeUp,
): Report | undefined {
  if (status?.observedInputs !== inputsDigest) return undefined;
  if (wasReset || haveMissingObjectsArrived) return undefined;
  const report = reportFromConditions(status.conditions);
  // An outage that outlasted the retries may be over by now, and a platform may only have hidden the masters.
  return report?.reason === 'RetriesExhausted' || report?.reason === QUORUM_LOST
    ? undefined
    : report;
}
