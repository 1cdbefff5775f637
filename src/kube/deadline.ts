/**
 * Ends one request when its time is up or its caller gives up. `AbortSignal.timeout` would do the same,
 * but its timer and signals outlive a request that has been answered, thousands at a time.
 */
export class Deadline {
  readonly #controller = new AbortController();
  readonly #caller?: AbortSignal;
  readonly #timer: NodeJS.Timeout;
  readonly #endsAt: number;
  #onAbort?: (reason: unknown) => void;

  constructor(ms: number, caller?: AbortSignal) {
    this.#caller = caller;
    this.#endsAt = performance.now() + ms;
    this.#timer = setTimeout(
      () => this.#abort(new DOMException('The request took too long', 'TimeoutError')),
      ms,
    ).unref();
    if (caller?.aborted) this.#followCaller();
    else caller?.addEventListener('abort', this.#followCaller);
  }

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  get remainingMs(): number {
    return this.#endsAt - performance.now();
  }

  /** Rejects at the deadline, whether or not `work` notices it. Only one piece of work is raced at a time. */
  race<T>(work: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      if (this.signal.aborted) reject(this.signal.reason);
      this.#onAbort = reject;
      work.then(resolve, reject);
    });
  }

  /** Must be called once the request has ended. */
  release(): void {
    clearTimeout(this.#timer);
    this.#caller?.removeEventListener('abort', this.#followCaller);
  }

  readonly #followCaller = (): void => this.#abort(this.#caller?.reason);

  #abort(reason: unknown): void {
    this.#onAbort?.(reason);
    this.#controller.abort(reason);
  }
}
