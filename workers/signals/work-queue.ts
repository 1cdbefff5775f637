import { messageOf } from '../../src/common/failures.ts';
import { FairQueue } from '../../src/common/fair-queue.ts';
import { TurnQuota } from '../../src/common/turns.ts';
import type { ProcessContext } from '../process-context.ts';

/** `addedAt` is when the key began to wait, on the clock of `performance.now()`. */
export type Job = (addedAt: number) => Promise<void> | void;

/** Where a job waits. */
export interface Lane {
  /** Jobs with different keys take turns. See `fairnessKeyOf`. */
  fairnessKey?: string;
  /** The job only checks that nothing was missed, so it waits for every job that follows a change. */
  isResync?: boolean;
}

export interface WorkQueueOptions {
  /** How many jobs run at once. */
  concurrency?: number;
  /** The pause before a job that failed runs again. */
  retryMs?: number;
}

interface Entry extends Required<Lane> {
  job: Job;
  addedAt: number;
}

/** Most jobs read only caches, so a long queue would otherwise run to its end in one turn of the event loop. */
const JOBS_PER_TURN = 20;

/**
 * The one queue of the watcher and its monitors. It works like a controller's work queue in Go: a key
 * that is added many times runs once, a key never runs twice at the same time, and a failed job is retried.
 *
 * All change detectors share its few slots, so a job must be short: no waiting for a cloud, and
 * no call to a member without a deadline of a few seconds.
 */
export class WorkQueue {
  readonly #waiting = new Map<string, Entry>();
  /** These two hold the keys that wait and are not running. */
  readonly #changes = new FairQueue<string>();
  readonly #resyncs = new FairQueue<string>();
  readonly #running = new Map<string, Entry>();
  readonly #delayed = new Map<string, { dueAt: number; lane?: Lane; timer: NodeJS.Timeout }>();
  readonly #quota = new TurnQuota(JOBS_PER_TURN);
  readonly #context: Pick<ProcessContext, 'log' | 'signal'>;
  readonly #concurrency: number;
  readonly #retryMs: number;
  #isStarted = false;
  #isDispatching = false;

  constructor(
    context: Pick<ProcessContext, 'log' | 'signal'>,
    { concurrency = 8, retryMs = 1000 }: WorkQueueOptions = {},
  ) {
    this.#context = context;
    this.#concurrency = concurrency;
    this.#retryMs = retryMs;
  }

  /** Until this is called, jobs are only collected. */
  start(): void {
    this.#isStarted = true;
    void this.#dispatch();
  }

  /** A key that is added both for a change and for a resync waits as a change. */
  add(key: string, job: Job, { fairnessKey = '', isResync = false }: Lane = {}): void {
    const waiting = this.#waiting.get(key);
    if (waiting && (isResync || !waiting.isResync)) {
      waiting.job = job;
      return;
    }
    if (waiting) this.#resyncs.delete(waiting.fairnessKey, key);
    this.#waiting.set(key, { job, addedAt: performance.now(), fairnessKey, isResync });
    this.#schedule(key);
  }

  /** Adds the key later. Of several delays for one key, the one that ends first counts. */
  addAfter(key: string, delayMs: number, job: Job, lane?: Lane): void {
    const dueAt = performance.now() + delayMs;
    const delayed = this.#delayed.get(key);
    if (delayed && delayed.dueAt <= dueAt) {
      if (!lane?.isResync) delayed.lane = lane;
      return;
    }
    clearTimeout(delayed?.timer);
    const next = {
      dueAt,
      lane: delayed && lane?.isResync ? delayed.lane : lane,
      timer: setTimeout(() => {
        this.#delayed.delete(key);
        this.add(key, job, next.lane);
      }, delayMs).unref(),
    };
    this.#delayed.set(key, next);
  }

  #schedule(key: string): void {
    const entry = this.#waiting.get(key);
    if (entry && !this.#running.has(key)) {
      (entry.isResync ? this.#resyncs : this.#changes).add(entry.fairnessKey, key);
    }
    void this.#dispatch();
  }

  async #dispatch(): Promise<void> {
    if (!this.#isStarted || this.#isDispatching) return;
    this.#isDispatching = true;
    // A job must not run inside the call that added it, whose work may be half done.
    await Promise.resolve();
    while (this.#waiting.size > 0 && this.#running.size < this.#concurrency) {
      while (!this.#quota.take()) await this.#quota.renewed();
      const key = this.#changes.take() ?? this.#takeResync();
      if (key === undefined) break;
      void this.#run(key);
    }
    this.#isDispatching = false;
  }

  /** A resync may wait for Temporal, so half of the slots are kept free for changes. */
  #takeResync(): string | undefined {
    const running = [...this.#running.values()].filter(({ isResync }) => isResync);
    return running.length < this.#concurrency / 2 ? this.#resyncs.take() : undefined;
  }

  async #run(key: string): Promise<void> {
    const { log, signal } = this.#context;
    const entry = this.#waiting.get(key);
    this.#waiting.delete(key);
    if (!entry || signal.aborted) return;
    this.#running.set(key, entry);
    try {
      await entry.job(entry.addedAt);
    } catch (error) {
      log.warn({ job: key, error: messageOf(error) }, 'a job failed; will try again');
      this.addAfter(key, this.#retryMs, entry.job, entry);
    } finally {
      this.#running.delete(key);
      this.#schedule(key);
    }
  }
}
