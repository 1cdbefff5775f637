// Each request in flight needs a connection of its own, and opening one costs as much CPU as twenty requests.
import { setImmediate as nextTurn } from 'node:timers/promises';
import pLimit from 'p-limit';

export const KEEP_ALIVE_MS = 60_000;
const MAX_SLOTS = 100;
/** A server that keeps this many requests waiting has earned another connection. */
const WAITS_PER_SLOT = 50;
/** The wait counts toward a request's deadline, so a longer one would make a slow server look unreachable. */
const LONGEST_WAIT_MS = 4000;

/** How many further connections a process may open on demand: a burst at once, and then at a steady rate. */
export class ConnectionBudget {
  readonly #burst: number;
  readonly #everyMs: number;
  #fullAt = 0;

  constructor({ burst = 200, everyMs = 500 } = {}) {
    this.#burst = burst;
    this.#everyMs = everyMs;
  }

  take(): boolean {
    const now = performance.now();
    const fullAt = Math.max(this.#fullAt, now) + this.#everyMs;
    if (fullAt - now > this.#burst * this.#everyMs) return false;
    this.#fullAt = fullAt;
    return true;
  }
}

const processBudget = new ConnectionBudget();

/**
 * Bounds the requests in flight to one server. A small fleet gets a slot whenever it needs one. When many
 * deliveries reach a thousand members at once, the budget runs out, and each member's requests take turns.
 */
export class RequestSlots {
  readonly #limit = pLimit(1);
  readonly #budget: ConnectionBudget;
  #unfinished = 0;
  #waits = 0;
  #lastEndedAt = performance.now();

  constructor(budget = processBudget) {
    this.#budget = budget;
  }

  run<T>(request: () => Promise<T>): Promise<T> {
    const haveConnectionsClosed =
      this.#unfinished === 0 && performance.now() - this.#lastEndedAt > KEEP_ALIVE_MS;
    if (haveConnectionsClosed) this.#limit.concurrency = 1;
    this.#unfinished++;
    if (this.#canUseMore && (++this.#waits % WAITS_PER_SLOT === 0 || this.#budget.take())) {
      this.#addSlot();
    }
    const overdue = this.#canUseMore ? setTimeout(this.#addSlot, LONGEST_WAIT_MS) : undefined;
    return this.#limit(async () => {
      clearTimeout(overdue);
      try {
        return await request();
      } finally {
        // undici frees a connection one turn after its answer. A request before then would open another.
        await nextTurn();
        this.#unfinished--;
        this.#lastEndedAt = performance.now();
      }
    });
  }

  get #canUseMore(): boolean {
    return this.#unfinished > this.#limit.concurrency && this.#limit.concurrency < MAX_SLOTS;
  }

  readonly #addSlot = (): void => {
    if (this.#canUseMore) this.#limit.concurrency++;
  };
}
