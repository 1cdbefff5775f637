// Reads and writes a field as decoded text. One character stands for one byte, so binary keys stay whole.
import { z } from 'zod';
import { asRecord, isRecord, mapTexts } from '../../../../common/json.ts';
import type { Manifest } from '../../../../kube/objects.ts';
import { isSecret } from '../../../content/render.ts';
import { hookEventsOf } from '../helm-release.ts';

const offset = z.int().min(0);

/** Where a chart has put text that it generates at random. It holds positions, and none of the text. */
export const generatedFields = z.array(
  z.object({
    object: z.string(),
    path: z.array(z.union([z.string(), offset])),
    /** The start and the end of each piece in the decoded text. */
    spans: z.array(z.tuple([offset, offset])),
  }),
);

export type GeneratedFields = z.output<typeof generatedFields>;
export type Path = (string | number)[];
export type Span = [start: number, end: number];

/** One cluster's objects. `generated` is absent for objects that were read from the member. */
export interface KeptObjects {
  objects: readonly Manifest[];
  generated?: GeneratedFields;
}

/** A decoded text and its generated pieces, in order. The rest of it is given. */
export interface MixedText {
  text: string;
  spans: Span[];
}

export interface Field extends MixedText {
  object: Manifest;
  path: Path;
}

/** A hook may have the name of an ordinary object. */
export const idOf = (object: Manifest): string =>
  [object.kind, object.metadata.namespace, object.metadata.name, ...hookEventsOf(object)].join('/');

export const fromBytes = (bytes: string): string => Buffer.from(bytes, 'latin1').toString();

// Base64 within a text, such as a caBundle, is decoded in place between two marks that are not bytes.
const [OPEN, CLOSE] = ['\u0100', '\u0101'];
export const MARKS = /[\u0100\u0101]/g;

/** A shorter password could be the base64 of some text by chance. */
const MIN_BASE64_LENGTH = 24;

const decodeWithin = (text: string): string =>
  text.replace(/[A-Za-z0-9+/]+={0,2}/g, (run) => {
    if (run.length < MIN_BASE64_LENGTH) return run;
    const bytes = Buffer.from(run, 'base64');
    const decoded = bytes.toString('latin1');
    const isText = !/[^\t\n\r -~]/.test(decoded) && bytes.toString('base64') === run;
    return isText ? OPEN + decoded + CLOSE : run;
  });

export const encodeWithin = (text: string): string =>
  text
    .replace(/\u0100([^\u0100\u0101]*)\u0101/g, (_, bytes: string) => btoa(bytes))
    .replace(MARKS, '');

const isBase64Field = (object: Manifest, [section]: Path): boolean =>
  section === 'binaryData' || (section === 'data' && isSecret(object));

const childOf = (parent: unknown, key: string | number): unknown =>
  (Array.isArray(parent) || isRecord(parent)) && Object.hasOwn(parent, key)
    ? (parent as Record<string, unknown>)[key]
    : undefined;

export const fieldAt = (object: unknown, path: Path): unknown => path.reduce(childOf, object);

export function readText(object: Manifest, path: Path): string | undefined {
  const value = fieldAt(object, path);
  if (typeof value !== 'string' && typeof value !== 'number') return undefined;
  const encoding = isBase64Field(object, path) ? 'base64' : 'utf8';
  return decodeWithin(Buffer.from(String(value), encoding).toString('latin1'));
}

/** A copy of the object with other texts in these fields. */
export function withTexts(object: Manifest, fields: readonly Field[]): Manifest {
  const copy = mapTexts(object, (text) => text) as Manifest;
  for (const { path, text } of fields) {
    const bytes = encodeWithin(text);
    const value = isBase64Field(object, path) ? btoa(bytes) : fromBytes(bytes);
    const isNumber = typeof fieldAt(object, path) === 'number' && String(Number(value)) === value;
    const parent = fieldAt(copy, path.slice(0, -1)) as Record<string, unknown>;
    parent[String(path.at(-1))] = isNumber ? Number(value) : value;
  }
  return copy;
}

/** What a Pod can read from a Secret or a ConfigMap, by key. */
export function contentOf(object: Manifest): Map<string, string | undefined> {
  return new Map(
    ['binaryData', 'data', 'stringData'].flatMap((section) =>
      Object.keys(asRecord(object[section])).map(
        (key) => [key, readText(object, [section, key])] as const,
      ),
    ),
  );
}

/** The fields that `generated` names. */
export function storedFieldsOf({ objects, generated = [] }: KeptObjects): Field[] {
  const byId = new Map(objects.map((object) => [idOf(object), object]));
  return generated.flatMap(({ object: id, path, spans }) => {
    const object = byId.get(id);
    const text = object && readText(object, path);
    if (!object || text === undefined) return [];
    return [{ object, path, text, spans: spans.filter(([, end]) => end <= text.length) }];
  });
}
