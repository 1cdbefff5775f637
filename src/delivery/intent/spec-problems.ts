import { Stalled } from '../../common/failures.ts';
import { contentOf, isApplication, Rendering, type Deliverable } from '../content/content.ts';
import { unknownTraitsIn } from '../content/traits/index.ts';
import { replicasWanted } from '../placement/planner.ts';

/** Why no cluster could be given this spec. */
export function specProblemOf(object: Deliverable): Stalled | undefined {
  try {
    new Rendering(contentOf(object), object.metadata);
    if (isApplication(object)) replicasWanted(object);
    return undefined;
  } catch (error) {
    if (error instanceof Stalled) return error;
    throw error;
  }
}

/** What the workflow would find wrong, as far as that can be told without the fleet. */
export const describeSpecProblems = (object: Deliverable): string[] =>
  [
    specProblemOf(object)?.message,
    isApplication(object) ? unknownTraitsIn(object.spec.traits) : undefined,
  ].filter((problem) => problem !== undefined);
