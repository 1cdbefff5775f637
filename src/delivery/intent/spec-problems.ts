import { catchProblem, type Problem } from '../../common/failures.ts';
import { contentOf, isApplication, Rendering, type Deliverable } from '../content/content.ts';
import { describeUnknownTraits, traitKindsOf } from '../content/traits/kinds.ts';
import { replicasWanted } from '../placement/replicas.ts';

/** Why no cluster could be given this spec. */
export const specProblemOf = (object: Deliverable): Problem | undefined =>
  catchProblem(() => {
    new Rendering(contentOf(object), object.metadata).checkLimits();
    if (isApplication(object)) replicasWanted(object);
  });

/** The problems that the workflow would report, as far as they can be found without the fleet. */
export const describeSpecProblems = (object: Deliverable): string[] =>
  [
    specProblemOf(object)?.message,
    isApplication(object) ? describeUnknownTraits(traitKindsOf(object)) : undefined,
  ].filter((problem) => problem !== undefined);
