// `js-yaml` reads, because its time is in proportion to any input. `yaml` takes quadratic time over
// keys, aliases and directives, but its output is what machines and the generated files already have.
import { dump, loadAll, YAMLException, type Schema } from 'js-yaml';
import { Lexer, stringify } from 'yaml';
import { Stalled } from '../common/failures.ts';
import {
  checkSize,
  MAKE_SMALLER,
  MAX_DEPTH,
  measure,
  overLimit,
  tooDeep,
  type JsonSize,
} from '../common/json-size.ts';
import { withFlowIndented } from './yaml-indentation.ts';
import { KUBECTL_SCHEMA, QUOTING_SCHEMA } from './yaml-schema.ts';

/** For a text in a ConfigMap, a Secret or a field. Neither of the first two can hold more characters. */
export const STORED_YAML: JsonSize = { values: 100_000, characters: 1024 * 1024 };
/** For a document that Slipway changes and writes anew, which is ten times slower than reading it. */
export const EDITED_YAML: JsonSize = { values: 10_000, characters: 256 * 1024 };
/** For a file that a person gives to a command, which holds up nobody else. */
export const YAML_FILE: JsonSize = { values: 5_000_000, characters: 16 * 1024 * 1024 };

/**
 * The documents of a YAML or JSON text, less the empty ones. `source` names it in errors. `limit` applies
 * to the text, and to the documents with their aliases written out.
 */
export function parseDocuments(text: string, source: string, limit = STORED_YAML): unknown[] {
  checkSize({ values: 0, characters: text.length }, limit, source, MAKE_SMALLER);
  const documents = load(text, { source, limit }).filter((document) => document !== null);
  measure(documents.length === 1 ? documents[0] : documents, limit, source);
  return documents;
}

/**
 * The documents of a part of a file, which begins at `firstLine`. Of duplicate keys the last one counts, as it
 * does for kubectl and Helm. The caller must `measure` the result before it does anything else with it.
 */
export const parseAsKubectl = (
  text: string,
  source: string,
  limit: JsonSize,
  firstLine: number,
  schema?: Schema,
): unknown[] => load(text, { source, limit, firstLine, schema, allowsDuplicateKeys: true });

interface LoadOptions {
  source: string;
  limit: JsonSize;
  firstLine?: number;
  schema?: Schema;
  allowsDuplicateKeys?: boolean;
}

function load(text: string, options: LoadOptions, isIndented = false): unknown[] {
  const { source, limit, firstLine = 1, allowsDuplicateKeys: json = false } = options;
  try {
    // The parser counts a scalar as a level too. `measure` applies the exact limit.
    const maxDepth = MAX_DEPTH + 2;
    return loadAll(text, {
      schema: options.schema ?? KUBECTL_SCHEMA,
      json,
      maxDepth,
      maxTotalMergeKeys: limit.values,
    });
  } catch (error) {
    const { reason = '', mark } = error instanceof YAMLException ? error : {};
    // The parser has no error codes, only these texts.
    if (reason === 'deficient indentation' && !isIndented) {
      return load(indented(text, source, limit), options, true);
    }
    if (reason.includes('exceeded maxDepth')) throw tooDeep(source);
    if (reason.includes('exceeded maxTotalMergeKeys')) throw tooManyValues(source, limit);
    // A reason may go on to quote the text, which may hold a key or a token.
    const cause =
      /^[\w -]*/.exec(reason)?.[0].trim().replace('duplicated mapping', 'duplicate') ||
      'unreadable';
    throw new Stalled(
      'InvalidYAML',
      `${source} is not valid YAML (${cause}); correct line ${(mark?.line ?? 0) + firstLine}`,
    );
  }
}

function indented(text: string, source: string, limit: JsonSize): string {
  let result = '';
  // YAML counts a lone CR as a line break too.
  for (const piece of withFlowIndented(text.replaceAll(/\r\n?/g, '\n'))) {
    result += piece;
    checkSize({ values: 0, characters: result.length - text.length }, limit, source, MAKE_SMALLER);
  }
  return result;
}

const tooManyValues = (source: string, { values }: JsonSize): Stalled =>
  overLimit(`${source} is over`, values, 'values', MAKE_SMALLER);

const MAX_TOKENS_IN_PLACE = 50_000;
/** The library copies all directives for each document. */
const MAX_DIRECTIVES = 10;

/** Call this before the `yaml` package parses a text, which it must do for an edit that keeps comments and layout. */
export function checkEditableInPlace(text: string, source: string): void {
  checkSize({ values: 0, characters: text.length }, STORED_YAML, source, MAKE_SMALLER);
  let [tokens, directives] = [0, 0];
  for (const token of new Lexer().lex(text)) {
    // Each escape in a quoted text can be an error of its own.
    tokens += token.startsWith('"') ? token.split('\\').length : 1;
    if (tokens > MAX_TOKENS_IN_PLACE) {
      throw overLimit(`${source} is over`, MAX_TOKENS_IN_PLACE, 'YAML tokens', MAKE_SMALLER);
    }
    if (token.startsWith('%') && ++directives > MAX_DIRECTIVES) {
      throw overLimit(`${source} is over`, MAX_DIRECTIVES, 'YAML directives', 'remove them');
    }
  }
}

export const toYaml = (...documents: unknown[]): string =>
  documents
    .map((document) =>
      stringify(document, { version: '1.1', aliasDuplicateObjects: false, lineWidth: 0 }),
    )
    .join('---\n');

/** For users' own objects, of any size. kubectl reads every text back as it was, control characters included. */
export const toExactYaml = (document: unknown): string =>
  dump(document, { schema: QUOTING_SCHEMA, noRefs: true, lineWidth: -1, skipInvalid: true });
