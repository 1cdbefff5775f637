import { CancellationScope, condition, workflowInfo } from '@temporalio/workflow';
import { timestamp } from '../../src/api/status.ts';
import { formatList } from '../../src/common/text.ts';
import { copyAt } from '../../src/delivery/sync/copies.ts';
import {
  clustersWith,
  FEW_CLUSTERS,
  type SyncResult,
  type SyncResults,
} from '../../src/delivery/sync/sync-result.ts';
import type { DeliveryKind } from '../../temporal/contract.ts';
import { isStepFailure, toStalledReport } from '../runtime/failures.ts';
import { START_OVER, type Pass, type StartOver } from '../runtime/lifecycle.ts';
import { localActivity, memberActivity } from './activities.ts';

export interface MemberSyncOptions {
  /** When the pass must start over, even if members are still being retried. In milliseconds since the epoch. */
  startOverAt?: number;
  /** Called whenever the results may have changed. It can end the pass by returning `START_OVER`. */
  afterSync?(results: SyncResults): Promise<StartOver | undefined>;
}

/** A time at which `waitForChange` returns although nothing has changed. */
export interface Timer {
  /** In milliseconds since the epoch. */
  at: number;
  summary: string;
  /** Called when the wait ends, for whatever reason. It returns the clusters that need a fresh check. */
  clustersDue(): string[];
}

// Temporal's limits are 2,000 pending activities, 51,200 events and 50 MB.
const MAX_RETRIES_AT_ONCE = 1500;
const MAX_HISTORY = { events: 30_000, bytes: 30_000_000 };

/**
 * Syncs the members for one pass, and keeps the latest result from each.
 *
 * The first try on all members is one activity, and a local one unless they are many. That is cheap, and
 * nearly always enough. A member that fails it gets an ordinary activity of its own, which Temporal retries.
 *
 * If `tryOnce` or `waitForChange` returns `START_OVER`, the caller must stop and return it too.
 */
export class MemberSync {
  readonly results: SyncResults = {};
  readonly #pass: Pass<DeliveryKind>;
  readonly #options: MemberSyncOptions;
  /** The running retries, by cluster. Nothing else writes to these clusters, or the older write could land last. */
  readonly #retries = new Map<string, Promise<void>>();
  /** Ends `run` with an error that a retry could not turn into a result. */
  readonly #retryFailure = Promise.withResolvers<never>();
  #hasRetryEnded = false;

  constructor(pass: Pass<DeliveryKind>, options: MemberSyncOptions = {}) {
    this.#pass = pass;
    this.#options = options;
  }

  /** The clusters whose last try failed in a way that may be temporary. */
  get pendingRetries(): string[] {
    return clustersWith(this.results, 'Retrying');
  }

