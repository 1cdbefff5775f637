// Keeps replicas on clusters that a free choice of placement would take them from.
import { divide, sum } from './division.ts';
import type { Eligibility, Site, Wishes } from './eligibility.ts';
import type { Shares } from './placement.ts';
import { listed } from './text.ts';

export interface Stay {
  /** What runs now. */
  running: Shares;
  /** The clusters among those that must keep their replicas. */
  bound: readonly string[];
  /** For each cluster, or for all together if they are divided. */
  replicas: number;
  isDivided: boolean;
}

export const gainsAnywhere = (chosen: Shares, running: Shares): boolean =>
  [...chosen].some(([name, share]) => share > (running.get(name) ?? 0));

/** The bound clusters that `chosen` would drop, or whose replicas it would give to another cluster. */
export function losersIn(chosen: Shares, { running, bound, isDivided }: Stay): string[] {
  const gainsElsewhere = gainsAnywhere(chosen, running);
  return bound.filter(
    (name) =>
      !chosen.has(name) ||
      (isDivided && gainsElsewhere && (chosen.get(name) ?? 0) < (running.get(name) ?? 0)),
  );
}

/** The shares that follow a change in the number of replicas, and move none away from a bound cluster. */
export function sharesStaying(
  chosen: Shares,
  { running, bound, replicas, isDivided }: Stay,
): Shares {
  if (!isDivided) {
    const kept = [...running.keys()].filter((name) => bound.includes(name) || chosen.has(name));
    return new Map(kept.map((name) => [name, chosen.get(name) ?? replicas]));
  }
  const has = (name: string): number => (bound.includes(name) && running.get(name)) || 0;
  const isShrinking = replicas < sum(bound.map(has));
  const claimants = [...new Set([...bound, ...chosen.keys()])].map((name) => {
    const most = isShrinking ? has(name) : Math.max(has(name), chosen.get(name) ?? 0);
    const least = isShrinking ? 0 : has(name);
    return { name, weight: Math.max(most, 1), least, most, held: has(name) };
  });
  // A choice that found no room for every replica has fewer to give.
  const total = Math.min(replicas, sum(claimants.map(({ most }) => most)));
  return new Map(
    [...divide(total, claimants)].filter(([name, share]) => share > 0 || bound.includes(name)),
  );
}

/** A region or a cluster that the spec names and the fleet lacks, and the clusters that may have been meant. */
export function typoIn(
  { regions, placement }: Wishes,
  sites: readonly Site[],
  assessed: readonly Eligibility[],
  running: Shares,
): { problem: string; clusters: string[] } | undefined {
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
      .filter((each) => running.has(each.name) && each.misfit?.reason === misfit)
      .map(({ name }) => name);
    if (unknown.length === 0 || clusters.length === 0) continue;
    return {
      problem: `No Cluster matches ${listed(unknown)} in ${field}, so the replicas stay on ${listed(clusters)}`,
      clusters,
    };
  }
  return undefined;
}
