// Evaluates teams' CEL expressions in a thread of their own, where a costly one cannot hold the event
// loop. Even parsing can take seconds. The thread starts, and loads the library, at the first question.
import { once } from 'node:events';
import { extname } from 'node:path';
import { Worker } from 'node:worker_threads';
import { LRUCache } from 'lru-cache';
import pLimit, { type LimitFunction } from 'p-limit';
import { isRecord } from '../../../common/json.ts';
import { untilAborted } from '../../../common/until-aborted.ts';
import type { Answer, Question } from './thread.ts';

const THREAD = new URL(`thread${extname(import.meta.filename)}`, import.meta.url);
const MAX_HEAP_MB = 128;
/** Questions that were too costly are refused for this long, so that a fleet's worth of them costs as much as one. */
const REFUSE_COSTLY_MS = 60_000;

export class CelEvaluator {
  readonly #inThread = pLimit(1);
  /** Each namespace has one question in line at most, so that they take turns. */
  readonly #turns = new LRUCache<string, LimitFunction>({ max: 1000, memoMethod: () => pLimit(1) });
  readonly #tooCostly = new LRUCache<string, Answer>({ max: 200, ttl: REFUSE_COSTLY_MS });
  #thread?: Worker;

  /** `namespace` is the hub namespace that the expressions come from. An abort ends the wait for a turn. */
  ask(namespace: string, question: Question, signal?: AbortSignal): Promise<Answer> {
    const key = JSON.stringify([namespace, question.expressions, question.object !== undefined]);
    const asking = this.#turns.memo(namespace)(async () => {
      signal?.throwIfAborted();
      const refusal = this.#tooCostly.get(key);
      if (refusal) return refusal;
      const answer = await this.#inThread(() => this.#askThread(question));
      if (answer.isTooCostly) this.#tooCostly.set(key, answer);
      return answer;
    });
    return signal ? untilAborted(asking, signal) : asking;
  }

  async #askThread(question: Question): Promise<Answer> {
    this.#thread ??= new Worker(THREAD, {
      resourceLimits: { maxOldGenerationSizeMb: MAX_HEAP_MB },
    });
    const thread = this.#thread;
    try {
      thread.ref();
      thread.postMessage(question, []);
      const [answer] = (await once(thread, 'message')) as [Answer];
      return answer;
    } catch (error) {
      this.#thread = undefined;
      await thread.terminate();
      if (!isRecord(error) || error.code !== 'ERR_WORKER_OUT_OF_MEMORY') throw error;
      return { error: 'it needs too much memory', isTooCostly: true };
    } finally {
      // An idle thread must not keep the process alive.
      thread.unref();
    }
  }
}
