// Takes two kinds of move out of a choice: those that would separate replicas from their volumes,
// and those that follow from a mistyped name.
import type { PlacementStatus } from '../../api/application.ts';
import { formatList } from '../../common/text.ts';
import type { Choice } from './choice.ts';
import { divide, sum } from './division.ts';
import type { Eligibility, PlacementSpec } from './eligibility.ts';
import type { Shares } from './moves.ts';

export interface CurrentPlacement {
  /** The replicas that run now. */
  running: Shares;
  /** For each cluster that has volumes: the most replicas that it has run, each of which may have its own volume. */
  withVolumes: Shares;
  /** The replicas that are wanted: on each cluster, or on all together if they are divided. */
  replicas: number;
  isDivided: boolean;
  eligibilities: readonly Eligibility[];
  typo?: Typo;
}

interface Typo {
  problem: string;
  /** The clusters that may have been meant. */
  clusters: string[];
}

export function withoutUnsafeMoves(
  choice: Choice,
  current: CurrentPlacement,
): Choice & Pick<PlacementStatus, 'staysWithData'> {
  const { running, withVolumes, isDivided, typo } = current;
  const registered = new Map(current.eligibilities.map((each) => [each.name, each]));
  const growsBeyond = (limits: Shares): boolean =>
    [...choice.shares].some(([name, share]) => share > (limits.get(name) ?? 0));
  const grows = growsBeyond(running);
  const startsOnEmptyVolumes = grows && growsBeyond(new Map([...running, ...withVolumes]));

  // A deleted Cluster may simply be forgotten, as long as no other takes its place.
  const withData = [...withVolumes.keys()].filter(
    (name) => registered.has(name) || grows || choice.problem,
  );
  const wouldAbandonData = (name: string): boolean => {
    const share = choice.shares.get(name);
    if (share === undefined) return true;
    if (!isDivided) return false;
    return (
      (grows && share < (running.get(name) ?? 0)) ||
      (startsOnEmptyVolumes && share < (withVolumes.get(name) ?? 0))
    );
  };
  const staying = withData.filter(wouldAbandonData).sort();
  if (staying.length === 0 && !typo) return choice;

  const isRuledOut = (name: string): boolean => {
    const cluster = registered.get(name);
    return !cluster || cluster.mismatch !== undefined || cluster.isEvicting;
  };
  const wantsFewerClusters = !isDivided && !grows;
  const isConflict = wantsFewerClusters || staying.some(isRuledOut);
  // Dividing fewer replicas may leave a cluster with none. That is not a move, so there is nothing to report.
  const isReported = staying.length > 0 && (isConflict || grows);
  const kept = [...new Set([...withData, ...(typo?.clusters ?? [])])];
  return {
    shares: isDivided
      ? divideKeeping(kept, choice.shares, current)
      : duplicateKeeping(kept, choice.shares, current),
    problem: typo?.problem ?? choice.problem,
    staysWithData: isReported ? { clusters: staying, isConflict } : undefined,
  };
}

/** No cluster is added, because it was chosen to replace one that is kept. */
const duplicateKeeping = (
  kept: string[],
  chosen: Shares,
  { running, replicas }: CurrentPlacement,
): Shares =>
  new Map(
    [...running.keys()]
      .filter((name) => kept.includes(name) || chosen.has(name))
      .map((name) => [name, chosen.get(name) ?? replicas]),
  );

type ShareOf = (cluster: string) => number;

/** Replicas go first where they run now, then where they have volumes, and only then where they were chosen. */
function divideKeeping(
  kept: string[],
  chosen: Shares,
  { running, withVolumes, replicas }: CurrentPlacement,
): Shares {
  const names = [...new Set([...kept, ...chosen.keys()])];
  const totalOf = (shareOf: ShareOf): number => sum(names.map(shareOf));
  const runningNow: ShareOf = (name) => (kept.includes(name) ? (running.get(name) ?? 0) : 0);
  const onVolumes: ShareOf = (name) => Math.max(runningNow(name), withVolumes.get(name) ?? 0);
  const orChosen: ShareOf = (name) => Math.max(onVolumes(name), chosen.get(name) ?? 0);
  function bounds(): { least: ShareOf; most: ShareOf } {
    if (replicas <= totalOf(runningNow)) return { least: () => 0, most: runningNow };
    if (replicas <= totalOf(onVolumes)) return { least: runningNow, most: onVolumes };
    return { least: onVolumes, most: orChosen };
  }

  const { least, most } = bounds();
  const recipients = names.map((name) => ({
    name,
    weight: Math.max(most(name), 1),
    least: least(name),
    most: most(name),
    current: runningNow(name),
  }));
  // If the choice found no room for every replica, there are fewer to divide.
  const shares = divide(Math.min(replicas, totalOf(most)), recipients);
  return new Map([...shares].filter(([name, share]) => share > 0 || kept.includes(name)));
}

/** A region or a cluster that the spec names and the fleet lacks, if that rules out a cluster with replicas. */
export function typoIn(
  { regions, placement }: PlacementSpec,
  fleet: readonly Eligibility[],
  running: Shares,
): Typo | undefined {
  const knownRegions = new Set(fleet.map(({ region }) => region));
  const knownNames = new Set(fleet.map(({ name }) => name));
  const lists = [
    { field: 'spec.regions', reason: 'WrongRegion', given: regions, known: knownRegions },
    {
      field: 'spec.placement.clusters.regions',
      reason: 'NotSelected',
      given: placement?.clusters?.regions,
      known: knownRegions,
    },
    {
      field: 'spec.placement.clusters.names',
      reason: 'NotSelected',
      given: placement?.clusters?.names,
      known: knownNames,
    },
  ];
  for (const { field, reason, given = [], known } of lists) {
    const unknown = given.filter((each) => !known.has(each));
    const clusters = fleet
      .filter(({ name, mismatch }) => running.has(name) && mismatch?.reason === reason)
      .map(({ name }) => name);
    if (unknown.length === 0 || clusters.length === 0) continue;
    return {
      problem: `No Cluster matches ${formatList(unknown)} in ${field}, so the replicas stay on ${formatList(clusters)}`,
      clusters,
    };
  }
  return undefined;
}
