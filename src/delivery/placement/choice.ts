import type { PlacementStatus } from '../../api/application.ts';
import { countOf, formatList } from '../../common/text.ts';
import { divide, sum, type Recipient } from './division.ts';
import { isOutOfReach, type Eligibility, type Refusal, type PlacementSpec } from './eligibility.ts';

/** Replicas by cluster. */
export type Shares = ReadonlyMap<string, number>;

export interface Candidate extends Eligibility {
  /** How many pods fit, those of the Application included. Undefined if it did not answer. */
  room?: number;
  /** Breaks ties. It differs between Applications, so that they do not all pick the same cluster. */
  tieBreaker: string;
}

export interface PlacementRequest extends Pick<PlacementSpec, 'regions' | 'placement'> {
  replicas: number;
  current: Shares;
  /** Gives no weight to where the replicas are now. */
  isRebalance: boolean;
}

export interface Choice {
  shares: Shares;
  /** What could not be placed. The rest was, or else stays as it is. */
  problem?: string;
}

interface Offer extends Candidate {
  current?: number;
  /** The most replicas that it can have. */
  most: number;
}

export const isDivided = (placement: PlacementSpec['placement']): boolean =>
  (placement?.replicas ?? 'Duplicate') !== 'Duplicate';

const spreadOf = ({ placement }: PlacementRequest) =>
  placement?.spread ?? (isDivided(placement) ? 'All' : 'One');

export const dividesAmongSeveral = (request: PlacementRequest): boolean =>
  isDivided(request.placement) && spreadOf(request) !== 'One';

/** Chooses clusters and their replicas, and moves no more than it must. */
export function chooseClusters(
  request: PlacementRequest,
  candidates: readonly Candidate[],
): Choice {
  const { replicas, regions, current: held } = request;
  const spread = spreadOf(request);
  const divides = dividesAmongSeveral(request);
  const need = divides ? Math.min(replicas, 1) : replicas;
  const offers = candidates
    .filter(
      ({ name, mismatch: misfit, unschedulable: closure, room }) =>
        !misfit && (held.has(name) || (!closure && room !== undefined && room >= need)),
    )
    .map((candidate): Offer => {
      const has = held.get(candidate.name);
      const { unschedulable: closure, room } = candidate;
      // A duplicate that is cut off or tainted follows the count, rather than be moved by it.
      const beyond = closure || room === undefined ? (divides ? 0 : replicas) : room;
      return { ...candidate, current: has, most: Math.max(beyond, has ?? 0) };
    })
    .sort(byPreference(request, need));

  const chosen =
    spread === 'All'
      ? offers.filter(({ isEvicting }) => !isEvicting)
      : [
          ...Map.groupBy(offers, ({ region }) => spread === 'OnePerRegion' && region).values(),
        ].flatMap((group) => group.slice(0, 1));
  if (chosen.length === 0 || (divides && sum(chosen.map(({ most }) => most)) < replicas)) {
    const reachable = new Set(
      candidates.filter((each) => !isOutOfReach(each)).map(({ name }) => name),
    );
    return {
      shares: new Map([...held].filter(([name]) => reachable.has(name))),
      problem:
        chosen.length === 0
          ? 'No cluster fits'
          : `The clusters that fit have no room for ${countOf(replicas, 'replica')}`,
    };
  }

  const named = (matches: (offer: Offer) => boolean): string =>
    formatList(chosen.filter(matches).map(({ name }) => name));
  const [stuck, cramped] = [
    named(({ isEvicting }) => isEvicting),
    named(({ most }) => !divides && most < need),
  ];
  const empty =
    spread === 'OnePerRegion'
      ? formatList(regions.filter((region) => !chosen.some((offer) => offer.region === region)))
      : '';
  return {
    shares: divides
      ? divideAmong(chosen, request)
      : new Map(
          chosen.map(({ name, most, current: has = 0 }) => [name, most < need ? has : replicas]),
        ),
    problem:
      (stuck && `No cluster can take over from ${stuck}`) ||
      (cramped && `There is no room for ${countOf(replicas, 'replica')} on ${cramped}`) ||
      (empty && `No cluster fits in region ${empty}`) ||
      undefined,
  };
}

