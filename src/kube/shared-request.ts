/**
 * Lets concurrent callers share one request. For example, hundreds of workflows may ask for the same
 * list in a second, which costs the API server more than their writes do.
 */
export class SharedRequest<T> {
  readonly #send: () => Promise<T>;
  #latest?: { startedAt: number; result: Promise<T> };
  #next?: Promise<T>;

  constructor(send: () => Promise<T>) {
    this.#send = send;
  }

  /** The result of a request that is sent after this call, so it is as current as one of the caller's own. */
  fresh(): Promise<T> {
    const start = (): Promise<T> => {
      this.#next = undefined;
      this.#latest = { startedAt: performance.now(), result: this.#send() };
      return this.#latest.result;
    };
    this.#next ??= Promise.resolve(this.#latest?.result).then(start, start);
    return this.#next;
  }

  /** The result of a request that was sent within the last `ms`, or else of a new one. */
  recent(ms: number): Promise<T> {
    return this.#latest && performance.now() - this.#latest.startedAt <= ms
      ? this.#latest.result
      : this.fresh();
  }
}
