// The entry point of the thread that parses long documents, one at a time.
import { parentPort } from 'node:worker_threads';
import { catchProblem, type Problem } from '../../../common/failures.ts';
import type { JsonSize } from '../../../common/json-size.ts';
import type { DocumentText } from '../formats/documents.ts';
import { parseDocument } from './parse-document.ts';

/** The values travel as JSON, which the main thread reads faster than a structured clone. */
export type Answer = { json: string; size: JsonSize } | { problem: Problem };

parentPort?.on('message', (document: DocumentText) => {
  const reply = (answer: Answer): void => parentPort?.postMessage(answer, []);
  const problem = catchProblem(() => {
    const { values, size } = parseDocument(document);
    reply({ json: JSON.stringify(values), size });
  });
  if (problem) reply({ problem });
});
