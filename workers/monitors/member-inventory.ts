import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { infrastructures } from '../../src/api/infrastructure.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { ignoring } from '../../src/kube/errors.ts';
import type { ProbeTiming } from '../../src/members/health/failover-clock.ts';
import type { ObservedClusterIdentity } from '../../src/members/identity/cluster-identity.ts';
import { OWN_INFRASTRUCTURE } from '../../src/members/infrastructure/names.ts';
import { placementLabels } from '../../src/members/infrastructure/placement-labels.ts';
import { fetchNodeFigures, NodeWatch } from './node-figures.ts';
import type { ClusterStatus } from './probe.ts';

export interface InventoryTiming extends ProbeTiming {
  /** How often a member's inventory is taken, and its heartbeat recorded, if nothing calls for it sooner. */
  inventoryIntervalMs: number;
}

export type Inventory = Partial<ClusterStatus>;

/** A probe waits this long for an inventory, so that one write can record both. */
const PATIENCE_MS = 1000;
const PROBES_BEFORE_RETRY = 4;
/** Each holds a page of nodes in memory. */
const whenFree = pLimit(16);

/** Members that joined together must not stay in step. The result is never longer than `ms`. */
export const withJitter = (ms: number): number => ms * (1 - Math.random() / 5);

/** The work in progress with one client. */
interface Session {
  stop: AbortController;
  isTaking?: boolean;
  nodes?: NodeWatch;
}

/** Takes one member's inventory when it is due. It runs beside the probes, so a slow one delays none of them. */
export class MemberInventory {
  readonly #timing: InventoryTiming;
  readonly #onError: (error: unknown) => void;
  #dueAt: number;
  /** The cluster that the inventory describes. */
  #identity?: ObservedClusterIdentity;
  /** It is recorded only once, because another watcher may record a newer one. */
  #unrecorded?: Inventory;
  #session?: Session;

  constructor(
    recorded: ObservedClusterIdentity | undefined,
    timing: InventoryTiming,
    onError: (error: unknown) => void,
  ) {
    this.#identity = recorded;
    this.#timing = timing;
    this.#onError = onError;
    this.#dueAt = Date.now() + Math.random() * timing.inventoryIntervalMs;
  }

  expire(): void {
    this.#dueAt = 0;
  }

  /** Ends the requests and the watch. They start again after the next answered probe. */
  suspend(): void {
    if (this.#session?.isTaking) this.expire();
    this.#session?.stop.abort();
    this.#session = undefined;
  }

  /** To be called after each answered probe. With `watchesNodes`, their figures are always current. */
  async advance(
    member: KubeClient,
    identity: ObservedClusterIdentity,
    watchesNodes: boolean,
  ): Promise<void> {
    if (identity.uid !== this.#identity?.uid || identity.endpoint !== this.#identity?.endpoint) {
      this.suspend();
      this.expire();
      this.#identity = identity;
      this.#unrecorded = undefined;
    }
    if (this.#session?.nodes && !watchesNodes) this.suspend();
    const session = (this.#session ??= { stop: new AbortController() });
    if (watchesNodes) {
      const options = { signal: session.stop.signal, onError: this.#onError };
      // Nodes change when the cluster is upgraded, which also changes the version of its API server.
      session.nodes ??= new NodeWatch(member, options, () => this.expire());
    }
    if (session.isTaking || Date.now() < this.#dueAt) return;
    await Promise.race([
      this.#take(member, session),
      sleep(Math.min(PATIENCE_MS, this.#timing.offlineAfterMs), undefined, { ref: false }),
    ]);
  }

  /** Hands what is new to `write`, and keeps it for the next time if that fails. */
  async record<T>(write: (inventory: Inventory) => Promise<T>): Promise<T> {
    const taken = this.#unrecorded;
    const result = await write({ ...taken, ...this.#session?.nodes?.figures });
    if (this.#unrecorded === taken) this.#unrecorded = undefined;
    return result;
  }

  async #take(member: KubeClient, session: Session): Promise<void> {
    const { inventoryIntervalMs, probeIntervalMs } = this.#timing;
    const { signal } = session.stop;
    session.isTaking = true;
    this.#dueAt = Date.now() + withJitter(inventoryIntervalMs);
    try {
      const taken = await whenFree(() => fetchInventory(member.until(signal), session.nodes));
      if (!signal.aborted) this.#unrecorded = taken;
    } catch (error) {
      if (signal.aborted) return;
      this.#dueAt = Math.min(this.#dueAt, Date.now() + PROBES_BEFORE_RETRY * probeIntervalMs);
      this.#onError(error);
    } finally {
      session.isTaking = false;
    }
  }
}

async function fetchInventory(member: KubeClient, watch?: NodeWatch): Promise<Inventory> {
  const [kubernetesVersion, infrastructure, nodeFigures] = await Promise.all([
    member.version(),
    member.get(infrastructures, OWN_INFRASTRUCTURE).catch(ignoring(403)),
    watch?.figures ?? fetchNodeFigures(member),
  ]);
  const infrastructureLabels = placementLabels(infrastructure?.status);
  return { kubernetesVersion, infrastructureLabels, ...nodeFigures };
}
