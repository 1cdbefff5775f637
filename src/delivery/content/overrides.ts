import { isDeepStrictEqual } from 'node:util';
import type { Operation } from 'rfc6902';
import type { Override } from '../../api/delivery.ts';
import { Stalled } from '../../common/failures.ts';
import type { Manifest } from '../../kube/objects.ts';
import { selects, type Selectable } from '../../runtime/stages/cluster-selection.ts';
import { applyOperations, lacksValue, mergePatch } from './patches.ts';
import { describeRef, refOf, renderObject } from './render.ts';

export const isTargetOf = (
  { target = {} }: Pick<Override, 'target'>,
  { kind, metadata }: Manifest,
): boolean => (target.kind ?? kind) === kind && (target.name ?? metadata.name) === metadata.name;

/** The indices of the overrides that patch this cluster's objects. One that has only Helm values does not. */
export const patchesOn = (overrides: readonly Override[], cluster: Selectable): number[] =>
  overrides.flatMap(({ clusters, patch, jsonPatch }, index) =>
    (patch ?? jsonPatch) && selects(clusters, cluster) ? [index] : [],
  );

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

/** The result shares with `object` whatever the override leaves alone. For `onRepeat`, see `mergePatch`. */
export function applyOverride(
  object: Manifest,
  { patch, jsonPatch = [] }: Override,
  index: number,
  onRepeat: (entry: unknown) => void,
): Manifest {
  const ref = refOf(object);
  const merged = patch ? mergePatch(object, patch, onRepeat) : object;
  const { patched, failed } = applyOperations(merged, jsonPatch as Operation[]);
  if (failed) {
    const cause = lacksValue(failed) ? 'the operation has no value' : 'it has no such path';
    throw invalidOverride(
      index,
      `cannot ${failed.op} ${failed.path} in ${describeRef(ref)}: ${cause}; correct it, or give the override a target`,
    );
  }
  const result = renderObject(
    patched,
    ref,
    `${describeRef(ref)} after spec.overrides[${index}]`,
    object,
  );
  if (isDeepStrictEqual(refOf(result), ref)) return result;
  throw invalidOverride(
    index,
    `changes the kind, name or namespace of ${describeRef(ref)}; leave those out of the patch`,
  );
}
