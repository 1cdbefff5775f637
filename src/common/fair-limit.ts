import { FairQueue } from './fair-queue.ts';

/** Runs only so many tasks at once. The groups that have tasks waiting take turns. */
export class FairLimit {
  readonly #waiting = new FairQueue<() => void>();
  #free: number;

  constructor(concurrency: number) {
    this.#free = concurrency;
  }

  async run<T>(group: string, task: () => Promise<T>): Promise<T> {
    if (this.#free > 0) this.#free--;
    else await new Promise<void>((start) => this.#waiting.add(group, start));
    try {
      return await task();
    } finally {
      const startNext = this.#waiting.take();
      if (startNext) startNext();
      else this.#free++;
    }
  }
}
