// Reads Kubernetes objects from YAML of any length, without holding the event loop.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Stalled } from '../../../common/failures.ts';
import { checkSize, MAKE_SMALLER, measure, plus } from '../../../common/json-size.ts';
import { isRecord, type JsonObject } from '../../../common/json.ts';
import { parseAsKubectl } from '../../../kube/yaml.ts';
import { RENDERED_LIMIT } from './limits.ts';

/** One YAML document, and where a person can find it. */
export interface DocumentText {
  text: string;
  source: string;
  /** The number of the text's first line in `source`. */
  line: number;
}

const MILLISECONDS_PER_TURN = 10;

/** YAML forbids `---` at the start of a line anywhere but between documents, even within a quoted text. */
export function* splitDocuments(text: string, source: string): Generator<DocumentText> {
  let [start, line] = [0, 1];
  for (const { index } of text.matchAll(/(?<=\n)---(?=[ \t\r\n]|$)/g)) {
    const document = text.slice(start, index);
    // A directive, such as `%YAML 1.1`, belongs to the document that follows it.
    if (start === 0 && /^%[A-Z]/m.test(document)) {
      start = index;
      line += countLineBreaks(document);
      continue;
    }
    yield { text: document, source, line };
    start = index;
    line += countLineBreaks(document);
  }
  yield { text: text.slice(start), source, line };
}

function countLineBreaks(text: string): number {
  let count = 0;
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) count++;
  return count;
}

/** The objects of the documents in their order, with Lists flattened. Throws Stalled past RENDERED_LIMIT. */
export async function readObjects(
  documents: Iterable<DocumentText>,
  signal: AbortSignal,
): Promise<JsonObject[]> {
  const objects: JsonObject[] = [];
  let size = { values: 0, characters: 0 };
  let turnStart = performance.now();
  for (const document of documents) {
    const { text, source, line } = document;
    const values = parseAsKubectl(text, source, RENDERED_LIMIT, line);
    size = plus(size, measure(values, RENDERED_LIMIT, source));
    checkSize(size, RENDERED_LIMIT, 'the rendered source', MAKE_SMALLER);
    for (const value of values) collect(value, document, objects);
    if (performance.now() - turnStart > MILLISECONDS_PER_TURN) {
      await nextTurn();
      signal.throwIfAborted();
      turnStart = performance.now();
    }
  }
  return objects;
}

function collect(value: unknown, document: DocumentText, objects: JsonObject[]): void {
  if (value === null) return;
  if (!isRecord(value) || typeof value.apiVersion !== 'string' || typeof value.kind !== 'string') {
    throw new Stalled(
      'InvalidManifest',
      `the document at line ${document.line} of ${document.source} is not a Kubernetes object; give it an apiVersion and a kind, or take it out of the source`,
    );
  }
  const { kind, items } = value;
  if (kind.endsWith('List') && Array.isArray(items)) {
    for (const item of items) collect(item, document, objects);
  } else if (kind !== 'List' && !(kind.endsWith('List') && items === null)) {
    objects.push(value);
  }
}
