// Helm loads whatever a values.schema.json refers to, from the network or from the worker's own disk, and
// quotes what it finds there in its errors. It has no switch for that, so such references are taken out.
import { Stalled } from '../../../common/failures.ts';
import { MAKE_SMALLER, measure, overLimit, type JsonSize } from '../../../common/json-size.ts';
import { isRecord, type JsonObject } from '../../../common/json.ts';
import { decodeText, seemsToExceed } from '../formats/documents.ts';

/** Helm reads no file of more than 5 MiB. */
const SCHEMA_LIMIT: JsonSize = { values: 250_000, characters: 5 * 1024 * 1024 };

const REFERENCES = ['$ref', '$dynamicRef', '$recursiveRef'];
/** Helm has these built in. */
const KNOWN_DRAFT =
  /^https?:\/\/json-schema\.org\/(draft-0[467]\/|draft\/(2019-09|2020-12)\/)?schema#?$/;
/** The URL that Helm gives to every chart's schema. */
const ROOT_URL = 'file:///values.schema.json';
/** Helm cannot load a URL of this scheme, so nothing that is relative to one leads anywhere. */
const INERT_URL = 'slipway://schema/';

/**
 * A schema that refers to nothing but itself. What another document would have checked is accepted.
 * `name` is the file's path, for errors.
 */
export function selfContainedSchema(content: Buffer, name: string): Buffer {
  const schema = parseSchema(content, name);
  const nodes = nodesOf(schema);
  let [isChanged, isLoosened] = [false, false];
  const inertUrls = new Map([[ROOT_URL, ROOT_URL]]);

  for (const { node, base, idKey } of nodes) {
    if (!idKey) continue;
    if (!inertUrls.has(base) || base === ROOT_URL) inertUrls.set(base, INERT_URL + inertUrls.size);
    node[idKey] = `${inertUrls.get(base)}${fragmentOf(node[idKey] as string)}`;
    isChanged = true;
  }
  for (const { node, base } of nodes) {
    if (typeof node.$schema === 'string' && !KNOWN_DRAFT.test(node.$schema)) {
      delete node.$schema;
      isChanged = true;
    }
    for (const key of REFERENCES) {
      const reference = node[key];
      if (typeof reference !== 'string' || reference.startsWith('#')) continue;
      const target = inertUrls.get(resolve(reference, base));
      node[key] = target && target + fragmentOf(reference);
      isLoosened ||= !target;
      isChanged = true;
    }
  }
  if (isLoosened) nodes.forEach(({ node }) => loosenOneOf(node));
  return isChanged ? Buffer.from(JSON.stringify(schema)) : content;
}

function parseSchema(content: Buffer, name: string): unknown {
  const text = decodeText(content);
  measure(text, SCHEMA_LIMIT, name);
  // An indented schema has about two marks for each value.
  if (seemsToExceed(text, 2 * SCHEMA_LIMIT.values)) {
    throw overLimit(`${name} is over`, SCHEMA_LIMIT.values, 'values', MAKE_SMALLER);
  }
  try {
    const schema: unknown = text.trim() === '' ? true : JSON.parse(text);
    measure(schema, SCHEMA_LIMIT, name);
    return schema;
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    throw new Stalled('RenderFailed', `the chart's ${name} is not valid JSON; correct it`);
  }
}

interface SchemaNode {
  node: JsonObject;
  /** The URL from which the node's references count. */
  base: string;
  /** The field by which the node sets that URL, if it does. */
  idKey?: string;
}

/** Every map counts, even one in `default` or `examples`, because a reference can make a schema of any. */
function nodesOf(schema: unknown): SchemaNode[] {
  const nodes: SchemaNode[] = [];
  const idKeys = JSON.stringify(schema).includes('draft-04') ? ['$id', 'id'] : ['$id'];
  const visit = (value: unknown, outerBase: string): void => {
    let base = outerBase;
    if (isRecord(value)) {
      const [idKey, ...others] = idKeys.filter(
        (key) => typeof value[key] === 'string' && /^[^#]/.test(value[key]),
      );
      for (const key of others) delete value[key];
      if (idKey) base = resolve(value[idKey] as string, base);
      nodes.push({ node: value, base, idKey });
    }
    if (typeof value !== 'object' || value === null) return;
    for (const child of Object.values(value)) visit(child, base);
  };
  visit(schema, ROOT_URL);
  return nodes;
}

const MAX_URL_LENGTH = 512;

/** The document that a reference names. */
const resolve = (reference: string, base: string): string =>
  (URL.parse(reference, base)?.href ?? reference).slice(0, MAX_URL_LENGTH).replace(/#.*/s, '');

const fragmentOf = (reference: string): string => /#.*/s.exec(reference)?.[0] ?? '';

/** A choice that has lost its reference matches everything, so a valid value could now match two. */
function loosenOneOf(node: JsonObject): void {
  if (!Array.isArray(node.oneOf)) return;
  node.anyOf ??= node.oneOf;
  delete node.oneOf;
}
