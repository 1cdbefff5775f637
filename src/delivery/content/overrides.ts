import { isDeepStrictEqual } from 'node:util';
import { applyPatch, type Operation } from 'rfc6902';
import type { Override } from '../../api/delivery.ts';
import { Stalled } from '../../common/failures.ts';
import { asRecord, isRecord, type JsonObject } from '../../common/json.ts';
import type { Manifest } from '../../kube/objects.ts';
import { describeRef, refOf, renderObject } from './render.ts';

export const isTargetOf = ({ target = {} }: Override, { kind, metadata }: Manifest): boolean =>
  (target.kind ?? kind) === kind && (target.name ?? metadata.name) === metadata.name;

const invalidOverride = (index: number, cause: string): Stalled =>
  new Stalled('InvalidOverride', `spec.overrides[${index}] ${cause}`);

/** Throws Stalled for an override that could work on no cluster. `index` is its place in the spec. */
export function checkOverride(
  override: Override,
  index: number,
  objects: readonly Manifest[],
): void {
  if (!objects.some((object) => isTargetOf(override, object))) {
    throw invalidOverride(index, 'has a target that matches no object; correct its kind or name');
  }
  const malformed = override.jsonPatch?.find(({ path }) => !path.startsWith('/'));
  if (malformed) {
    throw invalidOverride(
      index,
      `has the path "${malformed.path}"; write it with slashes, as in /spec/replicas`,
    );
  }
}

export function applyOverride(
  object: Manifest,
  { patch, jsonPatch = [] }: Override,
  index: number,
): Manifest {
  const ref = refOf(object);
  const patched = structuredClone(mergePatch(object, patch ?? {}));
  for (const operation of jsonPatch) {
    const lacksValue = operation.op !== 'remove' && operation.value === undefined;
    if (lacksValue || !tryApply(operation as Operation, patched)) {
      const cause = lacksValue ? 'the operation has no value' : 'it has no such path';
      throw invalidOverride(
        index,
        `cannot ${operation.op} ${operation.path} in ${describeRef(ref)}: ${cause}; correct it, or give the override a target`,
      );
    }
  }
  const result = renderObject(patched, ref, `${describeRef(ref)} after spec.overrides[${index}]`);
  if (isDeepStrictEqual(refOf(result), ref)) return result;
  throw invalidOverride(
    index,
    `changes the kind, name or namespace of ${describeRef(ref)}; leave those out of the patch`,
  );
}

function tryApply(operation: Operation, object: unknown): boolean {
  try {
    return !applyPatch(object, [operation])[0];
  } catch {
    // The library returns most errors, but throws for a path that leads into a number or a string.
    return false;
  }
}

/** One volume can be mounted twice, so mounts are told apart by their path. */
const MERGE_KEYS = ['mountPath', 'name'];

/** A JSON merge patch, except that containers, variables and the like are merged by name. */
function mergePatch(base: unknown, patch: unknown): unknown {
  if (Array.isArray(base) && Array.isArray(patch) && patch.length > 0) {
    const [baseItems, patchItems] = [base.map(asRecord), patch.map(asRecord)];
    const key = MERGE_KEYS.find((field) =>
      [...baseItems, ...patchItems].every((item) => typeof item[field] === 'string'),
    );
    if (!key) return patch;
    const findMatch = (list: JsonObject[], item: JsonObject) =>
      list.find((other) => other[key] === item[key]);
    return [
      ...baseItems.map((item) => mergePatch(item, findMatch(patchItems, item) ?? {})),
      ...patchItems.filter((item) => !findMatch(baseItems, item)),
    ];
  }
  if (!isRecord(patch)) return patch;
  const fields = new Map(Object.entries(asRecord(base)));
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) fields.delete(key);
    else fields.set(key, mergePatch(fields.get(key), value));
  }
  return Object.fromEntries(fields);
}
