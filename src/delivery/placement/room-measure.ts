// Adds up what is free on each Node of one member. It is given the Nodes and the Pods page by page, and keeps neither.
import { asRecord } from '../../common/json.ts';
import type { Node, Pod } from '../../kube/builtin.ts';
import { sum } from './division.ts';
import { amountsIn, footprintOf, type Amounts, type Demand } from './room.ts';

/** What is known of one workload's place on the member. A Node is known by its `Amounts` in `#free`. */
interface Tally {
  /** The Nodes that its pods may run on. */
  nodes: Amounts[];
  /** What its own pods take, by Node. */
  own: Map<Amounts, Amounts>;
  ownPodCount: number;
}

/** One measure of a member, for all the workloads that have asked for it. */
export class RoomMeasure {
  /** By the name of the Node. */
  readonly #free = new Map<string, Amounts>();
  readonly #tallies: Map<Demand, Tally>;
  readonly #byNamespace: Map<string | undefined, [Demand, Tally][]>;

  constructor(demands: Iterable<Demand>) {
    this.#tallies = new Map(
      [...demands].map((demand) => [demand, { nodes: [], own: new Map(), ownPodCount: 0 }]),
    );
    this.#byNamespace = Map.groupBy(this.#tallies, ([{ namespace }]) => namespace);
  }

  /** Call this for all Nodes before `addPods`. */
  addNodes(nodes: readonly Node[]): void {
    for (const node of nodes) {
      const free = amountsIn(node.status?.allocatable);
      this.#free.set(node.metadata.name, free);
      for (const [demand, tally] of this.#tallies) {
        if (demand.mayRunOn(node)) tally.nodes.push(free);
      }
    }
  }

  addPods(pods: readonly Pod[]): void {
    for (const pod of pods) {
      const free = this.#free.get(pod.spec?.nodeName ?? '');
      if (!free) continue;
      const footprint = footprintOf(asRecord(pod.spec));
      take(free, footprint, 1);
      for (const [demand, tally] of this.#byNamespace.get(pod.metadata.namespace) ?? []) {
        if (demand.isOwn(pod)) countAsOwn(tally, free, footprint, 1);
      }
    }
  }

  /** How many of the workload's pods the member can hold, including those that already run there. */
  roomFor(demand: Demand): number {
    const { nodes = [], own } = this.#tallies.get(demand) ?? {};
    return sum(nodes.map((free) => countFitting(demand, free, own?.get(free))));
  }

  /** Takes the room for the replicas that do not run yet, so that the next workload does not count on it too. */
  reserve(demand: Demand, replicas: number): void {
    const tally = this.#tallies.get(demand);
    if (!tally) return;
    for (const free of tally.nodes) {
      const count = Math.min(replicas - tally.ownPodCount, countFitting(demand, free));
      if (count <= 0) continue;
      take(free, demand.footprint, count);
      countAsOwn(tally, free, demand.footprint, count);
    }
  }
}

/** A resource that the Node does not offer stays absent. */
function take(free: Amounts, footprint: Amounts, count: number): void {
  for (const [name, amount] of footprint) {
    const left = free.get(name);
    if (left !== undefined) free.set(name, left - amount * BigInt(count));
  }
}

function countAsOwn(tally: Tally, node: Amounts, footprint: Amounts, count: number): void {
  const own: Amounts = tally.own.get(node) ?? new Map<string, bigint>();
  for (const [name, amount] of footprint) {
    own.set(name, (own.get(name) ?? 0n) + amount * BigInt(count));
  }
  tally.own.set(node, own);
  tally.ownPodCount += count;
}

function countFitting({ footprint }: Demand, free: Amounts, own?: Amounts): number {
  let least = Infinity;
  for (const [name, need] of footprint) {
    const left = free.get(name);
    // This also keeps the work in proportion to the Node, however many resources the pod names.
    if (left === undefined) return 0;
    least = Math.min(least, Number((left + (own?.get(name) ?? 0n)) / need));
  }
  return Math.max(least, 0);
}
