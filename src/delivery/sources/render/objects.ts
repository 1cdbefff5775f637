// Reads Kubernetes objects from YAML of any length, without holding the event loop.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Stalled } from '../../../common/failures.ts';
import { checkSize, MAKE_SMALLER, plus } from '../../../common/json-size.ts';
import { isRecord, type JsonObject } from '../../../common/json.ts';
import type { DocumentText } from '../formats/documents.ts';
import { DocumentParser } from './document-parser.ts';
import { RENDERED_LIMIT } from './limits.ts';

const MILLISECONDS_PER_TURN = 10;

/** The objects of the documents in their order, with Lists flattened. Throws Stalled past RENDERED_LIMIT. */
export async function readObjects(
  documents: Iterable<DocumentText>,
  signal: AbortSignal,
): Promise<JsonObject[]> {
  await using parser = new DocumentParser();
  const objects: JsonObject[] = [];
  let size = { values: 0, characters: 0 };
  let turnStart = performance.now();
  for (const document of documents) {
    const parsed = await parser.parse(document, signal);
    size = plus(size, parsed.size);
    checkSize(size, RENDERED_LIMIT, 'the rendered source', MAKE_SMALLER);
    for (const value of parsed.values) collect(value, document, objects);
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
