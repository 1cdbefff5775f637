// Chooses clusters and their shares of the replicas. Volumes are not considered here: see unsafe-moves.ts.
import type { PlacementStatus } from '../../api/application.ts';
import type { Problem } from '../../common/failures.ts';
import { countOf, formatList } from '../../common/text.ts';
import { divide, sum, type Recipient } from './division.ts';
import { isOutOfReach, type Eligibility, type PlacementSpec } from './eligibility.ts';
import type { Shares } from './moves.ts';

export interface Candidate extends Eligibility {
  /** How many of the Application's pods fit, counting those that are there. Undefined if the cluster did not answer. */
  room?: number;
  /** It differs between Applications, so that they do not all pick the same cluster. */
  tieBreaker: string;
}

export interface PlacementRequest extends Pick<PlacementSpec, 'regions' | 'placement'> {
  replicas: number;
  current: Shares;
  /** A rebalance does not prefer the clusters where the replicas are now. */
  isRebalance: boolean;
}

export interface Choice {
  shares: Shares;
  /** What could not be placed. Everything else was placed, or stays where it is. */
  problem?: string;
}

/** A candidate that can take part in the placement. */
interface Offer extends Candidate {
  /** Its share now, if it has one. */
  current?: number;
  /** The most replicas that it can have. */
  most: number;
}

/** Keeps the weights of a division by capacity finite when room is unlimited. */
const MAX_WEIGHT = 1e6;

export const isDivided = (placement: PlacementSpec['placement']): boolean =>
  (placement?.replicas ?? 'Duplicate') !== 'Duplicate';

const spreadOf = ({ placement }: PlacementRequest) =>
  placement?.spread ?? (isDivided(placement) ? 'All' : 'One');

export const dividesAmongSeveral = (request: PlacementRequest): boolean =>
  isDivided(request.placement) && spreadOf(request) !== 'One';

/** The room that a cluster needs to be of any use. */
const roomNeeded = (request: PlacementRequest): number =>
  dividesAmongSeveral(request) ? Math.min(request.replicas, 1) : request.replicas;

/** Chooses clusters and their replicas, and moves no more than it must. */
export function chooseClusters(
  request: PlacementRequest,
  candidates: readonly Candidate[],
): Choice {
  const { replicas } = request;
  const divides = dividesAmongSeveral(request);
  const chosen = withinSpread(offersOf(candidates, request).sort(byPreference(request)), request);
  if (chosen.length === 0) return keepCurrent(request, candidates, 'No cluster fits');
  if (divides && sum(chosen.map(({ most }) => most)) < replicas) {
    const problem = `The clusters that fit have no room for ${countOf(replicas, 'replica')}`;
    return keepCurrent(request, candidates, problem);
  }
  return {
    shares: divides ? divideAmong(chosen, request) : duplicateOn(chosen, replicas),
    problem: problemWith(chosen, request),
  };
}

function offersOf(candidates: readonly Candidate[], request: PlacementRequest): Offer[] {
  return candidates.flatMap((candidate) => {
    const current = request.current.get(candidate.name);
    const room = candidate.unschedulable ? undefined : candidate.room;
    const hasRoom = room !== undefined && room >= roomNeeded(request);
    if (candidate.mismatch || (current === undefined && !hasRoom)) return [];
    // A duplicate on an offline or tainted cluster is scaled with the others, and is not moved.
    const capacity = room ?? (dividesAmongSeveral(request) ? 0 : request.replicas);
    return [{ ...candidate, current, most: Math.max(capacity, current ?? 0) }];
  });
}

function byPreference(request: PlacementRequest): (a: Offer, b: Offer) => number {
  // The first score that differs decides, and the higher one wins.
  const scores: ((offer: Offer) => number | boolean)[] = [
    ({ isEvicting }) => !isEvicting,
    ({ most }) => most >= roomNeeded(request),
    ({ current, unschedulable }) => (request.isRebalance ? !unschedulable : current !== undefined),
    ({ isAvoided }) => !isAvoided,
    ({ weight }) => weight,
    ({ room = 0 }) => room,
  ];
  return (a, b) => {
    const deciding = scores.find((score) => score(a) !== score(b));
    if (!deciding) return byTieBreaker(a, b);
    return deciding(a) > deciding(b) ? -1 : 1;
  };
}

const byTieBreaker = (a: Offer, b: Offer): number => (a.tieBreaker < b.tieBreaker ? -1 : 1);

/** `offers` are in order of preference. */
function withinSpread(offers: Offer[], request: PlacementRequest): Offer[] {
  switch (spreadOf(request)) {
    case 'One':
      return offers.slice(0, 1);
    case 'OnePerRegion':
      return [...Map.groupBy(offers, ({ region }) => region).values()].flatMap((inRegion) =>
        inRegion.slice(0, 1),
      );
    case 'All':
      return offers.filter(({ isEvicting }) => !isEvicting);
  }
}

