// What differs between two contents, as an approver may see it. It shows the overrides themselves, and not
// their effect on today's clusters, because targets can be added after an approval.
import type { Override } from '../../api/delivery.ts';
import { asRecord, isRecord, omitAt, type JsonObject } from '../../common/json.ts';
import { memoize } from '../../common/memoize.ts';
import type { Manifest, ObjectKey } from '../../kube/objects.ts';
import { groupOf } from '../../kube/refs.ts';
import { hidden, type Change } from '../../runtime/approvals/diff.ts';
import { Rendering, type SpecContent as Content } from './content.ts';
import { isTargetOf } from './overrides.ts';
import { describeRef, refOf } from './render.ts';
import { LAST_APPLIED } from './server-fields.ts';

export type Side = 'before' | 'after';

/** The fields that hold no value of a Secret, and their paths. One override may patch a Secret and a workload. */
const PUBLIC_FIELDS = ['apiVersion', 'kind', 'metadata', 'type', 'immutable', 'spec'];
const PUBLIC_PATH = /^\/(metadata\/labels|spec\/|type$|immutable$)/;

export function changesBetween(
  before: Content | undefined,
  after: Content,
  parent: Required<ObjectKey>,
): Change[] {
  const objectsOf = (content: Content | undefined): Manifest[] =>
    content ? new Rendering(content, parent).base.flat() : [];
  const [old, next] = [objectsOf(before), objectsOf(after)];
  const objects = pairsOf(old, next).map((pair) => ({
    what: pair.what,
    before: withoutSecrets(pair.before, pair.after, 'before'),
    after: withoutSecrets(pair.after, pair.before, 'after'),
  }));
  const secrets = [...old, ...next].filter(isSecretManifest);
  const mayPatchSecret = (override: Override): boolean =>
    secrets.some((secret) => isTargetOf(override, secret));
  return [...objects, ...overrideChanges(before?.overrides, after.overrides, mayPatchSecret)];
}

export interface ObjectPair extends Change {
  before?: Manifest;
  after?: Manifest;
}

/** Each object with its namesake on the other side. Nothing is hidden in them. */
export function pairsOf(before: readonly Manifest[], after: readonly Manifest[]): ObjectPair[] {
  const byName = (objects: readonly Manifest[]): Map<string, Manifest> =>
    new Map(
      objects.map((each) => [
        `${groupOf(each)} ${describeRef(refOf(each))}`,
        withoutEmptyMaps(each),
      ]),
    );
  const [old, next] = [byName(before), byName(after)];
  return [...new Map([...next, ...old])].map(([key, object]) => ({
    what: describeRef(refOf(object)),
    before: old.get(key),
    after: next.get(key),
  }));
}

export function overrideChanges(
  old: readonly Override[] = [],
  next: readonly Override[] = [],
  mayPatchSecret: (override: Override) => boolean,
): Change[] {
  return Array.from({ length: Math.max(old.length, next.length) }, (_, index) => ({
    what: `spec.overrides[${index}]`,
    before: overrideWithoutSecrets(old[index], next[index], 'before', mayPatchSecret),
    after: overrideWithoutSecrets(next[index], old[index], 'after', mayPatchSecret),
  }));
}

/** Rendering gives every object labels and annotations, which would only lengthen the diff. */
export const withoutEmptyMaps = memoize((object: Manifest): Manifest => {
  const empty = (['labels', 'annotations'] as const).filter(
    (field) => Object.keys(object.metadata[field] ?? {}).length === 0,
  );
  return omitAt(object, ['metadata'], ...empty);
});

/** Hides the values of every Secret in `value`, also of one inside another object. `other` is the diff's other side. */
export function withoutSecrets(value: unknown, other: unknown, side: Side): unknown {
  if (Array.isArray(value)) {
    const others: unknown[] = Array.isArray(other) ? other : [];
    return value.map((item, index) => withoutSecrets(item, others[index], side));
  }
  if (!isRecord(value)) return value;
  if (isSecretManifest(value)) return maskSecret(value, other, side);
  return Object.fromEntries(
    Object.entries(omitAt(value, ['metadata', 'annotations'], LAST_APPLIED)).map(([key, item]) => [
      key,
      withoutSecrets(item, asRecord(other)[key], side),
    ]),
  );
}

/** Every other field is hidden, so that a misspelt `stringData` is hidden too. */
const maskSecret = (secret: JsonObject, other: unknown, side: Side): JsonObject =>
  Object.fromEntries(
    Object.entries(omitAt(secret, ['metadata', 'annotations'], LAST_APPLIED)).map(([key, item]) => [
      key,
      PUBLIC_FIELDS.includes(key) ? item : hidden(item, asRecord(other)[key], side),
    ]),
  );

/** A reference to a Secret has that kind too, and is no secret. */
const isSecretManifest = (value: JsonObject): boolean =>
  value.kind === 'Secret' && ['metadata', 'data', 'stringData'].some((field) => field in value);

function overrideWithoutSecrets(
  override: Override | undefined,
  other: Override | undefined,
  side: Side,
  mayPatchSecret: (override: Override) => boolean,
): unknown {
  if (!override || !mayPatchSecret(override)) {
    return withoutSecrets(override, other, side);
  }
  return {
    ...override,
    patch: override.patch && maskSecret(override.patch, other?.patch, side),
    jsonPatch: override.jsonPatch?.map((operation, index) =>
      PUBLIC_PATH.test(operation.path)
        ? operation
        : { ...operation, value: hidden(operation.value, other?.jsonPatch?.[index]?.value, side) },
    ),
  };
}
