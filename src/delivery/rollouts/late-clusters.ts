// `status.rollout.late`. A late cluster missed the rollout of the last good revision, because it was away
// or joined afterwards. It is held to the same deadline when it gets that revision, and is rolled back
// alone, but only to a revision that it had.
import type { LateGroup, RolloutStatus } from '../../api/rollout.ts';
import { isListed } from '../../common/memoize.ts';
import type { SyncResults } from '../sync/sync-result.ts';

export const lateGroupOf = (
  late: readonly LateGroup[] | undefined,
  cluster: string,
): LateGroup | undefined => late?.find(({ clusters }) => isListed(clusters, cluster));

/** The groups with only the clusters that pass the test. Empty groups are dropped. */
export const filterLate = (
  late: readonly LateGroup[],
  keeps: (cluster: string, group: LateGroup) => boolean,
): LateGroup[] =>
  late
    .map((group) => ({ ...group, clusters: group.clusters.filter((name) => keeps(name, group)) }))
    .filter(({ clusters }) => clusters.length > 0);

/** Joins the groups that are in the same state. */
export function regroupLate(late: readonly LateGroup[]): LateGroup[] {
  const alike = Map.groupBy(late, ({ previousRevision, rolledBackTo, cause }) =>
    JSON.stringify([previousRevision, rolledBackTo, cause]),
  );
  return [...alike.values()]
    .map((groups) => ({
      ...groups[0],
      clusters: groups.flatMap(({ clusters }) => clusters).sort(),
    }))
    .filter(({ clusters }) => clusters.length > 0);
}

/** A retry gives the revision to the clusters that were rolled back once more. */
export const lateAfterRetry = (late: readonly LateGroup[] | undefined): LateGroup[] | undefined =>
  late &&
  regroupLate(late.map(({ clusters, previousRevision }) => ({ clusters, previousRevision })));

/** The recorded clusters, and the targets of which the status has no record yet. */
export function lateWithNewcomers(
  { late = [], stableRevision }: RolloutStatus,
  recorded: ReadonlyMap<string, unknown>,
  targets: readonly string[],
): LateGroup[] {
  if (stableRevision === undefined) return [];
  const clusters = targets.filter((name) => !recorded.has(name) && !lateGroupOf(late, name));
  return regroupLate([...late, { clusters }]);
}

/** The clusters that have not run `revision` by the time it has passed its last stage. */
export function lateAtCompletion(
  results: SyncResults,
  { revision, stableRevision }: Pick<RolloutStatus, 'revision' | 'stableRevision'>,
  earlier: readonly LateGroup[],
): LateGroup[] {
  return regroupLate(
    Object.entries(results).flatMap(([name, { outcome, copy }]) => {
      const hasRunIt = copy?.revision === revision && (copy.applied ?? copy.health) !== undefined;
      // A cluster that refused the revision did not miss it, and has counted toward `maxFailures`.
      const hasRefusedIt = copy?.revision === revision && outcome === 'Refused';
      if (!copy || hasRunIt || hasRefusedIt) return [];
      // A cluster that was late already has never been healthy with the revision before this one.
      const group = lateGroupOf(earlier, name);
      const previousRevision = group
        ? (group.rolledBackTo ?? group.previousRevision)
        : stableRevision;
      return [{ clusters: [name], previousRevision }];
    }),
  );
}
