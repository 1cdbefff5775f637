// The stored form of a placement, and the move from one to the next. New replicas start before old ones stop.
import type { PlacementStatus } from '../../api/application.ts';
import { formatList } from '../../common/text.ts';

/** Replicas by cluster. */
export type Shares = ReadonlyMap<string, number>;

type Layout = Pick<PlacementStatus, 'shares' | 'leaving' | 'arriving'>;

interface ClusterChecks {
  /** Whether the cluster may keep its replicas until the new ones are healthy. */
  mayKeep(cluster: string): boolean;
  /** Whether the cluster can show that new replicas are healthy. */
  isOnline(cluster: string): boolean;
}

export const sharesIn = (groups: PlacementStatus['shares'] = []): Shares =>
  new Map(
    groups.flatMap(({ replicas, clusters }) => clusters.map((name) => [name, replicas] as const)),
  );

export const groupShares = (shares: Iterable<[string, number]>): PlacementStatus['shares'] =>
  [...Map.groupBy(shares, ([, replicas]) => replicas)]
    .map(([replicas, entries]) => ({ replicas, clusters: entries.map(([name]) => name).sort() }))
    .sort((a, b) => b.replicas - a.replicas);

/** The replicas that are to run now: the shares, and the earlier shares that have not left yet. */
export const runningIn = (layout: Layout | undefined): Shares =>
  new Map([...sharesIn(layout?.shares), ...sharesIn(layout?.leaving)]);

export function moveTo(shares: Shares, from: Layout | undefined, checks: ClusterChecks): Layout {
  const before = sharesIn(from?.shares);
  const gains = (name: string, share: number): boolean => {
    const old = before.get(name);
    return checks.isOnline(name) && (old === undefined || share > old);
  };
  const arriving = [...shares]
    .filter(([name, share]) => from?.arriving?.includes(name) || gains(name, share))
    .map(([name]) => name);
  const leaving = [...runningIn(from)].filter(
    ([name, running]) => checks.mayKeep(name) && running > (shares.get(name) ?? 0),
  );
  const isMove = arriving.length > 0 && leaving.length > 0;
  return {
    shares: groupShares(shares),
    ...(isMove && { arriving: arriving.sort(), leaving: groupShares(leaving) }),
  };
}

export function describePlacement({ shares }: Layout): string {
  const clusters = [...sharesIn(shares)].map(([name, replicas]) => `${name} (${replicas})`);
  return clusters.length > 0 ? `Placed on ${formatList(clusters.sort(), 10)}` : 'Not placed';
}
