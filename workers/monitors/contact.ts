import type { Cluster } from '../../src/api/cluster.ts';
import {
  isBlackout,
  silenceMs,
  silentSinceOf,
  type ProbeTiming,
} from '../../src/members/health/failover-clock.ts';
import type { Share } from './watcher-group.ts';

/** How long a verdict is reused while no member falls silent or answers again. */
const VERDICT_MS = 1000;

/**
 * Tells whether this watcher is in contact with the fleet, or there is a blackout (see `isBlackout`).
 * It goes by the Clusters on the hub, so that all watchers agree although each probes only its share.
 */
export class Contact {
  /** This watcher's members whose latest probe was not answered, or that it has not probed yet. */
  readonly unconfirmed = new Set<string>();
  /** For each member that counts, since when it has been silent. Undefined for one that answers. */
  readonly #silentSince = new Map<string, number | undefined>();
  readonly #share: Share;
  readonly #gapMs: number;
  #verdict?: { isBlackout: boolean; at: number };
  #since = Date.now();
  #checkedAt = Date.now();

  constructor(share: Share, timing: ProbeTiming) {
    this.#share = share;
    this.#gapMs = silenceMs(timing);
  }

  /** Since when this process has been running without a blackout, as of the latest `check`. */
  get since(): number {
    return this.#since;
  }

  /** `cluster` is undefined for one that is gone, or is not to be probed. */
  update(name: string, cluster: Cluster | undefined): void {
    const { status } = cluster ?? {};
    const counts =
      status?.lastKeepAliveTime && status.state !== 'Pending' && !status.identityConflict;
    const silentSince = counts ? silentSinceOf(status) : undefined;
    if (silentSince !== this.#silentSince.get(name)) this.#verdict = undefined;
    if (counts) this.#silentSince.set(name, silentSince);
    else this.#silentSince.delete(name);
  }

  /** Returns false during a blackout. An outage of the hub's own API counts as one. */
  check(): boolean {
    const now = Date.now();
    if (!this.#verdict || Math.abs(now - this.#verdict.at) > VERDICT_MS) {
      const lastAnswers = Array.from(this.#silentSince.values(), (time) => time ?? now);
      this.#verdict = { isBlackout: isBlackout(lastAnswers, now, this.#gapMs), at: now };
    }
    const isCutOff = this.#verdict.isBlackout || now - this.#share.hubSeenAt > this.#gapMs;
    const wasSuspended = now - this.#checkedAt > this.#gapMs;
    if (isCutOff || wasSuspended) this.#since = now;
    this.#checkedAt = now;
    return !isCutOff;
  }

  /**
   * Whether there would be a blackout if the unconfirmed members had stopped answering at `time`. The
   * hub shows nothing wrong with members whose watcher has just died, since nobody was probing them.
   */
  mayBeBlackout(time: number): boolean {
    if (this.unconfirmed.size === 0) return false;
    const now = Date.now();
    const lastAnswers = Array.from(
      this.#silentSince,
      ([name, silentSince]) => silentSince ?? (this.unconfirmed.has(name) ? time : now),
    );
    return isBlackout(lastAnswers, now, this.#gapMs);
  }
}