function keepCurrent(
  { current }: PlacementRequest,
  candidates: readonly Candidate[],
  problem: string,
): Choice {
  const reachable = new Set(
    candidates.filter((each) => !isOutOfReach(each)).map(({ name }) => name),
  );
  return { shares: new Map([...current].filter(([name]) => reachable.has(name))), problem };
}

function problemWith(chosen: readonly Offer[], request: PlacementRequest): string | undefined {
  const { replicas, regions } = request;
  const namesOf = (offers: Offer[]): string => formatList(offers.map(({ name }) => name));
  const evicting = chosen.filter(({ isEvicting }) => isEvicting);
  if (evicting.length > 0) return `No cluster can take over from ${namesOf(evicting)}`;
  const full = dividesAmongSeveral(request) ? [] : chosen.filter(({ most }) => most < replicas);
  if (full.length > 0) {
    return `There is no room for ${countOf(replicas, 'replica')} on ${namesOf(full)}`;
  }
  if (spreadOf(request) !== 'OnePerRegion') return undefined;
  const unserved = formatList(
    regions.filter((region) => !chosen.some((offer) => offer.region === region)),
  );
  return unserved ? `No cluster fits in region ${unserved}` : undefined;
}

/** A cluster that has no room for all the replicas keeps those that it has. */
const duplicateOn = (offers: readonly Offer[], replicas: number): Shares =>
  new Map(
    offers.map(({ name, most, current = 0 }) => [name, most < replicas ? current : replicas]),
  );

function divideAmong(offers: Offer[], request: PlacementRequest): Shares {
  const { replicas, isRebalance } = request;
  const byCapacity = request.placement?.replicas === 'DivideByCapacity';
  // Free capacity changes by the minute, so only the replicas that are added or removed are divided by it.
  const keepsShares = byCapacity && !isRebalance;
  const isShrinking = replicas < sum(offers.map(({ current = 0 }) => current));
  const isScaledDown = replicas < sum(request.current.values());

  const recipients = offers.toSorted(byTieBreaker).map((offer) => {
    const { name, weight, unschedulable, isAvoided, current = 0 } = offer;
    // Replicas are not taken from an offline or tainted cluster only to even out the shares.
    const isPinned = unschedulable && (unschedulable.reason === 'Offline' || !isRebalance);
    const most = keepsShares && isShrinking ? current : Math.min(offer.most, replicas);
    const recipient: Recipient = {
      name,
      weight: byCapacity ? Math.max(Math.min(offer.most, MAX_WEIGHT), 1) : weight,
      least: (keepsShares && !isShrinking) || (isPinned && !isScaledDown) ? current : 0,
      most,
      current: isRebalance ? 0 : current,
    };
    return { recipient, preferredMost: isAvoided ? Math.min(current, most) : most };
  });
  // A cluster with a PreferNoSchedule taint gains replicas only when all the others are full.
  const fitsPreferred = sum(recipients.map(({ preferredMost }) => preferredMost)) >= replicas;
  const shares = divide(
    replicas,
    recipients.map(({ recipient, preferredMost }) =>
      fitsPreferred
        ? { ...recipient, most: preferredMost }
        : { ...recipient, least: preferredMost },
    ),
  );
  if (replicas > 0) return new Map([...shares].filter(([, share]) => share > 0));
  // An Application that is scaled to zero keeps its objects where they are, and on one cluster at least.
  const kept = offers.filter(({ current }, index) => current !== undefined || index === 0);
  return new Map([...shares].filter(([name]) => kept.some((offer) => offer.name === name)));
}

/** Why a cluster did not get all the replicas. Undefined if the cause is not in the cluster. */
export function refusalOf(
  { name, mismatch, unschedulable, room }: Candidate,
  { replicas }: PlacementRequest,
  { shares }: Choice,
): Problem | undefined {
  const problem = mismatch ?? unschedulable;
  if (problem) return problem;
  if (room === undefined) {
    return { reason: 'Unmeasured', message: 'did not list its nodes and pods' };
  }
  const isShort = room < replicas && (shares.get(name) ?? 0) < replicas;
  return isShort
    ? { reason: 'NoRoom', message: `has room for ${countOf(room, 'replica')}` }
    : undefined;
}

/** Whether the cluster would be used, besides the chosen ones, if it had room. */
export function isLeftOutForRoom(
  { name, mismatch, unschedulable, room }: Candidate,
  request: PlacementRequest,
  { shares, problem }: Choice,
): boolean {
  const wantsEveryCluster =
    spreadOf(request) === 'All' && request.placement?.replicas !== 'DivideByCapacity';
  if (!wantsEveryCluster || problem || mismatch || unschedulable || shares.has(name)) return false;
  return room === undefined || room < roomNeeded(request);
}

export const isAboutRoom = ({ reason }: Pick<Problem, 'reason'>): boolean =>
  reason === 'NoRoom' || reason === 'Unmeasured';

export const isShortOfRoom = (placed: PlacementStatus | undefined): boolean =>
  placed?.problem !== undefined && (placed.refusals ?? []).some(isAboutRoom);
