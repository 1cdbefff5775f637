import { Stalled, type Problem } from '../../../src/common/failures.ts';

/** Stalls the activity if a check has found a problem. */
export function stallOn(problem: Problem | undefined): void {
  if (problem) throw new Stalled(problem.reason, problem.message);
}
