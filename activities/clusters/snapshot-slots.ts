import { FairLimit } from '../../src/common/fair-limit.ts';
import { untilAborted } from '../../src/common/until-aborted.ts';

/** Each stream takes a share of the processor, and a few dozen MiB. */
const STREAMS_AT_ONCE = 4;
/** A snapshot that waits holds one of the worker's activity slots, which repairs need too. */
const MAX_WAITING = 100;

/** Bounds how many snapshots of etcd one worker streams at once. Namespaces take turns. */
export class SnapshotSlots {
  readonly #limit = new FairLimit(STREAMS_AT_ONCE);
  #admitted = 0;

  async run<T>(namespace: string, signal: AbortSignal, stream: () => Promise<T>): Promise<T> {
    if (this.#admitted >= STREAMS_AT_ONCE + MAX_WAITING) {
      throw new Error('too many snapshots are waiting for this worker; run more workers');
    }
    const [turn, done] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
    this.#admitted++;
    void this.#limit.run(namespace, () => {
      turn.resolve();
      return done.promise;
    });
    try {
      await untilAborted(turn.promise, signal);
      return await stream();
    } finally {
      this.#admitted--;
      done.resolve();
    }
  }
}
