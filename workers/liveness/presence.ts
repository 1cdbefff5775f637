import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { renewed } from '../../activities/runtime/lease.ts';
import { SYSTEM_NAMESPACE } from '../../src/api/names.ts';
import { digest } from '../../src/common/digest.ts';
import { messageOf } from '../../src/common/failures.ts';
import { leases, type Lease } from '../../src/kube/builtin.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { hasCode, ignoring } from '../../src/kube/errors.ts';
import type { ProcessContext } from '../process-context.ts';

const WORKER_LABEL = 'slipway.dev/worker';
const ROUND_MS = 3000;
/** Rounds are counted instead of time, so that neither a wrong clock nor an outage of the hub kills a worker. */
const SILENT_ROUNDS = 3;

export interface PresenceListener {
  /** Another worker has stopped renewing its Lease. If this fails, it is called again later. */
  onDeath(identity: string): Promise<void>;
  /** Another worker has taken this one for dead, as after a long freeze. */
  onTakenForDead(): void;
}

/** Shows with a Lease on the hub that this worker lives, and watches the Leases of the others. */
export class WorkerPresence {
  /** The worker's identity in Temporal. A container that restarts keeps its pid and its host name. */
  readonly identity = `${process.pid}@${hostname()}/${randomUUID().slice(0, 8)}`;
  readonly #name = `worker-${digest(this.identity)}`;
  readonly #context: Pick<ProcessContext, 'hub' | 'log'>;
  readonly #listener: PresenceListener;
  /** For how many rounds each Lease has stayed as it is, by its name and resourceVersion. */
  #silentRounds = new Map<string, number>();
  #own?: Lease;
  #reachesHub = false;

  constructor(context: Pick<ProcessContext, 'hub' | 'log'>, listener: PresenceListener) {
    this.#context = context;
    this.#listener = listener;
  }

  /** Whether the last round succeeded. */
  get reachesHub(): boolean {
    return this.#reachesHub;
  }

  /** Never fails. Abort `signal` only once the worker's activities have ended. */
  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      await this.makeRound(signal);
      await sleep(ROUND_MS, undefined, { signal }).catch(() => undefined);
    }
    // If this fails, another worker deletes the Lease.
    await this.#context.hub
      .until(AbortSignal.timeout(ROUND_MS))
      .delete(leases, { namespace: SYSTEM_NAMESPACE, name: this.#name })
      .catch(() => undefined);
  }

  /** Renews this worker's Lease, and checks the others. */
  async makeRound(signal: AbortSignal): Promise<void> {
    const hub = this.#context.hub.urgently().until(signal);
    try {
      const all = await hub.list(leases, {
        namespace: SYSTEM_NAMESPACE,
        labelSelector: WORKER_LABEL,
      });
      const [own] = all.filter(({ metadata }) => metadata.name === this.#name);
      await this.#renew(hub, own);
      this.#reachesHub = true;
      const silent = this.#countSilence(all.filter((lease) => lease !== own));
      // This may take long, and must not hold up the next renewal.
      for (const lease of silent) void this.#takeOver(hub, lease).catch(this.#logFailure(signal));
    } catch (error) {
      this.#reachesHub = false;
      this.#silentRounds.clear();
      this.#logFailure(signal)(error);
    }
  }

  async #renew(hub: KubeClient, live: Lease | undefined): Promise<void> {
    const wasTouched = live?.metadata.resourceVersion !== this.#own?.metadata.resourceVersion;
    if (this.#own && wasTouched) this.#listener.onTakenForDead();
    const labels = { [WORKER_LABEL]: '' };
    const metadata = live?.metadata ?? { namespace: SYSTEM_NAMESPACE, name: this.#name, labels };
    const lease = renewed({ metadata, spec: { holderIdentity: this.identity } });
    this.#own = await (live ? hub.replace(leases, lease) : hub.create(leases, lease));
  }

  /** Returns the Leases that have been silent for too long. */
  #countSilence(others: readonly Lease[]): Lease[] {
    const before = this.#silentRounds;
    this.#silentRounds = new Map();
    return others.filter(({ metadata }) => {
      const version = `${metadata.name} ${metadata.resourceVersion}`;
      const rounds = (before.get(version) ?? -1) + 1;
      this.#silentRounds.set(version, rounds);
      return rounds >= SILENT_ROUNDS;
    });
  }

  async #takeOver(hub: KubeClient, lease: Lease): Promise<void> {
    const identity = lease.spec?.holderIdentity;
    // Of several workers only one can make this write, and the others begin their count again.
    const claimed = await hub.replace(leases, renewed(lease)).catch(ignoring(404, 409));
    if (!claimed) return;
    if (identity) await this.#listener.onDeath(identity);
    await hub.delete(leases, claimed.metadata);
  }

  #logFailure(signal: AbortSignal): (error: unknown) => void {
    return (error) => {
      if (signal.aborted || hasCode(error, 409)) return;
      this.#context.log.warn(
        { error: messageOf(error) },
        "could not check the workers' Leases; will try again",
      );
    };
  }
}
