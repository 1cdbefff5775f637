// Whether a copy still has every field of its manifest. Whoever changes or removes a field takes it out of
// Slipway's entry in managedFields, so a field that is still in that entry has the value that was applied.
// In doubt the answer is no, which costs only an apply that changes nothing.
import { asRecord, isRecord, omit, recordsIn, type JsonObject } from '../../common/json.ts';
import type { KubeObject, Manifest } from '../../kube/objects.ts';
import { isSecret } from '../content/render.ts';
import { appliedFieldsOf } from '../health/fingerprint.ts';

export function hasAllFieldsOf(manifest: Manifest, live: KubeObject): boolean {
  const applied = appliedFieldsOf(live);
  const { labels, annotations, finalizers } = manifest.metadata;
  const wanted = {
    ...omit(manifest, 'apiVersion', 'kind'),
    metadata: { labels, annotations, finalizers },
    // A Secret's `stringData` is applied as `data`.
    ...(isSecret(manifest) && {
      stringData: undefined,
      data: { ...asRecord(manifest.data), ...asRecord(manifest.stringData) },
    }),
  };
  return isRecord(applied) && coversMap(applied, wanted, live);
}

/** `fields` is the part of managedFields for this value. */
function covers(fields: unknown, wanted: unknown, live: unknown): boolean {
  if (!isRecord(fields)) return isStillUnset(wanted, live);
  const isWhole = Object.keys(fields).length === 0;
  // A map that is managed as a whole looks the same as one whose keys were all taken, so its values decide.
  if (isRecord(wanted)) return isWhole ? contains(live, wanted) : coversMap(fields, wanted, live);
  return isWhole || !Array.isArray(wanted) || coversList(fields, wanted, live);
}

const coversMap = (fields: JsonObject, wanted: JsonObject, live: unknown): boolean =>
  Object.entries(wanted).every(
    ([key, value]) =>
      (isEmptyMap(value) && MAPS_OF_TEXT.includes(key)) ||
      covers(fields[`f:${key}`], value, asRecord(live)[key]),
  );

/** Rendering adds these maps even if they are empty, which asks for nothing. */
const MAPS_OF_TEXT = ['labels', 'annotations', 'data'];

const isEmptyMap = (value: unknown): boolean => isRecord(value) && Object.keys(value).length === 0;

const isUnset = (value: unknown): boolean =>
  value === undefined || value === null || (Array.isArray(value) && value.length === 0);

/** A manifest asks for something by an empty list too: `ingress: []` admits nobody. */
const isStillUnset = (wanted: unknown, live: unknown): boolean =>
  wanted === undefined || (isUnset(wanted) && (isUnset(live) || isEmptyMap(live)));

/** The entry of an item is `k:` and its key fields as JSON, or in a set, `v:` and its value. */
function coversList(fields: JsonObject, wanted: unknown[], live: unknown): boolean {
  const entries = Object.entries(omit(fields, '.'));
  if (entries.length < wanted.length) return false;
  const keyed = entries
    .filter(([name]) => name.startsWith('k:'))
    .map(([name, inner]) => ({ key: asRecord(JSON.parse(name.slice(2))), inner }));
  if (keyed.length === 0) return true;

  // The server fills in a key field that an item lacks, such as a port's protocol.
  const items = recordsIn(wanted);
  const keyFields = Object.keys(keyed[0]?.key ?? {}).filter((name) =>
    items.every((item) => name in item),
  );
  const keyOf = (item: JsonObject): string => JSON.stringify(keyFields.map((name) => item[name]));
  const entryOf = new Map(keyed.map(({ key, inner }) => [keyOf(key), inner]));
  // Without that field, two items may look the same.
  if (entryOf.size < keyed.length) return false;
  const liveItemOf = new Map(recordsIn(live).map((item) => [keyOf(item), item]));
  return items.every((item) => covers(entryOf.get(keyOf(item)), item, liveItemOf.get(keyOf(item))));
}

/** Whether `live` has all that `wanted` has. It may have more, such as defaults. */
function contains(live: unknown, wanted: unknown): boolean {
  if (Array.isArray(wanted) && wanted.length > 0) {
    const isAsLong = Array.isArray(live) && live.length === wanted.length;
    return isAsLong && wanted.every((item, index) => contains(live[index], item));
  }
  if (!isRecord(wanted)) return live === wanted || isStillUnset(wanted, live);
  return Object.entries(wanted).every(([key, value]) => contains(asRecord(live)[key], value));
}
