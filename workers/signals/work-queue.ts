import pLimit, { type LimitFunction } from 'p-limit';
import { messageOf } from '../../src/common/failures.ts';
import { TurnQuota } from '../../src/common/turns.ts';
import type { ProcessContext } from '../process-context.ts';

/** `addedAt` is when the key began to wait, on the clock of `performance.now()`. */
export type Job = (addedAt: number) => Promise<void> | void;

export interface WorkQueueOptions {
  /** How many jobs run at once. */
  concurrency?: number;
  /** The pause before a job that failed runs again. */
  retryMs?: number;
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
  readonly #waiting = new Map<string, { job: Job; addedAt: number }>();
  readonly #running = new Set<string>();
  readonly #delayed = new Map<string, { dueAt: number; timer: NodeJS.Timeout }>();
  readonly #quota = new TurnQuota(JOBS_PER_TURN);
  readonly #context: Pick<ProcessContext, 'log' | 'signal'>;
  readonly #limit: LimitFunction;
  readonly #retryMs: number;
  #isStarted = false;

  constructor(
    context: Pick<ProcessContext, 'log' | 'signal'>,
    { concurrency = 8, retryMs = 1000 }: WorkQueueOptions = {},
  ) {
    this.#context = context;
    this.#limit = pLimit(concurrency);
    this.#retryMs = retryMs;
  }

  /** Until this is called, jobs are only collected. */
  start(): void {
    this.#isStarted = true;
    for (const key of this.#waiting.keys()) this.#schedule(key);
  }

  add(key: string, job: Job): void {
    const waiting = this.#waiting.get(key);
    this.#waiting.set(key, { job, addedAt: waiting?.addedAt ?? performance.now() });
    if (this.#isStarted && !waiting && !this.#running.has(key)) this.#schedule(key);
  }

  /** Adds the key later. Of several delays for one key, the one that ends first counts. */
  addAfter(key: string, delayMs: number, job: Job): void {
    const dueAt = performance.now() + delayMs;
    const delayed = this.#delayed.get(key);
    if (delayed && delayed.dueAt <= dueAt) return;
    clearTimeout(delayed?.timer);
    const timer = setTimeout(() => {
      this.#delayed.delete(key);
      this.add(key, job);
    }, delayMs).unref();
    this.#delayed.set(key, { dueAt, timer });
  }

  #schedule(key: string): void {
    void this.#limit(() => this.#run(key));
  }

  async #run(key: string): Promise<void> {
    while (!this.#quota.take()) await this.#quota.renewed();
    const { log, signal } = this.#context;
    const entry = this.#waiting.get(key);
    this.#waiting.delete(key);
    if (!entry || signal.aborted) return;
    this.#running.add(key);
    try {
      await entry.job(entry.addedAt);
    } catch (error) {
      log.warn({ job: key, error: messageOf(error) }, 'a job failed; will try again');
      this.addAfter(key, this.#retryMs, entry.job);
    } finally {
      this.#running.delete(key);
      if (this.#waiting.has(key)) this.#schedule(key);
    }
  }
}
