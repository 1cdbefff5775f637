// The entry point of the thread that evaluates CEL. It answers one question at a time.
import { Script } from 'node:vm';
import { parentPort } from 'node:worker_threads';
import { LRUCache } from 'lru-cache';
import { messageOf } from '../../../common/failures.ts';
import { isRecord, type JsonObject } from '../../../common/json.ts';
import { compile, variablesOf, type Predicate } from './compile.ts';

/** Asks for the first expression that is true of `object`. Without an object, only whether they are valid. */
export interface Question {
  expressions: readonly string[];
  object?: JsonObject;
}

export interface Answer {
  /** The first expression that is true or has an error. Absent if there is none. */
  index?: number;
  error?: string;
  /** The error is that the question took too much time or memory. */
  isTooCostly?: boolean;
}

/** An ordinary check takes about a millisecond, so this leaves room for a very busy machine. */
const TIME_LIMIT_SECONDS = 1;

const predicates = new LRUCache<string, Predicate>({
  max: 1000,
  maxSize: 200_000,
  sizeCalculation: (_predicate, expression) => expression.length + 1,
  memoMethod: (expression) => compile(expression),
});

// Only a script can be stopped in the middle of its work. It isolates nothing, and need not.
const script = new Script('work()');

function answer({ expressions, object }: Question): Answer {
  let index = 0;
  function work(): Answer {
    const variables = object && variablesOf(object);
    for (const expression of expressions) {
      const predicate = predicates.memo(expression);
      if (variables && predicate(variables)) return { index };
      index++;
    }
    return {};
  }
  try {
    return script.runInNewContext({ work }, { timeout: TIME_LIMIT_SECONDS * 1000 }) as Answer;
  } catch (error) {
    return isRecord(error) && error.code === 'ERR_SCRIPT_EXECUTION_TIMEOUT'
      ? { index, error: `it takes more than ${TIME_LIMIT_SECONDS} s`, isTooCostly: true }
      : { index, error: messageOf(error) };
  }
}

parentPort?.on('message', (question: Question) => parentPort?.postMessage(answer(question), []));
