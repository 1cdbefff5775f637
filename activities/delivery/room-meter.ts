import { FairLimit } from '../../src/common/fair-limit.ts';
import { RoomMeasure } from '../../src/delivery/placement/room-measure.ts';
import type { Demand } from '../../src/delivery/placement/room.ts';
import { nodes, pods } from '../../src/kube/builtin.ts';
import type { KubeClient } from '../../src/kube/client.ts';

/** For all Applications together, because each of these members has a page of its Pods in memory. */
const MEMBERS_AT_ONCE = 10;
/** Each request has a shorter deadline of its own. The activity itself ends after ten minutes. */
const MEASURE_TIMEOUT_MS = 8 * 60_000;
/** A page takes several times its size in memory, and the garbage of a few pages piles up. */
const PAGE_SIZE = 100;
const ACTIVE_PODS = 'status.phase!=Succeeded,status.phase!=Failed';

/** The workloads that share one reading of a member. */
interface Round {
  /** Each with its caller's signal. The reading stops when all of these have aborted. */
  demands: Map<Demand, AbortSignal>;
  result: PromiseWithResolvers<RoomMeasure>;
}

interface Rounds {
  /** Resolves when the round that began last has ended. */
  latest?: Promise<void>;
  /** The round that has not begun, and that a caller may therefore join. */
  next?: Round;
}

/**
 * Measures the room in members. Applications that ask about a member while it is being read share the
 * next reading. So none of them decides on Pods that were read before it asked.
 */
export class RoomMeter {
  readonly #rounds = new WeakMap<KubeClient, Rounds>();
  readonly #limit = new FairLimit(MEMBERS_AT_ONCE);

  /** When many members wait to be measured, callers with different values of `namespace` take turns. */
  measure(
    member: KubeClient,
    demand: Demand,
    { namespace, signal }: { namespace: string; signal: AbortSignal },
  ): Promise<RoomMeasure> {
    const rounds = this.#rounds.get(member) ?? {};
    this.#rounds.set(member, rounds);
    const round = (rounds.next ??= { demands: new Map(), result: Promise.withResolvers() });
    round.demands.set(demand, signal);
    // Each caller waits for a turn of its own, and the first to get one reads for all.
    async function readUnlessBegun(): Promise<void> {
      if (rounds.next !== round) return;
      rounds.next = undefined;
      rounds.latest = read(member, round).then(round.result.resolve, round.result.reject);
      await rounds.latest;
    }
    void Promise.resolve(rounds.latest).then(() => this.#limit.run(namespace, readUnlessBegun));
    return round.result.promise;
  }
}

async function read(server: KubeClient, { demands }: Round): Promise<RoomMeasure> {
  const member = server.until(AbortSignal.timeout(MEASURE_TIMEOUT_MS));
  const measure = new RoomMeasure(demands.keys());
  function stopIfAbandoned(): void {
    if ([...demands.values()].every(({ aborted }) => aborted)) throw new Error('cancelled');
  }
  stopIfAbandoned();
  for await (const { items } of member.pages(nodes, { pageSize: PAGE_SIZE })) {
    measure.addNodes(items);
    stopIfAbandoned();
  }
  for await (const { items } of member.pages(pods, {
    pageSize: PAGE_SIZE,
    fieldSelector: ACTIVE_PODS,
  })) {
    measure.addPods(items);
    stopIfAbandoned();
  }
  return measure;
}
