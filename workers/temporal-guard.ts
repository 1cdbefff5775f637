import { setTimeout as sleep } from 'node:timers/promises';
import { fetchHubId } from '../src/install/hub-id.ts';
import {
  connectForLongPolls,
  disconnect,
  explainFailure,
  type TemporalClient,
} from '../temporal/connection.ts';
import {
  announceHub,
  describeOtherHub,
  fetchOtherHub,
  OtherHub,
} from '../temporal/hub-presence.ts';
import type { ProcessContext } from './process-context.ts';
import { whenAvailable } from './when-available.ts';

const RETRY_MS = 1000;
const LOG_INTERVAL_MS = 60_000;

type GuardContext = Pick<ProcessContext, 'hub' | 'temporal' | 'log' | 'signal'>;

/** Lets a process work only in a Temporal namespace that exists and that no other hub uses, and knows whether Temporal answers. */
export class TemporalGuard {
  readonly #context: GuardContext;
  readonly #otherHub = new OtherHub();
  #client?: TemporalClient;
  #isUsable = false;
  #logged?: { problem: string; at: number };

  constructor(context: GuardContext) {
    this.#context = context;
  }

  /** Whether Temporal answered the last call, and the namespace is this hub's. */
  get isUsable(): boolean {
    return this.#isUsable;
  }

  /**
   * Runs `work` until the signal aborts. It begins once Temporal can be used, and its own signal also
   * aborts if another hub gets the namespace. An outage does not stop it. `work` must not fail.
   */
  async run(work: (signal: AbortSignal) => Promise<void>): Promise<void> {
    const { hub, signal } = this.#context;
    const hubId = await whenAvailable(
      'the hub',
      () => fetchHubId(hub.until(signal)),
      this.#context,
    ).catch(() => undefined);
    if (hubId === undefined) return;

    let running: { done: Promise<void>; refused: AbortController } | undefined;
    while (!signal.aborted) {
      try {
        // Made here, because a damaged certificate fails at once.
        const temporal = (this.#client ??= connectForLongPolls(this.#context.temporal));
        const other = this.#otherHub.update(await fetchOtherHub(temporal, hubId));
        if (other) {
          this.#report(describeOtherHub(temporal, other));
          running?.refused.abort();
          await running?.done;
          running = undefined;
        } else {
          this.#report(undefined);
          if (!running) {
            const refused = new AbortController();
            running = { refused, done: work(AbortSignal.any([signal, refused.signal])) };
          }
          await announceHub(temporal, hubId, signal);
        }
      } catch (error) {
        if (!signal.aborted) this.#report(explainFailure(error, this.#context.temporal));
      }
      await sleep(RETRY_MS, undefined, { signal }).catch(() => undefined);
    }
    await Promise.all([running?.done, this.#client && disconnect(this.#client)]);
  }

  #report(problem: string | undefined): void {
    this.#isUsable = problem === undefined;
    if (problem === undefined) return;
    const now = Date.now();
    if (problem === this.#logged?.problem && now - this.#logged.at < LOG_INTERVAL_MS) return;
    this.#logged = { problem, at: now };
    this.#context.log.warn({ error: problem }, 'waiting for Temporal');
  }
}
