// Decides what becomes of the late clusters, from their latest results.
import type { LateGroup } from '../../api/rollout.ts';
import type { SyncResults } from '../sync/sync-result.ts';
import { clusterProgressOf, isAwaited } from './cluster-progress.ts';
import { filterLate, regroupLate } from './late-clusters.ts';
import type { RolloutPlan } from './rollout-plan.ts';
import { causeOfFailure } from './rollout-reports.ts';

export interface LateReview {
  /** The new record. It already has the rollbacks below. */
  late: LateGroup[];
  /** The clusters to roll back now. */
  rollbacks: LateGroup[];
  /** The clusters that have failed and stay as they are, because of `onFailure` or for lack of a good revision. */
  stopped: string[];
  /** The clusters whose deadline is running. */
  awaited: string[];
}

export function reviewLate(
  recorded: readonly LateGroup[],
  results: SyncResults,
  plan: RolloutPlan,
  now: number,
): LateReview {
  const { stableRevision, deadlineSeconds, maxFailures, rollsBack } = plan;
  const goalOf = ({ rolledBackTo = stableRevision }: LateGroup) => ({
    revision: rolledBackTo,
    deadlineSeconds,
  });
  const late = filterLate(recorded, (name, { rolledBackTo }) => {
    const copy = results[name]?.copy;
    const hasCaughtUp =
      copy?.revision === stableRevision && copy?.health === 'Healthy' && !copy.awaitsApproval;
    return copy !== undefined && (rolledBackTo !== undefined || !hasCaughtUp);
  });
  const awaited = namesIn(
    filterLate(late, (name, group) => isAwaited(results[name], goalOf(group), now)),
  );

  const failing = filterLate(late, (name, group) => {
    // A newcomer that cannot take the objects at all reports that by itself.
    const mayFail = group.previousRevision !== undefined || results[name]?.outcome === 'Unhealthy';
    const progress = clusterProgressOf(results[name], goalOf(group), now);
    return group.rolledBackTo === undefined && mayFail && progress === 'failed';
  });
  const failures = [...failing, ...late.filter(({ rolledBackTo }) => rolledBackTo !== undefined)];
  if (namesIn(failures).length <= maxFailures) return { late, rollbacks: [], stopped: [], awaited };

  const decided = failing.map((group) => ({
    ...group,
    rolledBackTo: rollsBack ? group.previousRevision : undefined,
    cause: causeOfFailure(group.clusters, plan, results),
  }));
  const rollbacks = decided.filter(({ rolledBackTo }) => rolledBackTo !== undefined);
  const moved = new Set(namesIn(rollbacks));
  return {
    late: regroupLate([...filterLate(late, (name) => !moved.has(name)), ...rollbacks]),
    rollbacks,
    stopped: namesIn(decided).filter((name) => !moved.has(name)),
    awaited,
  };
}

const namesIn = (groups: readonly LateGroup[]): string[] =>
  groups.flatMap(({ clusters }) => clusters);