  /** Runs `work`, which may call the other methods. Every retry has stopped when this returns. */
  async run<T>(work: () => Promise<T>): Promise<T> {
    const scope = new CancellationScope();
    const working = scope.run(work);
    try {
      return await Promise.race([working, this.#retryFailure.promise]);
    } finally {
      scope.cancel();
      await Promise.allSettled([working, ...this.#retries.values()]);
    }
  }

  /**
   * Makes one quick try on `clusters`, or else on every cluster that has changed or is due something new.
   * Clusters that are being retried are left out.
   */
  async tryOnce(summary: string, clusters?: readonly string[]): Promise<StartOver | undefined> {
    const { precondition, inputs, changedMembers, suspectMembers } = this.#pass;
    const only = clusters?.filter((name) => !this.#retries.has(name));
    if (only === undefined || only.length > 0) {
      for (const name of only ?? []) changedMembers.delete(name);
      const changed = only ? undefined : suspectMembers;
      const areMany = only ? only.length > FEW_CLUSTERS : inputs.hasManyClusters;
      const tryMembers = areMany
        ? memberActivity(summary).tryManyMembers
        : localActivity(summary).tryAllMembers;
      Object.assign(this.results, await tryMembers(precondition, only, changed));
    }
    return this.#options.afterSync?.(this.results);
  }

  /** Assigns a revision to these clusters. Delivery reads it from status, so report it before the next try. */
  assign(clusters: readonly string[], revision: number | undefined): void {
    for (const name of clusters) {
      const result = this.results[name];
      const copy = copyAt(revision, result?.copy);
      if (result && this.#retries.has(name)) {
        // The running retry will deliver it, and the progress deadline starts now.
        this.results[name] = {
          ...result,
          copy: { ...copy, unhealthySince: timestamp(new Date()) },
        };
      } else {
        const message = `The cluster is being updated to revision ${revision}`;
        this.results[name] = { ...result, outcome: 'Queued', reason: 'Updating', message, copy };
      }
    }
  }

  /**
   * Starts the pending retries and calls `report`. Then waits until a retry ends, the copy monitor
   * signals a change or the timer fires, and tries the clusters concerned again.
   */
  async waitForChange(report: () => Promise<void>, timer?: Timer): Promise<StartOver | undefined> {
    this.#hasRetryEnded = false;
    const reported = report();
    this.#startRetries();
    await reported;

    const { startOverAt = Infinity } = this.#options;
    const hasChange = (): boolean => this.#hasRetryEnded || this.#changedClusters().length > 0;
    const wakeAt = Math.min(timer?.at ?? Infinity, startOverAt);
    if (wakeAt === Infinity) await condition(hasChange);
    else if (!hasChange()) {
      await condition(hasChange, Math.max(wakeAt - Date.now(), 1), {
        summary: timer?.summary ?? 'Wait for a change in a member',
      });
    }

    if (Date.now() >= startOverAt || this.#needsNewRun()) return START_OVER;
    const due = [...new Set([...this.#changedClusters(), ...(timer?.clustersDue() ?? [])])];
    return this.tryOnce(`Check ${formatList(due, 3)}`, due);
  }

  #changedClusters(): string[] {
    return [...this.#pass.changedMembers].filter((name) => !this.#retries.has(name));
  }

  /** A new run would drop the retries and start them all again, so they get time to end first. */
  #needsNewRun(): boolean {
    const { continueAsNewSuggested, historyLength, historySize } = workflowInfo();
    const isNearLimit = historyLength > MAX_HISTORY.events || historySize > MAX_HISTORY.bytes;
    return continueAsNewSuggested && (this.#retries.size === 0 || isNearLimit);
  }

  #startRetries(): void {
    for (const name of this.pendingRetries) {
      if (this.#retries.has(name) || this.#retries.size >= MAX_RETRIES_AT_ONCE) continue;
      this.#retries.set(name, this.#retry(name));
    }
  }

  async #retry(name: string): Promise<void> {
    try {
      const result = await this.#syncUntilAnswered(name);
      const isOfEarlierAssignment =
        result.copy !== undefined && result.copy.revision !== this.results[name]?.copy?.revision;
      if (isOfEarlierAssignment) this.#pass.changedMembers.add(name);
      else this.results[name] = result;
      this.#hasRetryEnded = true;
    } catch (error) {
      // Whoever cancelled the retry no longer waits for it.
      if (!CancellationScope.current().consideredCancelled) this.#retryFailure.reject(error);
    } finally {
      this.#retries.delete(name);
    }
  }

  async #syncUntilAnswered(name: string): Promise<SyncResult> {
    try {
      return await memberActivity(`Retry on ${name}`, undefined, this.#retries.size).retryMember(
        this.#pass.precondition,
        name,
        this.results[name]?.reason,
        this.results[name]?.message,
      );
    } catch (error) {
      if (!isStepFailure(error)) throw error;
      const { reason, message } = toStalledReport(error);
      return { ...this.results[name], outcome: 'Refused', reason, message };
    }
  }
}
