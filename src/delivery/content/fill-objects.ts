// Fills one cluster's variables into its objects, and counts the work against the revision's allowance.
import { isDeepStrictEqual } from 'node:util';
import { toJson } from '../../common/json-text.ts';
import { memoize } from '../../common/memoize.ts';
import type { Manifest } from '../../kube/objects.ts';
import type { Allowance } from './allowance.ts';
import { STEPS_PER_PATCH, stepsForObject, stepsForPatch } from './limits.ts';
import { checkDistinct, describeRef, refOf, renderObject } from './render.ts';
import { fillVariables, variablesIn, type LookUp } from './variables.ts';

/** Unlike a patch, this goes through the object's texts too. */
const stepsToFill = memoize(
  (object: Manifest): number =>
    stepsForObject(object) + stepsForPatch({ values: 0, characters: toJson(object).length }),
);

/** Undefined if there is nothing to fill in. */
export const variablesAmong = memoize((objects: Manifest[][]): string[] | undefined => {
  const lists = objects
    .flat()
    .map(variablesIn)
    .filter((names) => names !== undefined);
  return lists.length > 0 ? [...new Set(lists.flat())] : undefined;
});

export function fillObjects(
  objects: Manifest[][],
  lookUp: LookUp,
  allowance: Allowance,
): Manifest[][] {
  allowance.spend(objects.length);
  let hasRenamed = false;
  const filled = objects.map((alternatives) =>
    alternatives.map((object) => {
      if (!variablesIn(object)) return object;
      allowance.spend(STEPS_PER_PATCH + stepsToFill(object));
      const result = fillVariables(object, (name) => {
        const value = lookUp(name);
        allowance.spend(stepsForPatch({ values: 1, characters: value.length }));
        return value;
      });
      const [before, after] = [refOf(object), refOf(result)];
      if (isDeepStrictEqual(before, after)) return result;
      hasRenamed = true;
      return renderObject(result, after, `${describeRef(before)} with its variables`, object);
    }),
  );
  if (hasRenamed) {
    const preferred = filled.flatMap((alternatives) => alternatives.slice(0, 1));
    checkDistinct(preferred, () => 'with its variables, the spec');
  }
  return filled;
}
