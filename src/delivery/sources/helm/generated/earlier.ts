// Looks up the values of a render's pieces in what the cluster was given before.
import { setImmediate as giveWay } from 'node:timers/promises';
import type { Manifest } from '../../../../kube/objects.ts';
import {
  idOf,
  readText,
  storedFieldsOf,
  type Field,
  type KeptObjects,
  type MixedText,
  type Path,
} from './fields.ts';
import { matchPieces } from './matching.ts';
import { pairFields, pairUp, type PairBy } from './pairing.ts';
import { toWholeWords } from './pieces.ts';
import { pieceIdsOf, replacementOf, type Replacements } from './replacements.ts';

/** Adds a replacement for each piece that has none yet and that `source` has a value for. */
export async function addEarlierValues(
  replacements: Replacements,
  fields: readonly Field[],
  source: KeptObjects,
): Promise<void> {
  const isOpen = (field: Field): boolean => pieceIdsOf(field).some((id) => !replacements.has(id));
  if (!fields.some(isOpen)) return;
  for (const [field, earlier] of (await pairWithEarlier(fields, source)).sort(surestFirst)) {
    if (!isOpen(field)) continue;
    await giveWay();
    const ids = pieceIdsOf(field);
    const known = ids.map((id) => replacements.get(id)?.value);
    const matches = matchPieces(field, known, earlier);
    for (const [index, span] of field.spans.entries()) {
      const [id = '', match] = [ids[index], matches.get(index)];
      if (!match || replacements.has(id)) continue;
      replacements.set(id, { ...replacementOf(field.text, span, earlier.text, match), source });
    }
  }
}

type FieldPair = [fresh: Field, earlier: MixedText];

const givenLength = ({ text, spans }: MixedText): number =>
  spans.reduce((length, [start, end]) => length - (end - start), text.length);

/** A value is surest where it was generated before, and where it has a field to itself. */
const surestFirst = ([a, earlierA]: FieldPair, [b, earlierB]: FieldPair): number =>
  Math.sign(earlierB.spans.length) - Math.sign(earlierA.spans.length) ||
  givenLength(a) - givenLength(b);

const keyOf = (path: Path): string => JSON.stringify(path);

async function pairWithEarlier(
  fields: readonly Field[],
  source: KeptObjects,
): Promise<FieldPair[]> {
  const stored = storedFieldsOf(source);
  const storedByObject = Map.groupBy(stored, ({ object }) => object);
  const byObject = Map.groupBy(fields, ({ object }) => object);
  const partners = pairUp([...byObject.keys()], source.objects, [
    idOf,
    ({ kind, metadata }) => `${kind}/${metadata.namespace}/${metadata.name}`,
    byConstantName([...fields, ...stored], source.generated ? [] : source.objects),
  ]);
  const pairs: FieldPair[] = [];
  for (const [object, other] of partners) {
    await giveWay();
    const paths = new Map(pairFields(object, other, 'earlier').map(([a, b]) => [keyOf(a), b]));
    const spans = new Map(storedByObject.get(other)?.map((each) => [keyOf(each.path), each.spans]));
    for (const field of byObject.get(object) ?? []) {
      const path = paths.get(keyOf(field.path));
      const text = path && readText(other, path);
      if (text) pairs.push([field, { text, spans: spans.get(keyOf(path)) ?? [] }]);
    }
  }
  return pairs;
}

/** Which part of a live object's name was generated is not known. It is nearly always the last word. */
function byConstantName(fields: readonly Field[], live: readonly Manifest[]): PairBy<Manifest> {
  const names = new Map(live.map((each) => [each, each.metadata.name.replace(/[^-.]*$/, '*')]));
  for (const { object, path, text, spans } of fields) {
    const [first, last] = [spans[0], spans.at(-1)];
    if (path.join('.') !== 'metadata.name' || !first || !last) continue;
    const [start, end] = toWholeWords(text, [first[0], last[1]]);
    names.set(object, `${text.slice(0, start)}*${text.slice(end)}`);
  }
  return (object) =>
    names.has(object)
      ? `${object.kind}/${object.metadata.namespace}/${names.get(object)}`
      : undefined;
}
