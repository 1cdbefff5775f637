import type { Problem } from '../../common/failures.ts';
import { findCopyProblem, findOriginalProblem } from '../replication/eligibility.ts';
import type { SliceInputs } from './inputs.ts';

/** Why a slice cannot be copied to the provider, or cannot be answered there, yet. */
export function findSliceProblem(inputs: SliceInputs): Problem | undefined {
  if (inputs.role === 'original') return findOriginalProblem(inputs);
  const problem = findCopyProblem(inputs);
  if (problem || inputs.hasCsr) return problem;
  return { reason: 'AwaitingRequest', message: 'Waiting for the consumer to fill in spec.csr' };
}
