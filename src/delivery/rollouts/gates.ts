import type { RolloutSpec } from '../../api/rollout.ts';
import { withGatesInForce } from '../../runtime/stages/gates.ts';
import type { Deliverable } from '../content/content.ts';

/** The rollout that applies. It is `spec.rollout`, unless an edit that weakens a gate waits for an approver. */
export const rolloutInForceOf = ({ spec, status }: Deliverable): RolloutSpec | undefined =>
  withGatesInForce(status?.gates, spec.rollout);
