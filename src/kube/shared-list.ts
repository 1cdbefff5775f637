/**
 * Lets concurrent callers share one list request. Hundreds of workflows may ask for the same list
 * in a second, and it costs the API server more than their writes do.
 */
export class SharedList<T> {
  readonly #list: () => Promise<T[]>;
  #latest?: { startedAt: number; items: Promise<T[]> };
  #next?: Promise<T[]>;

  constructor(list: () => Promise<T[]>) {
    this.#list = list;
  }

  /** As current as a request of the caller's own: it is sent after this call. */
  fresh(): Promise<T[]> {
    const send = (): Promise<T[]> => {
      this.#next = undefined;
      this.#latest = { startedAt: performance.now(), items: this.#list() };
      return this.#latest.items;
    };
    this.#next ??= Promise.resolve(this.#latest?.items).then(send, send);
    return this.#next;
  }

  /** From a request sent within the last `ms`, if there is one. */
  recent(ms: number): Promise<T[]> {
    return this.#latest && performance.now() - this.#latest.startedAt <= ms
      ? this.#latest.items
      : this.fresh();
  }
}
