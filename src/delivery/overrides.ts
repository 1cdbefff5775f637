import { isDeepStrictEqual } from 'node:util';
import { applyPatch, type Operation } from 'rfc6902';
import type { Override } from '../api/delivery.ts';
import { Stalled } from '../domain/failures.ts';
import { asRecord, isRecord, type JsonObject } from '../domain/json.ts';
import { describeRef, refOf, renderObject } from '../domain/render.ts';
import type { Manifest } from '../kube/objects.ts';

export const isTargetOf = ({ target = {} }: Override, { kind, metadata }: Manifest): boolean =>
  (target.kind ?? kind) === kind && (target.name ?? metadata.name) === metadata.name;

export const invalidOverride = (index: number, fault: string): Stalled =>
  new Stalled('InvalidOverride', `spec.overrides[${index}] ${fault}`);

/** `index` is the override's place in the spec. */
export function overridden(
  object: Manifest,
  { patch, jsonPatch = [] }: Override,
  index: number,
): Manifest {
  const ref = refOf(object);
  const patched = structuredClone(mergePatch(object, patch ?? {}));
  for (const operation of jsonPatch) {
    const [error] = applyPatch(patched, [operation as Operation]);
    const lacksValue = operation.op !== 'remove' && operation.value === undefined;
    if (error || lacksValue) {
      const lack = lacksValue ? 'the operation has no value' : 'it has no such path';
      throw invalidOverride(
        index,
        `cannot ${operation.op} ${operation.path} in ${describeRef(ref)}: ${lack}; correct it, or give the override a target`,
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

const isNamedList = (value: unknown): value is JsonObject[] =>
  Array.isArray(value) &&
  value.length > 0 &&
  value.every((item) => typeof asRecord(item).name === 'string');

/** A JSON merge patch, except that containers, variables and the like are merged by name. */
function mergePatch(base: unknown, patch: unknown): unknown {
  if (isNamedList(base) && isNamedList(patch)) {
    const namesake = (list: JsonObject[], { name }: JsonObject) =>
      list.find((item) => item.name === name);
    return [
      ...base.map((item) => mergePatch(item, namesake(patch, item) ?? {})),
      ...patch.filter((item) => !namesake(base, item)),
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
