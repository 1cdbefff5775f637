// What a chart generates at random is found by comparing renders, and is then kept for each cluster.
import { setImmediate as giveWay } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { Manifest } from '../../../kube/objects.ts';
import { renewCertificates } from './generated/certificates.ts';
import { renewChecksums } from './generated/checksums.ts';
import { addEarlierValues } from './generated/earlier.ts';
import {
  fieldAt,
  fromBytes,
  idOf,
  MARKS,
  readText,
  storedFieldsOf,
  withTexts,
  type Field,
  type KeptObjects,
  type Path,
  type Span,
} from './generated/fields.ts';
import { pairFields, pairUp } from './generated/pairing.ts';
import { settlePasswordHashes } from './generated/password-hashes.ts';
import { findPieces, mayBeReordered, toWholeWords } from './generated/pieces.ts';
import { MIN_SHARED_LENGTH, replacing, type Replacements } from './generated/replacements.ts';

export { generatedFields, type GeneratedFields, type KeptObjects } from './generated/fields.ts';

/** Those objects of `fresh` that differ from another render of the same inputs in more than order. */
export function objectsWithGeneratedFields(
  fresh: readonly Manifest[],
  twin: readonly Manifest[],
): Manifest[] {
  const partners = pairWithTwin(fresh, twin);
  return fresh.filter((object) => {
    const other = partners.get(object);
    if (!other) return true;
    if (isDeepStrictEqual(object, other)) return false;
    return differingTexts(object, other).some(
      ([path, text]) =>
        text === undefined ||
        !mayBeReordered(readText(object, path) ?? '', text) ||
        fieldOf(object, path, [text]) !== undefined,
    );
  });
}

/**
 * Gives a cluster's new render the passwords, keys and checksums that it already has.
 * `twins` are other renders of the same inputs. `earlier` is what the cluster was given before, best first.
 * `values` are the chart's values, in any shape. A hash of a password that only they hold is kept with their help.
 * An object that needs no change is returned as the same object.
 */
export async function keepGenerated(
  fresh: readonly Manifest[],
  twins: readonly (readonly Manifest[])[],
  earlier: readonly KeptObjects[],
  values?: unknown,
): Promise<Required<KeptObjects>> {
  const { fields, varying } = await compareWithTwins(fresh, twins);
  const replacements: Replacements = new Map();
  for (const source of earlier) await addEarlierValues(replacements, fields, source);
  await renewCertificates(replacements, fields);
  await settlePasswordHashes(replacements, fields, fresh, values);

  const kept = await applyReplacements(fresh, fields, replacements);
  const keptVarying = new Set(varying.map((index) => kept.objects[index]));
  const renewed = renewChecksums(replacements, fields, kept.objects, keptVarying);
  return renewed ? applyReplacements(fresh, fields, replacements) : kept;
}

/** The generated texts, decoded and longest first, so that they can be kept out of messages and diffs. */
export function generatedTextsIn(kept: Required<KeptObjects>): string[] {
  const texts = storedFieldsOf(kept).flatMap(({ text, spans }) =>
    // A piece lacks the first or last characters of a password if all samples had them in common.
    spans.flatMap((span) => [text.slice(...span), text.slice(...toWholeWords(text, span))]),
  );
  return [...new Set(texts.map((text) => fromBytes(text.replace(MARKS, ''))))]
    .filter((text) => text.length >= MIN_SHARED_LENGTH)
    .sort((a, b) => b.length - a.length);
}

/** Objects with generated names are paired by their position. */
const pairWithTwin = (
  fresh: readonly Manifest[],
  twin: readonly Manifest[],
): Map<Manifest, Manifest> => pairUp(fresh, twin, [idOf, ({ kind }) => kind]);

/** The fields that the twin has otherwise, with its text for each, if it has one. */
const differingTexts = (object: Manifest, twin: Manifest): [Path, string | undefined][] =>
  pairFields(object, twin, 'twin')
    .filter(([path, other]) => !other || fieldAt(object, path) !== fieldAt(twin, other))
    .map(([path, other]) => [path, other && readText(twin, other)]);

function fieldOf(object: Manifest, path: Path, twinTexts: string[]): Field | undefined {
  const text = readText(object, path) ?? '';
  const isNumber = typeof fieldAt(object, path) === 'number';
  const spans: Span[] = isNumber ? [[0, text.length]] : findPieces(text, twinTexts);
  return spans.length > 0 ? { object, path, text, spans } : undefined;
}

/** `varying` has the indexes of the objects that differ in any way, even if only in order. */
async function compareWithTwins(
  fresh: readonly Manifest[],
  twins: readonly (readonly Manifest[])[],
): Promise<{ fields: Field[]; varying: number[] }> {
  const partners = twins.map((twin) => pairWithTwin(fresh, twin));
  const [fields, varying]: [Field[], number[]] = [[], []];
  for (const [index, object] of fresh.entries()) {
    const others = partners
      .flatMap((each) => each.get(object) ?? [])
      .filter((other) => !isDeepStrictEqual(object, other));
    if (others.length === 0) continue;
    varying.push(index);
    const samples = others.flatMap((other) => differingTexts(object, other));
    for (const ofField of Map.groupBy(samples, ([path]) => JSON.stringify(path)).values()) {
      await giveWay();
      const texts = ofField.flatMap(([, text]) => text ?? []);
      const field = ofField[0] && texts.length > 0 && fieldOf(object, ofField[0][0], texts);
      if (field) fields.push(field);
    }
  }
  return { fields, varying };
}

async function applyReplacements(
  fresh: readonly Manifest[],
  fields: readonly Field[],
  replacements: Replacements,
): Promise<Required<KeptObjects>> {
  const replace = replacing(replacements);
  const results = new Map<Manifest, Manifest>();
  const generated: Required<KeptObjects>['generated'] = [];
  for (const [object, own] of Map.groupBy(fields, (field) => field.object)) {
    await giveWay();
    const kept = own.map(replace);
    const changed = kept.filter(({ text }, index) => text !== own[index]?.text);
    const result = changed.length > 0 ? withTexts(object, changed) : object;
    results.set(object, result);
    for (const { path, text, spans } of kept) {
      // Base64 of a short earlier value is not decoded again. The given text then serves as a template.
      const readsBack = readText(result, path) === text;
      generated.push({ object: idOf(result), path, spans: readsBack ? spans : [] });
    }
  }
  return { objects: fresh.map((object) => results.get(object) ?? object), generated };
}
