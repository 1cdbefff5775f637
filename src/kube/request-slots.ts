// Each request in flight needs a connection of its own, and opening one costs as much CPU as twenty requests.
import { setImmediate as nextTurn } from 'node:timers/promises';
import pLimit from 'p-limit';

export const KEEP_ALIVE_MS = 60_000;
const MAX_SLOTS = 100;
/** A server that keeps this many requests waiting has earned another connection. */
const WAITS_PER_SLOT = 50;
/** If no request ends for this long, those in flight are stuck, and must not hold up the rest. */
const STUCK_MS = 2000;

/** How many further connections a process may open on demand: a burst at once, and then at a steady rate. */
export class ConnectionBudget {
  readonly #burst: number;
  readonly #everyMs: number;
  #fullAt = 0;

  constructor({ burst = 300, everyMs = 100 } = {}) {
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
  #stuck?: NodeJS.Timeout;

  constructor(budget = processBudget) {
    this.#budget = budget;
  }

  run<T>(request: () => Promise<T>): Promise<T> {
    const haveConnectionsClosed =
      this.#unfinished === 0 && performance.now() - this.#lastEndedAt > KEEP_ALIVE_MS;
    if (haveConnectionsClosed) this.#limit.concurrency = 1;
    this.#unfinished++;
    if (this.#canUseMore && (++this.#waits % WAITS_PER_SLOT === 0 || this.#budget.take())) {
      this.#limit.concurrency++;
    }
    this.#watchForStuck();
    return this.#limit(async () => {
      try {
        return await request();
      } finally {
        // undici frees a connection one turn after its answer. A request before then would open another.
        await nextTurn();
        this.#unfinished--;
        this.#lastEndedAt = performance.now();
        this.#stuck?.refresh();
      }
    });
  }

  get #canUseMore(): boolean {
    return this.#unfinished > this.#limit.concurrency && this.#limit.concurrency < MAX_SLOTS;
  }

  #watchForStuck(): void {
    if (this.#stuck || !this.#canUseMore) return;
    this.#stuck = setTimeout(() => {
      this.#stuck = undefined;
      if (this.#canUseMore) this.#limit.concurrency++;
      this.#watchForStuck();
    }, STUCK_MS).unref();
  }
}
