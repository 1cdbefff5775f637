import { CancellationScope, condition, workflowInfo } from '@temporalio/workflow';
import { timestamp } from '../../src/api/status.ts';
import { formatList } from '../../src/common/text.ts';
import { clustersWith } from '../../src/delivery/status/summary.ts';
import { copyAt } from '../../src/delivery/sync/copies.ts';
import type { SyncResult, SyncResults } from '../../src/delivery/sync/sync-result.ts';
import type { DeliveryKind } from '../../temporal/contract.ts';
import { stalledBy, startOver } from '../runtime/failures.ts';
import type { Pass } from '../runtime/lifecycle.ts';
import { localActivity, memberActivity } from './activities.ts';

export interface MemberSyncOptions {
  /** When the plan runs out, in milliseconds since the epoch. */
  startOverAt?: number;
  onNews?(results: SyncResults): Promise<void>;
}

// Temporal's limits are 2,000 pending activities, 51,200 events and 50 MB.
const MOST_RETRIES = 1500;
const LONGEST_HISTORY = { events: 30_000, bytes: 30_000_000 };

/** Carries one pass's deliveries to the members, and holds the latest word from each. */
export class MemberSync {
  readonly results: SyncResults = {};
  readonly #pass: Pass<DeliveryKind>;
  readonly #errand: MemberSyncOptions;
  /** A cluster is never written to twice at once, or the older write could land last. */
  readonly #retries = new Map<string, Promise<void>>();
  readonly #toLookAt: Set<string>;
  #hasNews = false;
  #fail?: (error: unknown) => void;

  constructor(pass: Pass<DeliveryKind>, errand: MemberSyncOptions = {}) {
    this.#pass = pass;
    this.#errand = errand;
    this.#toLookAt = pass.changedMembers;
  }

  get stragglers(): string[] {
    return clustersWith(this.results, 'Retrying');
  }

  /** A first try, on these clusters or on all. */
  async sync(summary: string, clusters?: readonly string[]): Promise<void> {
    const only = clusters?.filter((name) => !this.#retries.has(name));
    if (only?.length === 0) return;
    for (const name of only ?? []) this.#toLookAt.delete(name);
    Object.assign(
      this.results,
      await localActivity(summary).syncMembers(this.#pass.precondition, only),
    );
    await this.#errand.onNews?.(this.results);
  }

  /** Notes what these clusters are to hold. It takes effect once it has been reported. */
  assign(clusters: readonly string[], revision: number | undefined): void {
    for (const name of clusters) {
      const result = this.results[name];
      const copy = copyAt(revision, result?.copy);
      this.results[name] =
        result && this.#retries.has(name)
          ? { ...result, copy: { ...copy, unhealthySince: timestamp(new Date()) } }
          : {
              ...result,
              outcome: 'Queued',
              reason: 'Updating',
              message: `Is being given revision ${revision}`,
              copy,
            };
    }
  }

  /** Runs `work`, in which `awaitNews` may be called. No retry outlives it. */
  async attend<T>(work: () => Promise<T>): Promise<T> {
    const scope = new CancellationScope();
    const failure = new Promise<never>((_resolve, reject) => (this.#fail = reject));
    const working = scope.run(work);
    try {
      return await Promise.race([working, failure]);
    } finally {
      scope.cancel();
      await Promise.allSettled([working, ...this.#retries.values()]);
    }
  }

  /**
   * Gives each member that failed its first try an activity of its own. Then waits until one of
   * those ends, the monitor sees a change, or `alarm` rings, and looks at what has changed.
   */
  async awaitNews(
    report: () => Promise<void>,
    alarm?: { at: number; summary: string; lookAt(): string[] },
  ): Promise<void> {
    this.#hasNews = false;
    const reported = report();
    for (const name of this.stragglers) {
      if (this.#retries.has(name) || this.#retries.size >= MOST_RETRIES) continue;
      this.#retries.set(name, this.#retry(name).catch(this.#fail));
    }
    await reported;

    const { startOverAt = Infinity } = this.#errand;
    const changed = (): string[] => [...this.#toLookAt].filter((name) => !this.#retries.has(name));
    const hasNews = (): boolean => this.#hasNews || changed().length > 0;
    const wakeAt = Math.min(alarm?.at ?? Infinity, startOverAt);
    if (wakeAt === Infinity) await condition(hasNews);
    else if (!hasNews()) {
      await condition(hasNews, Math.max(wakeAt - Date.now(), 1), {
        summary: alarm?.summary ?? 'Wait for news from the members',
      });
    }

    if (Date.now() >= startOverAt || this.#needsNewRun()) throw startOver();
    const due = [...new Set([...changed(), ...(alarm?.lookAt() ?? [])])];
    await this.sync(`Look at ${formatList(due, 3)}`, due);
  }

  /** A new run would drop the retries and make them all again, so they get time to end. */
  #needsNewRun(): boolean {
    const { continueAsNewSuggested, historyLength, historySize } = workflowInfo();
    return (
      continueAsNewSuggested &&
      (this.#retries.size === 0 ||
        historyLength > LONGEST_HISTORY.events ||
        historySize > LONGEST_HISTORY.bytes)
    );
  }

  async #retry(name: string): Promise<void> {
    const result = await memberActivity(`Retry on ${name}`)
      .syncMember(this.#pass.precondition, name, this.results[name]?.reason)
      .catch((error: unknown): SyncResult => {
        const { reason, message } = stalledBy(error);
        return { ...this.results[name], outcome: 'Refused', reason, message };
      })
      .finally(() => this.#retries.delete(name));
    const isOutdated =
      result.copy !== undefined && result.copy.revision !== this.results[name]?.copy?.revision;
    if (isOutdated) this.#toLookAt.add(name);
    else this.results[name] = result;
    this.#hasNews = true;
    await this.#errand.onNews?.(this.results);
  }
}
