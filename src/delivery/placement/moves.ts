// The stored form of a placement, and how one gives way to the next: new replicas before old ones.
import type { PlacementStatus } from '../../api/application.ts';
import { formatList } from '../../common/text.ts';
import type { Shares } from './choice.ts';

type Layout = Pick<PlacementStatus, 'shares' | 'leaving' | 'arriving'>;

export const sharesIn = (groups: PlacementStatus['shares'] = []): Shares =>
  new Map(
    groups.flatMap(({ replicas, clusters }) => clusters.map((name) => [name, replicas] as const)),
  );

export const groupShares = (shares: Iterable<[string, number]>): PlacementStatus['shares'] =>
  [...Map.groupBy(shares, ([, replicas]) => replicas)]
    .map(([replicas, entries]) => ({ replicas, clusters: entries.map(([name]) => name).sort() }))
    .sort((a, b) => b.replicas - a.replicas);

/** What is to run now: the shares, and what has yet to make way for them. */
export const runningIn = (layout: Layout | undefined): Shares =>
  new Map([...sharesIn(layout?.shares), ...sharesIn(layout?.leaving)]);

export function moveTo(
  shares: Shares,
  from: Layout | undefined,
  can: { stay: (cluster: string) => boolean; answer: (cluster: string) => boolean },
): Layout {
  const before = sharesIn(from?.shares);
  const arriving = [...shares]
    .filter(
      ([name, share]) =>
        from?.arriving?.includes(name) || (can.answer(name) && share > (before.get(name) ?? -1)),
    )
    .map(([name]) => name);
  const leaving = [...runningIn(from)].filter(
    ([name, running]) => can.stay(name) && running > (shares.get(name) ?? 0),
  );
  const isMove = arriving.length > 0 && leaving.length > 0;
  return {
    shares: groupShares(shares),
    ...(isMove && { arriving: arriving.sort(), leaving: groupShares(leaving) }),
  };
}

export const describePlacement = ({ shares }: Layout): string =>
  shares.length > 0
    ? `Placed on ${formatList([...sharesIn(shares)].map(([name, replicas]) => `${name} (${replicas})`).sort(), 10)}`
    : 'Not placed';
