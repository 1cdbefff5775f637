import type { ActivityInterceptorsFactory } from '@temporalio/worker';
import { subjectOfWorkflowId } from '../temporal/contract.ts';
import { fairnessKeyOf } from '../temporal/priorities.ts';

/** How many local activities a namespace may run at once while it is not alone. */
const SHARE = 4;
/** For how long after another namespace's last activity a namespace is not alone. */
const COMPANY_MS = 5000;
/** An activity that takes longer is waiting for a server and not for the CPU, so it no longer counts. */
const TURN_MS = 250;
/** Runs that are nearer to their end go first, so that the slots for workflow tasks come free one by one and not all together. */
const HEAD_START_MS_PER_STEP = 500;
const MAX_HEAD_START_STEPS = 4;

interface Share {
  running: number;
  /** The lowest `rank` goes first. */
  waiting: { rank: number; start: () => void }[];
}

/**
 * Priorities get a quiet namespace's run to the worker, but there it would share the CPU and the hub
 * with all the runs of a flood. So a namespace gets all of the worker only while no other has work.
 */
export class LocalTurns {
  /** By fairness key. */
  readonly #shares = new Map<string, Share>();
  #lastKey?: string;
  /** When an activity last began for a key other than `#lastKey`. */
  #otherKeySeenAt = -Infinity;
  #lastKeySeenAt = -Infinity;

  /** For the worker that runs workflows. */
  readonly interceptor: ActivityInterceptorsFactory = ({ info }) => {
    const subject = subjectOfWorkflowId(info.workflowExecution?.workflowId ?? '');
    if (!subject) return {};
    // The SDK numbers the activities of a run.
    const step = Number(info.activityId) || 0;
    return {
      inbound: {
        execute: (input, next) => this.run(fairnessKeyOf(subject), step, () => next(input)),
      },
    };
  };

  async run<T>(key: string, step: number, activity: () => Promise<T>): Promise<T> {
    const now = performance.now();
    if (key !== this.#lastKey) this.#otherKeySeenAt = this.#lastKeySeenAt;
    this.#lastKey = key;
    this.#lastKeySeenAt = now;

    const share = this.#shares.get(key) ?? { running: 0, waiting: [] };
    this.#shares.set(key, share);
    const rank = now - Math.min(step, MAX_HEAD_START_STEPS) * HEAD_START_MS_PER_STEP;
    await new Promise<void>((start) => {
      share.waiting.push({ rank, start });
      share.waiting.sort((a, b) => a.rank - b.rank);
      this.#admit(key, share);
    });

    const turn = Promise.withResolvers<void>();
    const timer = setTimeout(turn.resolve, TURN_MS);
    void turn.promise.then(() => {
      clearTimeout(timer);
      share.running--;
      this.#admit(key, share);
    });
    return activity().finally(turn.resolve);
  }

  #admit(key: string, share: Share): void {
    const otherSeenAt = key === this.#lastKey ? this.#otherKeySeenAt : this.#lastKeySeenAt;
    const limit = performance.now() - otherSeenAt < COMPANY_MS ? SHARE : Infinity;
    for (const { start } of share.waiting.splice(0, Math.max(limit - share.running, 0))) {
      share.running++;
      start();
    }
    if (share.running === 0) this.#shares.delete(key);
  }
}
