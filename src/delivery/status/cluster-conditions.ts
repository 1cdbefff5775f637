// A Distribution's `status.conditions`, which has one condition for each cluster.
import type { ClusterCondition } from '../../api/distribution.ts';
import type { ConditionStatus } from '../../api/status.ts';
import { truncate } from '../../common/text.ts';
import {
  AWAITING_APPROVAL,
  awaitsApproval,
  dependencyWaitIn,
  KEPT,
  REMOVED,
  type SyncOutcome,
  type SyncResult,
  type SyncResults,
} from '../sync/sync-result.ts';

type ClusterConditions = Record<string, ClusterCondition>;

const CONDITION_STATUS: Record<SyncOutcome, ConditionStatus> = {
  Delivered: 'True',
  Removed: 'True',
  Unhealthy: 'False',
  Drifted: 'False',
  Queued: 'False',
  Retrying: 'False',
  Refused: 'False',
  Waiting: 'False',
  Skipped: 'False',
  Offline: 'Unknown',
  Stranded: 'Unknown',
};

const EARLIER_REVISION = 'EarlierRevision';
const MAX_FORMER_TARGETS = 20;
/** The characters of all messages together, so that the status of a large fleet can be stored. */
const MESSAGE_BUDGET = 100_000;
/** The bytes of all conditions together, when the status also holds a rollout. */
const ROLLOUT_CONDITIONS_BUDGET = 130_000;

export function clusterConditions(
  results: SyncResults,
  previous: ClusterConditions = {},
  now: string,
): ClusterConditions {
  const entries = Object.entries(results);
  const messageLength = Math.min(1000, Math.floor(MESSAGE_BUDGET / entries.length));
  const current = entries.map(([name, result]) => {
    const hasOlderContent = result.outcome === 'Delivered' && awaitsApproval(result);
    const { outcome, reason, message } = hasOlderContent
      ? AWAITING_APPROVAL
      : (dependencyWaitIn(result) ?? result);
    const status = CONDITION_STATUS[outcome];
    const old = previous[name];
    // True means either "delivered" or "removed", so a change of reason is a transition too.
    const isUnchanged = old?.status === status && old.reason === reason;
    const condition: ClusterCondition = {
      status,
      reason,
      message: truncate(message, messageLength),
      lastTransitionTime: isUnchanged ? old.lastTransitionTime : now,
    };
    return [name, condition] as const;
  });
  return Object.fromEntries([...latestFormerTargets(previous, results, now), ...current]);
}

function latestFormerTargets(
  previous: ClusterConditions,
  results: SyncResults,
  now: string,
): [string, ClusterCondition][] {
  const timeOf = ({ lastTransitionTime = now }: ClusterCondition): number =>
    Date.parse(lastTransitionTime);
  return Object.entries(previous)
    .filter(([name]) => !Object.hasOwn(results, name))
    .filter(([, { reason }]) => reason === REMOVED.reason || reason === KEPT)
    .sort(([, a], [, b]) => timeOf(b) - timeOf(a))
    .slice(0, MAX_FORMER_TARGETS);
}

/**
 * With `spec.rollout`, a condition is True only for the spec's revision. If not all conditions fit,
 * those of the clusters that have no problem are left out first.
 */
export function rolloutConditions(
  results: SyncResults,
  revision: number,
  previous: ClusterConditions | undefined,
  now: string,
): ClusterConditions {
  const forRevision = Object.fromEntries(
    Object.entries(results).map(([name, result]) => [name, resultFor(revision, result)]),
  );
  const problemsFirst = Object.entries(clusterConditions(forRevision, previous, now)).sort(
    ([, a], [, b]) => Number(isFine(a)) - Number(isFine(b)),
  );
  const fitting: [string, ClusterCondition][] = [];
  let bytes = 0;
  for (const entry of problemsFirst) {
    bytes += JSON.stringify(entry).length;
    if (bytes > ROLLOUT_CONDITIONS_BUDGET) break;
    fitting.push(entry);
  }
  return Object.fromEntries(fitting);
}

function resultFor(revision: number, result: SyncResult): SyncResult {
  if (result.outcome !== 'Delivered' || result.copy?.revision === revision) return result;
  const message = `The cluster has ${result.copy?.revision ? `revision ${result.copy.revision}` : 'earlier content'}`;
  return dependencyWaitIn(result) ?? { outcome: 'Queued', reason: EARLIER_REVISION, message };
}

const isFine = ({ reason, status }: ClusterCondition): boolean =>
  status === 'True' || reason === EARLIER_REVISION;
