import { once } from 'node:events';
import { extname } from 'node:path';
import { Worker } from 'node:worker_threads';
import { Stalled } from '../../../common/failures.ts';
import { MAKE_SMALLER, overLimit } from '../../../common/json-size.ts';
import { asRecord } from '../../../common/json.ts';
import { seemsToExceed, type DocumentText } from '../formats/documents.ts';
import type { Answer } from './document-thread.ts';
import { parseDocument, type ParsedDocument } from './parse-document.ts';

const THREAD = new URL(`document-thread${extname(import.meta.filename)}`, import.meta.url);
const MAX_HEAP_MB = 512;
/** Few objects but the largest CRDs are longer, or have more values. */
const MAX_LENGTH_IN_PLACE = 384 * 1024;
const MAX_VALUES_IN_PLACE = 20_000;

/** Parses short documents in place, and long ones in a thread, which starts when the first one comes. */
export class DocumentParser implements AsyncDisposable {
  #thread?: Worker;

  async parse(document: DocumentText, signal: AbortSignal): Promise<ParsedDocument> {
    const { text } = document;
    if (text.length <= MAX_LENGTH_IN_PLACE && !seemsToExceed(text, MAX_VALUES_IN_PLACE)) {
      return parseDocument(document);
    }
    this.#thread ??= new Worker(THREAD, {
      resourceLimits: { maxOldGenerationSizeMb: MAX_HEAP_MB },
    });
    this.#thread.postMessage(document, []);
    const [answer] = (await once(this.#thread, 'message', { signal }).catch((error: unknown) => {
      signal.throwIfAborted();
      if (asRecord(error).code !== 'ERR_WORKER_OUT_OF_MEMORY') throw error;
      throw overLimit(
        `reading ${document.source} passes`,
        MAX_HEAP_MB,
        'MiB of memory',
        MAKE_SMALLER,
      );
    })) as [Answer];
    if ('problem' in answer) throw new Stalled(answer.problem.reason, answer.problem.message);
    return { values: JSON.parse(answer.json) as unknown[], size: answer.size };
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#thread?.terminate();
  }
}
