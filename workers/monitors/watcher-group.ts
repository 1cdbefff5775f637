import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { SYSTEM_NAMESPACE } from '../../src/api/names.ts';
import { messageOf } from '../../src/common/failures.ts';
import { pollFor } from '../../src/common/wait.ts';
import type { Lease } from '../../src/kube/builtin.ts';
import { ignoring } from '../../src/kube/errors.ts';
import { listWatch } from '../../src/kube/list-watch.ts';
import type { ProbeTiming } from '../../src/members/health/failover-clock.ts';
import {
  WATCHER_LABEL,
  watcherLeases,
  watcherOf,
} from '../../src/members/health/watcher-leases.ts';
import type { ProcessContext } from '../process-context.ts';

const LONGEST_DURATION_MS = 15_000;
const RENEWALS_PER_DURATION = 3;
/** How long a new watcher waits for the others to show that they are alive. */
const GREETING_MS = 1000;
const RELEASE_MS = 2000;

/** The part of the fleet that falls to this watcher. */
export interface Share {
  /** False for every member until the watcher has joined the others. */
  owns(member: string): boolean;
  /** When the hub last showed that it takes this watcher's writes and reports changes to it. */
  readonly hubSeenAt: number;
}

interface Peer {
  lease: Lease;
  /** Only a Lease that was seen to change counts. One that was merely there may be a dead watcher's. */
  isAlive: boolean;
  /** For how long its Lease has stood still while this watcher's own renewals got through. */
  silentMs: number;
}

/**
 * Keeps this watcher's Lease, and follows those of the others. It never reads the time in a Lease, so
 * their clocks need not agree. When in doubt it takes a member: two watchers for one member only repeat
 * each other's work, while none would miss an outage.
 */
export class WatcherGroup implements Share {
  hubSeenAt = Date.now();
  readonly #key = {
    namespace: SYSTEM_NAMESPACE,
    name: `slipway-watcher-${randomBytes(6).toString('hex')}`,
  };
  /** By the name of the Lease. */
  readonly #peers = new Map<string, Peer>();
  readonly #context: Pick<ProcessContext, 'hub' | 'log' | 'signal'>;
  readonly #durationMs: number;
  readonly #renewEveryMs: number;
  readonly #onChange: () => void;
  /** The living watchers, this one included. Empty until it has joined. */
  #watchers: string[] = [];
  #hasListed = false;
  #ownRenewalSeenAt = performance.now();

  /** `onChange` is called whenever members may have come to this watcher or left it. */
  constructor(
    context: Pick<ProcessContext, 'hub' | 'log' | 'signal'>,
    { probeIntervalMs }: Pick<ProbeTiming, 'probeIntervalMs'>,
    onChange: () => void,
  ) {
    this.#context = context;
    this.#durationMs = Math.min(probeIntervalMs, LONGEST_DURATION_MS);
    this.#renewEveryMs = this.#durationMs / RENEWALS_PER_DURATION;
    this.#onChange = onChange;
  }

  owns(member: string): boolean {
    return watcherOf(member, this.#watchers) === this.#key.name;
  }

  /** Runs until the signal aborts. It then gives up the Lease, so that the others take over at once. */
  async run(): Promise<void> {
    const { hub, signal } = this.#context;
    try {
      await this.#join();
      for (;;) {
        await sleep(this.#renewEveryMs, undefined, { signal });
        await this.#renew();
      }
    } catch (error) {
      if (!signal.aborted) throw error;
    }
    // If this fails, the Lease runs out, and the next watcher to notice deletes it.
    await hub
      .until(AbortSignal.timeout(RELEASE_MS))
      .delete(watcherLeases, this.#key)
      .catch(() => undefined);
  }

  async #join(): Promise<void> {
    const { hub, signal } = this.#context;
    const { synced } = listWatch(hub, watcherLeases, {
      signal,
      namespace: SYSTEM_NAMESPACE,
      onChange: (before, after) => this.#onLease(before, after),
      onListed: () => (this.#hasListed = true),
      onError: (error) => this.#warn(error, 'could not follow the other watchers'),
    });
    await Promise.race([synced, sleep(GREETING_MS, undefined, { ref: false })]);
    await this.#renew();
    await pollFor(() => [...this.#peers.values()].every(({ isAlive }) => isAlive), {
      timeoutMs: Math.min(GREETING_MS, this.#durationMs),
      signal,
    });
    this.#watchers = [this.#key.name];
    this.#divide();
  }

  async #renew(): Promise<void> {
    const { hub, signal } = this.#context;
    const lease: Lease = {
      metadata: { ...this.#key, labels: { [WATCHER_LABEL]: 'true' } },
      spec: {
        holderIdentity: hostname(),
        leaseDurationSeconds: Math.ceil(this.#durationMs / 1000),
        // Leases keep time in microseconds, and insist on all six digits.
        renewTime: new Date().toISOString().replace('Z', '000Z'),
      },
    };
    await hub
      .until(signal)
      .apply(watcherLeases, lease)
      .catch((error: unknown) => this.#warn(error, "could not renew this watcher's Lease"));
  }

  #onLease(before: Lease | undefined, after: Lease | undefined): void {
    const name = (after ?? before)?.metadata.name ?? '';
    if (name === this.#key.name) return after && this.#onOwnRenewal();
    const wasAlive = this.#peers.get(name)?.isAlive ?? false;
    const isAlive = after !== undefined && this.#hasListed;
    if (after) this.#peers.set(name, { lease: after, isAlive, silentMs: 0 });
    else this.#peers.delete(name);
    if (isAlive === wasAlive) return;
    // A newcomer waits to see this Lease change.
    if (isAlive) void this.#renew();
    this.#divide();
  }

  /** Silence is counted only here, so that an outage of the hub makes no watcher look dead. */
  #onOwnRenewal(): void {
    const elapsedMs = Math.min(performance.now() - this.#ownRenewalSeenAt, this.#renewEveryMs);
    this.#ownRenewalSeenAt = performance.now();
    this.hubSeenAt = Date.now();
    for (const peer of this.#peers.values()) {
      peer.silentMs += elapsedMs;
      if (peer.silentMs > (peer.lease.spec?.leaseDurationSeconds ?? 0) * 1000) this.#retire(peer);
    }
  }

  #retire(peer: Peer): void {
    const { hub, signal } = this.#context;
    const { metadata } = peer.lease;
    // A conflict means that it has been renewed after all.
    hub
      .until(signal)
      .delete(watcherLeases, metadata, { resourceVersion: metadata.resourceVersion })
      .catch(ignoring(409))
      .catch((error: unknown) => this.#warn(error, "could not delete a dead watcher's Lease"));
    if (!peer.isAlive) return;
    peer.isAlive = false;
    this.#divide();
  }

  #divide(): void {
    if (this.#watchers.length === 0) return;
    const others = [...this.#peers].flatMap(([name, { isAlive }]) => (isAlive ? name : []));
    this.#watchers = [this.#key.name, ...others];
    this.#context.log.info(
      { lease: this.#key.name, watchers: this.#watchers.length },
      'members divided between watchers',
    );
    this.#onChange();
  }

  #warn(error: unknown, message: string): void {
    const { log, signal } = this.#context;
    if (!signal.aborted) log.warn({ error: messageOf(error) }, message);
  }
}
