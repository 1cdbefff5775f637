import type { Report } from '../../src/api/status.ts';
import { RETRYING } from '../../temporal/contract.ts';
import { causeOf, retriesExhausted } from './failures.ts';

const SHORTEST_PAUSE_MS = 5000;
const LONGEST_PAUSE_MS = 60_000;
/** About as long as a step on a member is retried. */
const GIVE_UP_AFTER_MS = 10 * 60_000;

/**
 * Temporal shows a local activity's attempts nowhere. So when one keeps failing, the whole pass is
 * retried instead, with the cause in status, and the object stalls if the cause does not go away.
 */
export class VisibleRetries {
  /**
   * The time between the failed passes so far. The passes themselves do not count: one that works for
   * half an hour and then meets a brief error has not been failing all that time.
   */
  #waitedMs = 0;
  #failedAt?: number;

  beforePass(): void {
    if (this.#failedAt !== undefined) this.#waitedMs += Date.now() - this.#failedAt;
    this.#failedAt = undefined;
  }

  /** The report for a pass that failed with `error`. Its `wakeAt` is the time of the next try. */
  afterFailure(error: unknown, isDeleting: boolean): Report {
    if (this.#waitedMs >= GIVE_UP_AFTER_MS) {
      this.reset();
      return retriesExhausted(error);
    }
    this.#failedAt = Date.now();
    const pauseMs = Math.min(Math.max(this.#waitedMs, SHORTEST_PAUSE_MS), LONGEST_PAUSE_MS);
    return {
      state: isDeleting ? 'Deleting' : 'Progressing',
      reason: RETRYING,
      message: `A step keeps failing, and Slipway will try it again: ${causeOf(error)}`,
      wakeAt: this.#failedAt + pauseMs,
    };
  }

  reset(): void {
    this.#waitedMs = 0;
    this.#failedAt = undefined;
  }
}
