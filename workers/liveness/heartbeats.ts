import { setMaxListeners } from 'node:events';
import type { Context } from '@temporalio/activity';
import type { Client } from '@temporalio/client';
import type { ActivityInterceptorsFactory } from '@temporalio/worker';
import { required } from '../../src/common/failures.ts';
import { HEARTBEAT_TIMEOUT_MS } from '../../temporal/contract.ts';
import { RunFollower } from './run-follower.ts';

/** Most activities end sooner, and then cost neither a heartbeat nor a read of their run's history. */
const FOLLOW_AFTER_MS = 1000;

/**
 * Sends the heartbeats of a worker's activities. Temporal Cloud counts each as an Action, so they are
 * rare, and what usually depends on them has a quicker way. A `RunFollower` asks for one more when there
 * is a cancellation to fetch, and `WorkerPresence` notices a worker that has died.
 */
export class Heartbeats {
  /** Each sends a heartbeat for one running activity. */
  readonly #senders = new Set<() => void>();
  /** By run id. */
  readonly #followers = new Map<string, RunFollower>();
  readonly #closed = new AbortController();
  readonly #temporal: Client;
  readonly #followAfterMs: number;

  /** `temporal` must come from `connectForLongPolls`. */
  constructor(temporal: Client, { followAfterMs = FOLLOW_AFTER_MS } = {}) {
    this.#temporal = temporal;
    this.#followAfterMs = followAfterMs;
    setMaxListeners(0, this.#closed.signal);
  }

  /** For a worker that runs ordinary activities. */
  readonly interceptor: ActivityInterceptorsFactory = (context) => ({
    inbound: { execute: (input, next) => this.#during(context, () => next(input)) },
  });

  /** Lets every activity learn now whether Temporal still counts on it. */
  sendAll(): void {
    for (const send of this.#senders) send();
  }

  close(): void {
    this.#closed.abort();
  }

  async #during<T>(context: Context, work: () => Promise<T>): Promise<T> {
    const send = (): void => {
      if (!context.cancellationSignal.aborted) context.heartbeat();
    };
    let unfollow: (() => void) | undefined;
    const following = setTimeout(() => {
      unfollow = this.#follow(context, send);
    }, this.#followAfterMs);
    // An activity that is slow to stop after its cancellation must not time out either.
    const regular = setInterval(() => context.heartbeat(), HEARTBEAT_TIMEOUT_MS / 2);
    this.#senders.add(send);
    try {
      return await work();
    } finally {
      this.#senders.delete(send);
      clearInterval(regular);
      clearTimeout(following);
      unfollow?.();
    }
  }

  #follow({ info }: Context, send: () => void): () => void {
    const run = required(info.workflowExecution, `the run of activity ${info.activityType}`);
    const known = this.#followers.get(run.runId);
    if (known) return known.add(info.activityId, send);
    const follower = new RunFollower(this.#temporal, run);
    const unfollow = follower.add(info.activityId, send);
    this.#followers.set(run.runId, follower);
    void follower.follow(this.#closed.signal, () => this.#followers.delete(run.runId));
    return unfollow;
  }
}
