import { replicaCount, type Application, type PlacementStatus } from '../../api/application.ts';
import { annotations } from '../../api/names.ts';
import { timestamp } from '../../api/status.ts';
import { digest } from '../../common/digest.ts';
import { Stalled } from '../../common/failures.ts';
import { valueAt } from '../../common/json.ts';
import type { Manifest } from '../../kube/objects.ts';
import { contentOf, Rendering, workloadOf } from '../content/content.ts';
import { isScalable, usesVolumeClaims } from '../content/workload.ts';
import {
  chooseClusters,
  dividesAmongSeveral,
  isAboutRoom,
  isDivided,
  isLeftOutForRoom,
  refusalOf,
  type PlacementRequest,
  type Shares,
} from './choice.ts';
import {
  eligibilityOf,
  isOutOfReach,
  type Eligibility,
  type PlacementCluster,
  type PlacementSpec,
} from './eligibility.ts';
import { groupShares, moveTo, runningIn, sharesIn } from './moves.ts';
import { needsMeasuring } from './room.ts';
import { typoIn, withoutUnsafeMoves } from './unsafe-moves.ts';

const REFUSALS_SHOWN = 100;
/** For a cluster that was left out for want of room, though the rest could be placed. */
const MEASURE_AGAIN_MS = 120_000;

/** For each cluster, or for all together if they are divided. */
export function replicasWanted({ spec, metadata }: Application): number {
  const workload = workloadOf(spec, metadata);
  if (!isScalable(workload)) {
    if (!isDivided(spec.placement)) return 1;
    throw invalid(
      `a ${workload.kind} has no replicas to divide; set spec.placement.replicas to Duplicate`,
    );
  }
  if (spec.replicas !== undefined) return spec.replicas;
  if (spec.rollout && isDivided(spec.placement)) {
    throw invalid(
      'divided replicas change everywhere at once, so with spec.rollout they cannot come from the template; set spec.replicas',
    );
  }
  const { data } = replicaCount.safeParse(valueAt(workload, 'spec', 'replicas') ?? 1);
  if (data !== undefined) return data;
  throw invalid(
    `spec.template.spec.replicas must be a whole number from 0 to ${replicaCount.maxValue}, without quotes`,
  );
}

const invalid = (message: string): Stalled => new Stalled('InvalidPlacement', message);

/** The replicas that placement sets on each cluster. Where it sets none, the template's stand. */
export const replicasImposed = ({ spec, status }: Application): ReadonlyMap<string, number> =>
  spec.replicas !== undefined || isDivided(spec.placement)
    ? runningIn(status?.placement)
    : new Map();

/** One decision on where an Application runs. */
export class PlacementPlanner {
  readonly #application: Application;
  readonly #sites: Map<string, PlacementCluster>;
  readonly #rendering: Rendering;
  readonly #request: PlacementRequest;
  readonly #assessed: Eligibility[];
  readonly #rebalance?: string;
  readonly #basis: string;
  readonly #reachable: Set<string>;
  readonly #now: number;

