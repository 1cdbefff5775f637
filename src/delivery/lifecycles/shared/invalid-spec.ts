import type { Deliverable } from '../../content/content.ts';
import { findSpecProblem } from '../../intent/spec-problems.ts';
import type { DeliveryInputs } from './inputs.ts';

/** An invalid spec neither starts a rollout nor ends one. */
export async function inputsDespiteInvalidSpec<Inputs extends DeliveryInputs>(
  object: Deliverable,
  inputs: Inputs,
): Promise<Inputs> {
  const specProblem = await findSpecProblem(object);
  if (!specProblem) return inputs;
  const hasRollout = object.status?.rollout !== undefined;
  return { ...inputs, specProblem, hasRollout, hasLeftoverRevisions: false };
}
