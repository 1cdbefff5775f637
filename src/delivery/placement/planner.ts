import type { Application, PlacementStatus } from '../../api/application.ts';
import { annotations } from '../../api/names.ts';
import { timestamp } from '../../api/status.ts';
import { digest } from '../../common/digest.ts';
import { Stalled, type Problem } from '../../common/failures.ts';
import type { Manifest } from '../../kube/objects.ts';
import { isApprovedAndOnline } from '../../members/cluster/member.ts';
import { specContentOf, Rendering } from '../content/content.ts';
import { usesVolumeClaims } from '../content/workload.ts';
import {
  chooseClusters,
  dividesAmongSeveral,
  isAboutRoom,
  isLeftOutForRoom,
  refusalOf,
  type Candidate,
  type Choice,
  type PlacementRequest,
} from './choice.ts';
import {
  eligibilityOf,
  isOutOfReach,
  type Eligibility,
  type PlacementSpec,
} from './eligibility.ts';
import { groupShares, moveTo, runningIn, sharesIn, type Shares } from './moves.ts';
import type { PlacementCluster } from './placement-cluster.ts';
import { replicasWanted } from './replicas.ts';
import { needsMeasuring } from './room.ts';
import { typoIn, withoutUnsafeMoves } from './unsafe-moves.ts';

/** How many of the workload's pods fit, by cluster. Undefined for a cluster that did not answer. */
export type Rooms = ReadonlyMap<string, number | undefined>;

const MAX_REFUSALS = 100;
/** For a cluster that was left out for lack of room, when everything else could be placed. */
const MEASURE_AGAIN_MS = 120_000;

/** Makes one decision on where an Application runs. The caller measures `clustersToMeasure`, then calls `decide`. */
export class PlacementPlanner {
  readonly #application: Application;
  readonly #clusters: Map<string, PlacementCluster>;
  readonly #now: number;
  readonly #rendering: Rendering;
  readonly #running: Shares;
  readonly #eligibilities: Eligibility[];
  readonly #reachable: Set<string>;
  /** The value of the rebalance annotation. */
  readonly #rebalance?: string;
  readonly #request: PlacementRequest;
  readonly #basis: string;

