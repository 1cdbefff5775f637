// Takes back the moves of a free placement that would part replicas from their volumes, or that
// follow from a mistyped name.
import type { PlacementStatus } from '../../api/application.ts';
import { formatList } from '../../common/text.ts';
import type { Choice, Shares } from './choice.ts';
import { divide, sum } from './division.ts';
import type { Eligibility, PlacementCluster, PlacementSpec } from './eligibility.ts';

export interface CurrentPlacement {
  /** The replicas that run now. */
  running: Shares;
  /** For each cluster that has volumes: the most replicas that it has run, each of which may have its own. */
  withVolumes: Shares;
  /** The replicas that are wanted: on each cluster, or on all together if they are divided. */
  replicas: number;
  isDivided: boolean;
  assessed: readonly Eligibility[];
  typo?: Typo;
}

interface Typo {
  problem: string;
  /** The clusters that may have been meant. */
  clusters: string[];
}

export function withoutUnsafeMoves(
  free: Choice,
  present: CurrentPlacement,
): Choice & Pick<PlacementStatus, 'staysWithData'> {
  const { running, withVolumes, isDivided, typo } = present;
  const assessed = new Map(present.assessed.map((each) => [each.name, each]));
  const growsBeyond = (limits: Shares): boolean =>
    [...free.shares].some(([name, share]) => share > (limits.get(name) ?? 0));
  const grows = growsBeyond(running);
  const startsOnEmptyVolumes = grows && growsBeyond(new Map([...running, ...withVolumes]));

  // A deleted Cluster may simply be forgotten, as long as no other takes its place.
  const bound = [...withVolumes.keys()].filter(
    (name) => assessed.has(name) || grows || free.problem,
  );
  const wouldLose = (name: string): boolean => {
    const share = free.shares.get(name);
    if (share === undefined) return true;
    if (!isDivided) return false;
    return (
      (grows && share < (running.get(name) ?? 0)) ||
      (startsOnEmptyVolumes && share < (withVolumes.get(name) ?? 0))
    );
  };
  const staying = bound.filter(wouldLose).sort();
  if (staying.length === 0 && !typo) return free;

  const isRuledOut = (name: string): boolean => {
    const cluster = assessed.get(name);
    return !cluster || cluster.mismatch !== undefined || cluster.isEvicting;
  };
  const wantsFewerClusters = !isDivided && !grows;
  const isConflict = wantsFewerClusters || staying.some(isRuledOut);
  // Dividing fewer replicas may leave a cluster none. That is no move, so there is nothing to report.
  const isReported = staying.length > 0 && (isConflict || grows);
  const kept = [...new Set([...bound, ...(typo?.clusters ?? [])])];
  return {
    shares: (isDivided ? divideKeeping : duplicateKeeping)(kept, free.shares, present),
    problem: typo?.problem ?? free.problem,
    staysWithData: isReported ? { clusters: staying, isConflict } : undefined,
  };
}

/** No cluster is added, since it would be in place of one that is kept. */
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

/** Replicas go first where they run now, then where they have volumes, and only then where they were chosen. */
function divideKeeping(
  kept: string[],
  chosen: Shares,
  { running, withVolumes, replicas }: CurrentPlacement,
): Shares {
  const names = [...new Set([...kept, ...chosen.keys()])];
  const none = (): number => 0;
  const now = (name: string): number => (kept.includes(name) && running.get(name)) || 0;
  const ever = (name: string): number => Math.max(now(name), withVolumes.get(name) ?? 0);
  const atMost = (name: string): number => Math.max(ever(name), chosen.get(name) ?? 0);
  const totalOf = (share: (name: string) => number): number => sum(names.map(share));
  const [least, most] =
    replicas <= totalOf(now)
      ? [none, now]
      : replicas <= totalOf(ever)
        ? [now, ever]
        : [ever, atMost];
  const claimants = names.map((name) => ({
    name,
    weight: Math.max(most(name), 1),
    least: least(name),
    most: most(name),
    current: now(name),
  }));
  // A choice that found no room for every replica has fewer to give.
  const shares = divide(Math.min(replicas, totalOf(most)), claimants);
  return new Map([...shares].filter(([name, share]) => share > 0 || kept.includes(name)));
}

/** A region or a cluster that the spec names and the fleet lacks, if that rules out a cluster with replicas. */
export function typoIn(
  { regions, placement }: PlacementSpec,
  sites: readonly PlacementCluster[],
  assessed: readonly Eligibility[],
  running: Shares,
): Typo | undefined {
  const knownRegions = new Set(sites.map(({ region }) => region));
  const knownNames = new Set(sites.map(({ name }) => name));
  const suspects = [
    { field: 'spec.regions', misfit: 'WrongRegion', given: regions, known: knownRegions },
    {
      field: 'spec.placement.clusters.regions',
      misfit: 'NotSelected',
      given: placement?.clusters?.regions,
      known: knownRegions,
    },
    {
      field: 'spec.placement.clusters.names',
      misfit: 'NotSelected',
      given: placement?.clusters?.names,
      known: knownNames,
    },
  ];
  for (const { field, misfit, given = [], known } of suspects) {
    const unknown = given.filter((each) => !known.has(each));
    const clusters = assessed
      .filter((each) => running.has(each.name) && each.mismatch?.reason === misfit)
      .map(({ name }) => name);
    if (unknown.length === 0 || clusters.length === 0) continue;
    return {
      problem: `No Cluster matches ${formatList(unknown)} in ${field}, so the replicas stay on ${formatList(clusters)}`,
      clusters,
    };
  }
  return undefined;
}