  /** `inherited` is where another Application runs the same workload. A first placement goes there, if it fits. */
  constructor(
    application: Application,
    sites: readonly PlacementCluster[],
    now: number,
    inherited: Shares = new Map(),
  ) {
    const { metadata, spec, status } = application;
    const { regions, placement } = spec;
    const replicas = replicasWanted(application);
    this.#application = application;
    this.#sites = new Map(sites.map((site) => [site.name, site]));
    this.#rendering = new Rendering(contentOf(application), metadata);
    this.#rebalance = metadata.annotations?.[annotations.rebalance];
    const running = runningIn(status?.placement);
    this.#assessed = sites.map((site) => assessHolder(site, spec, now, running.has(site.name)));
    this.#now = now;
    this.#reachable = new Set(
      this.#assessed.filter((each) => !isOutOfReach(each)).map(({ name }) => name),
    );
    const isMoveOff = status?.placement?.arriving?.some((name) => !this.#reachable.has(name));
    const fitting = new Set(
      this.#assessed.filter(({ mismatch: misfit }) => !misfit).map(({ name }) => name),
    );
    const held = status?.placement
      ? sharesIn(status.placement.shares)
      : new Map([...inherited].filter(([name]) => fitting.has(name)));
    this.#request = {
      regions,
      placement,
      replicas,
      current: isMoveOff ? running : held,
      isRebalance:
        this.#rebalance !== undefined && this.#rebalance !== status?.placement?.handledRebalance,
    };
    this.#basis = digest([
      regions,
      placement,
      replicas,
      this.#rebalance,
      this.#assessed.filter(({ mismatch }) => !mismatch).map(toBasisEntry),
      // Only whether, so that the first placement does not change its own basis.
      ...(this.#rendering.base[0]?.some(usesVolumeClaims) ? ['volumes'] : []),
    ]);
  }

  /** The stored placement, if nothing that it was decided on has changed. */
  get upToDatePlacement(): PlacementStatus | undefined {
    const placed = this.#application.status?.placement;
    const isDue = Date.parse(placed?.reviewAt ?? '') <= this.#now;
    return placed?.basis === this.#basis && !placed.problem && !isDue ? placed : undefined;
  }

  /** The clusters whose free capacity matters, each with the workload as it would run there. */
  clustersToMeasure(): [string, Manifest][] {
    const byCapacity = this.#request.placement?.replicas === 'DivideByCapacity';
    return this.#assessed
      .filter(({ mismatch: misfit, unschedulable: closure }) => !misfit && !closure)
      .flatMap(({ name }): [string, Manifest][] => {
        const workload = this.#workloadOn(name);
        return workload && (byCapacity || needsMeasuring(workload)) ? [[name, workload]] : [];
      });
  }

  /** `rooms` has an entry for each cluster of `toMeasure`, undefined for one that did not answer. */
  decide(rooms: ReadonlyMap<string, number | undefined>): PlacementStatus {
    const { metadata, spec, status } = this.#application;
    const candidates = this.#assessed.map((each) => ({
      ...each,
      room: rooms.has(each.name) || each.unschedulable ? rooms.get(each.name) : Infinity,
      tieBreaker: digest([metadata.namespace, metadata.name, each.name]),
    }));
    const running = runningIn(status?.placement);
    const divides = dividesAmongSeveral(this.#request);
    const { staysWithData, ...choice } = withoutUnsafeMoves(
      chooseClusters(this.#request, candidates),
      {
        running,
        withVolumes: this.#withVolumes(running),
        replicas: this.#request.replicas,
        isDivided: divides,
        assessed: this.#assessed,
        typo: typoIn(spec, [...this.#sites.values()], this.#assessed, running),
      },
    );
    const most = [...choice.shares].map(
      ([name, share]) => [name, Math.max(share, running.get(name) ?? 0)] as const,
    );
    const peak = divides ? groupShares(this.#withVolumes(new Map(most))) : [];
    const layout = moveTo(choice.shares, status?.placement, {
      stay: (name) => this.#reachable.has(name),
      answer: (name) => this.#sites.get(name)?.state === 'Approved',
    });
    const leftOut = candidates.filter((each) => isLeftOutForRoom(each, this.#request, choice));
    const reviewAt = Math.min(
      leftOut.length > 0 ? this.#now + MEASURE_AGAIN_MS : Infinity,
      ...candidates.flatMap(({ name, evictsAt }) => (choice.shares.has(name) && evictsAt) || []),
    );
    const refusals = (choice.problem ? candidates : leftOut)
      // Another team's own cluster is none of this one's business.
      .filter(({ name }) => this.#sites.get(name)?.isOpen || !this.#sites.get(name)?.ownerNamespace)
      .flatMap((candidate) => {
        const refusal = refusalOf(candidate, this.#request, choice);
        return refusal ? [{ cluster: candidate.name, ...refusal }] : [];
      })
      .sort((a, b) => nearness(b) - nearness(a));
    return {
      ...layout,
      problem: choice.problem,
      peak: peak.length > 0 ? peak : undefined,
      staysWithData,
      refusals: refusals.length > 0 ? refusals.slice(0, REFUSALS_SHOWN) : undefined,
      reviewAt:
        reviewAt < Infinity ? timestamp(new Date(Math.ceil(reviewAt / 1000) * 1000)) : undefined,
      basis: this.#basis,
      handledRebalance: this.#rebalance,
    };
  }

  /** The clusters among `running` that must keep their volumes, each with the most replicas that it has run. */
  #withVolumes(running: Shares): Shares {
    const { spec, status } = this.#application;
    if (spec.placement?.moveWithoutData) return new Map();
    const peak = sharesIn(status?.placement?.peak);
    return new Map(
      [...running].flatMap(([name, replicas]) => {
        const workload = this.#workloadOn(name);
        return workload && usesVolumeClaims(workload)
          ? [[name, Math.max(replicas, peak.get(name) ?? 0)]]
          : [];
      }),
    );
  }

  #workloadOn(name: string): Manifest | undefined {
    try {
      return this.#rendering.for(this.#sites.get(name) ?? { name })[0]?.[0];
    } catch (error) {
      // Delivery reports an override that fails, for the cluster where it does.
      if (error instanceof Stalled) return this.#rendering.base[0]?.[0];
      throw error;
    }
  }
}

/** A cluster that is closed to the namespace takes nothing new, and keeps the replicas that it has. */
function assessHolder(
  site: PlacementCluster,
  wishes: PlacementSpec,
  now: number,
  isHolder: boolean,
): Eligibility {
  const assessed = eligibilityOf(site, wishes, now);
  return isHolder && assessed.mismatch?.reason === 'NotOpen'
    ? { ...eligibilityOf({ ...site, isOpen: true }, wishes, now), unschedulable: assessed.mismatch }
    : assessed;
}

/** The clusters that came nearest to fitting are named first. */
const nearness = (refusal: { reason: string }): number =>
  Number(isAboutRoom(refusal)) - Number(refusal.reason === 'WrongRegion');

/** The basis is stored and compared across releases, so the key `closure` cannot be renamed. */
const toBasisEntry = ({ unschedulable, ...rest }: Eligibility): object => ({
  ...rest,
  closure: unschedulable,
});
