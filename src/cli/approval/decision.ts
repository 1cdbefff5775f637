import type { KubeObject } from '../../kube/objects.ts';
import type { Target } from '../hub/targets.ts';

/** What a person decided, with the options of `slipway approve` and `slipway reject`. */
export interface Decision {
  answer: 'Approved' | 'Rejected';
  reason?: string;
  generation?: number;
  revision?: number;
  stage?: string;
}

/** How a decision is recorded on one object. */
export interface DecisionPatch {
  /** The patch of the status. Absent if the object already has this decision. */
  status?: object;
  /** What to tell the user, after the object's name. */
  outcome: string;
  /** The options that the user left out, as they were taken from the object. */
  chosen?: Pick<Decision, 'revision' | 'stage'>;
}

/** Pure. Throws if the decision does not fit the object. */
export type PlanDecision<T extends KubeObject> = (
  object: T,
  decision: Decision,
  target: Target,
) => DecisionPatch;
