import { isApplication, type Deliverable } from '../../content/content.ts';
import { findSpecProblem } from '../../intent/spec-problems.ts';
import { sourceProblemOf } from '../../sources/pins/requests.ts';
import type { DeliveryInputs } from './inputs.ts';

/** An invalid spec neither starts a rollout nor ends one. */
export async function inputsDespiteInvalidSpec<Inputs extends DeliveryInputs>(
  object: Deliverable,
  inputs: Inputs,
): Promise<Inputs> {
  const specProblem = await findSpecProblem(object);
  if (!specProblem) {
    // The spec is in force with its earlier pin, but what its source or its Secrets hold now was refused.
    const laterProblem = isApplication(object) ? undefined : sourceProblemOf(object);
    return laterProblem ? { ...inputs, specProblem: laterProblem } : inputs;
  }
  const hasRollout = object.status?.rollout !== undefined;
  return { ...inputs, specProblem, hasRollout, hasLeftoverRevisions: false };
}