const byPreference =
  ({ isRebalance }: PlacementRequest, need: number) =>
  (a: Offer, b: Offer): number => {
    const ahead = (score: (offer: Offer) => number | boolean): number =>
      Number(score(a) < score(b)) - Number(score(a) > score(b));
    return (
      ahead(({ isEvicting }) => !isEvicting) ||
      ahead(({ most }) => most >= need) ||
      ahead(({ current: held, unschedulable: closure }) =>
        isRebalance ? !closure : held !== undefined,
      ) ||
      ahead(({ isAvoided }) => !isAvoided) ||
      ahead(({ weight }) => weight) ||
      ahead(({ room = 0 }) => room) ||
      (a.tieBreaker < b.tieBreaker ? -1 : 1)
    );
  };

function divideAmong(
  offers: Offer[],
  { replicas, placement, current: held, isRebalance }: PlacementRequest,
): Shares {
  const byCapacity = placement?.replicas === 'DivideByCapacity';
  const kept = sum(offers.map(({ current: has = 0 }) => has));
  const isGrowing = replicas >= sum(held.values());
  const claimants = offers
    .toSorted((a, b) => (a.tieBreaker < b.tieBreaker ? -1 : 1))
    .map(
      ({
        name,
        weight,
        most,
        unschedulable: closure,
        isAvoided,
        current: has = 0,
      }): Recipient & { preferred: number } => {
        // Free capacity changes by the minute, so only the difference is divided by it.
        const isSticky = byCapacity && !isRebalance;
        const bound = isSticky && replicas < kept ? has : Math.min(most, replicas);
        return {
          name,
          weight: byCapacity ? Math.max(Math.min(most, 1e6), 1) : weight,
          // What runs on a cluster that is cut off or tainted is not taken from it to even things out.
          least:
            (isSticky && replicas >= kept) ||
            (isGrowing && closure && (closure.reason === 'Offline' || !isRebalance))
              ? has
              : 0,
          most: bound,
          preferred: isAvoided ? Math.min(has, bound) : bound,
          current: isRebalance ? 0 : has,
        };
      },
    );
  const suffice = sum(claimants.map(({ preferred }) => preferred)) >= replicas;
  const shares = divide(
    replicas,
    claimants.map((each) =>
      suffice ? { ...each, most: each.preferred } : { ...each, least: each.preferred },
    ),
  );
  // Scaled to nothing, it keeps its objects where they are.
  const idle = offers
    .filter((offer, index) => offer.current !== undefined || index === 0)
    .map(({ name }) => name);
  return new Map(
    [...shares].filter(([name, share]) => (replicas === 0 ? idle.includes(name) : share > 0)),
  );
}

/** Why a cluster does not have all that was asked for. Undefined if that is none of its fault. */
export function refusalOf(
  { name, mismatch: misfit, unschedulable: closure, room }: Candidate,
  { replicas }: PlacementRequest,
  { shares }: Choice,
): Refusal | undefined {
  if (misfit ?? closure) return misfit ?? closure;
  if (room === undefined) {
    return { reason: 'Unmeasured', message: 'did not list its nodes and pods' };
  }
  const isShort = room < replicas && (shares.get(name) ?? 0) < replicas;
  return isShort
    ? { reason: 'NoRoom', message: `has room for ${countOf(room, 'replica')}` }
    : undefined;
}

/** It would be used, beside the others, if it had room. */
export function isLeftOutForRoom(
  { name, mismatch: misfit, unschedulable: closure, room = -1 }: Candidate,
  request: PlacementRequest,
  { shares, problem }: Choice,
): boolean {
  const { placement, replicas } = request;
  const isWanted =
    spreadOf(request) === 'All' &&
    placement?.replicas !== 'DivideByCapacity' &&
    !misfit &&
    !closure;
  return (
    isWanted &&
    !problem &&
    !shares.has(name) &&
    room < (isDivided(placement) ? Math.min(replicas, 1) : replicas)
  );
}

export const isAboutRoom = ({ reason }: Pick<Refusal, 'reason'>): boolean =>
  reason === 'NoRoom' || reason === 'Unmeasured';

export const isShortOfRoom = (placed: PlacementStatus | undefined): boolean =>
  placed?.problem !== undefined && (placed.refusals ?? []).some(isAboutRoom);