  /** `inherited` is where another Application runs the same workload. A first placement goes there, if it fits. */
  constructor(
    application: Application,
    clusters: readonly PlacementCluster[],
    now: number,
    inherited: Shares = new Map(),
  ) {
    const { metadata, spec, status } = application;
    const replicas = replicasWanted(application);
    this.#application = application;
    this.#clusters = new Map(clusters.map((cluster) => [cluster.name, cluster]));
    this.#now = now;
    this.#rendering = new Rendering(specContentOf(application), metadata);
    this.#running = runningIn(status?.placement);
    const eligibilities = clusters.map((cluster) =>
      this.#running.has(cluster.name)
        ? eligibilityOfHolder(cluster, spec, now)
        : eligibilityOf(cluster, spec, now),
    );
    this.#eligibilities = avoidingUnapproved(eligibilities, application);
    this.#reachable = new Set(
      this.#eligibilities.filter((each) => !isOutOfReach(each)).map(({ name }) => name),
    );
    this.#rebalance = metadata.annotations?.[annotations.rebalance];
    this.#request = {
      regions: spec.regions,
      placement: spec.placement,
      replicas,
      current: this.#currentShares(inherited),
      isRebalance:
        this.#rebalance !== undefined && this.#rebalance !== status?.placement?.handledRebalance,
    };
    this.#basis = this.#computeBasis();
  }

  /** The stored placement, if nothing that it was decided on has changed. */
  get upToDatePlacement(): PlacementStatus | undefined {
    const placed = this.#application.status?.placement;
    if (placed?.basis !== this.#basis || placed.problem) return undefined;
    const isDue = placed.reviewAt !== undefined && Date.parse(placed.reviewAt) <= this.#now;
    return isDue ? undefined : placed;
  }

  /** The clusters whose free capacity matters, each with the workload as it would run there. */
  clustersToMeasure(): [string, Manifest][] {
    const byCapacity = this.#request.placement?.replicas === 'DivideByCapacity';
    return this.#eligibilities
      .filter(({ mismatch, unschedulable }) => !mismatch && !unschedulable)
      .flatMap(({ name }): [string, Manifest][] => {
        const workload = this.#workloadOn(name);
        return workload && (needsMeasuring(workload) || byCapacity) ? [[name, workload]] : [];
      });
  }

  /** `rooms` has an entry for each of `clustersToMeasure`. */
  decide(rooms: Rooms): PlacementStatus {
    const { metadata, spec, status } = this.#application;
    const candidates = this.#eligibilities.map((each): Candidate => ({
      ...each,
      // A schedulable cluster that did not need measuring has room for any number.
      room: rooms.has(each.name) || each.unschedulable ? rooms.get(each.name) : Infinity,
      tieBreaker: digest([metadata.namespace, metadata.name, each.name]),
    }));
    const { staysWithData, ...choice } = withoutUnsafeMoves(
      chooseClusters(this.#request, candidates),
      {
        running: this.#running,
        withVolumes: this.#withVolumes(this.#running),
        replicas: this.#request.replicas,
        isDivided: dividesAmongSeveral(this.#request),
        eligibilities: this.#eligibilities,
        typo: typoIn(spec, this.#eligibilities, this.#running),
      },
    );
    const layout = moveTo(choice.shares, status?.placement, {
      mayKeep: (name) => this.#reachable.has(name),
      isOnline: (name) => isApprovedAndOnline(this.#clusters.get(name)?.state),
    });
    const leftOut = candidates.filter((each) => isLeftOutForRoom(each, this.#request, choice));
    return {
      ...layout,
      problem: choice.problem,
      peak: this.#peakAfter(choice),
      staysWithData,
      refusals: this.#refusalsOf(choice.problem ? candidates : leftOut, choice),
      reviewAt: this.#reviewTimeOf(choice, leftOut),
      basis: this.#basis,
      handledRebalance: this.#rebalance,
    };
  }

  #currentShares(inherited: Shares): Shares {
    const placed = this.#application.status?.placement;
    if (!placed) {
      const matching = new Set(this.#matching().map(({ name }) => name));
      return new Map([...inherited].filter(([name]) => matching.has(name)));
    }
    // If a move has lost a destination, the replicas that were leaving count as placed again.
    const isMoveCancelled = placed.arriving?.some((name) => !this.#reachable.has(name));
    return isMoveCancelled ? this.#running : sharesIn(placed.shares);
  }

  #matching(): Eligibility[] {
    return this.#eligibilities.filter(({ mismatch }) => !mismatch);
  }

  /** The basis is stored and compared across releases. A change of any key here, such as `closure`, re-plans every Application. */
  #computeBasis(): string {
    const { regions, placement, replicas } = this.#request;
    const clusters = this.#matching().map(({ unschedulable, ...rest }) => ({
      ...rest,
      closure: unschedulable,
    }));
    // Whether there are volumes counts, but not where, so that the first placement does not change its own basis.
    const volumes = this.#rendering.base[0]?.some(usesVolumeClaims) ? ['volumes'] : [];
    return digest([regions, placement, replicas, this.#rebalance, clusters, ...volumes]);
  }

  #peakAfter({ shares }: Choice): PlacementStatus['peak'] {
    if (!dividesAmongSeveral(this.#request)) return undefined;
    const most = new Map(
      [...shares].map(([name, share]) => [name, Math.max(share, this.#running.get(name) ?? 0)]),
    );
    const peak = groupShares(this.#withVolumes(most));
    return peak.length > 0 ? peak : undefined;
  }

  #refusalsOf(refused: readonly Candidate[], choice: Choice): PlacementStatus['refusals'] {
    const refusals = refused
      .filter(({ name }) => !this.#isPrivateToAnotherTeam(name))
      .flatMap((candidate) => {
        const refusal = refusalOf(candidate, this.#request, choice);
        return refusal ? [{ cluster: candidate.name, ...refusal }] : [];
      })
      .sort((a, b) => distanceFromFitting(a) - distanceFromFitting(b));
    return refusals.length > 0 ? refusals.slice(0, MAX_REFUSALS) : undefined;
  }

  #isPrivateToAnotherTeam(name: string): boolean {
    const { isOpen, ownerNamespace } = this.#clusters.get(name) ?? {};
    return Boolean(ownerNamespace) && !isOpen;
  }

  #reviewTimeOf({ shares }: Choice, leftOut: readonly Candidate[]): string | undefined {
    const evictions = this.#eligibilities
      .filter(({ name }) => shares.has(name))
      .map(({ evictsAt }) => evictsAt ?? Infinity);
    const measurement = leftOut.length > 0 ? this.#now + MEASURE_AGAIN_MS : Infinity;
    const reviewAt = Math.min(measurement, ...evictions);
    // Rounded up, since a timestamp has whole seconds and the review must not come early.
    return reviewAt < Infinity ? timestamp(new Date(Math.ceil(reviewAt / 1000) * 1000)) : undefined;
  }

  /** The clusters among `shares` that must keep their volumes, each with the most replicas that it has run. */
  #withVolumes(shares: Shares): Shares {
    const { spec, status } = this.#application;
    if (spec.placement?.moveWithoutData) return new Map();
    const peak = sharesIn(status?.placement?.peak);
    return new Map(
      [...shares].flatMap(([name, replicas]) => {
        const workload = this.#workloadOn(name);
        return workload && usesVolumeClaims(workload)
          ? [[name, Math.max(replicas, peak.get(name) ?? 0)]]
          : [];
      }),
    );
  }

  #workloadOn(name: string): Manifest | undefined {
    try {
      return this.#rendering.for(this.#clusters.get(name) ?? { name })[0]?.[0];
    } catch (error) {
      // Delivery reports an override that fails, on the cluster where it fails.
      if (error instanceof Stalled) return this.#rendering.base[0]?.[0];
      throw error;
    }
  }
}

/** A cluster that is closed to the namespace takes no new replicas, but keeps those that it has. */
function eligibilityOfHolder(
  cluster: PlacementCluster,
  spec: PlacementSpec,
  now: number,
): Eligibility {
  const eligibility = eligibilityOf(cluster, spec, now);
  if (eligibility.mismatch?.reason !== 'NotOpen') return eligibility;
  const ifOpen = eligibilityOf({ ...cluster, isOpen: true }, spec, now);
  return { ...ifOpen, unschedulable: eligibility.mismatch };
}

/** A failover must not wait for an approver, so a protected cluster with nothing approved is its last choice. */
function avoidingUnapproved(eligibilities: Eligibility[], { status }: Application): Eligibility[] {
  const running = runningIn(status?.placement);
  const isFailover = eligibilities.some(({ name, isEvicting }) => isEvicting && running.has(name));
  if (!isFailover || !status?.protection) return eligibilities;
  const { standby, inForce } = status.protection;
  const unapproved = new Set(standby).difference(
    new Set(inForce.flatMap(({ clusters }) => clusters)),
  );
  return eligibilities.map((each) =>
    unapproved.has(each.name) ? { ...each, isAvoided: true } : each,
  );
}

/** The clusters that came nearest to fitting are named first. */
function distanceFromFitting(refusal: Problem): number {
  if (isAboutRoom(refusal)) return 0;
  return refusal.reason === 'WrongRegion' ? 2 : 1;
}
