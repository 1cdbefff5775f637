import type { DeliveryStatus } from '../../api/delivery.ts';
import type { LateGroup, Progress, RolloutSpec, RolloutStatus } from '../../api/rollout.ts';
import type { Selectable } from '../../runtime/stages/cluster-selection.ts';
import { soakOf, type RolloutControls } from '../../runtime/stages/controls.ts';
import { planStages, portionOf, type StagePlan } from '../../runtime/stages/waves.ts';
import { copiesIn, holdsContent } from '../sync/copies.ts';
import { lateWithNewcomers } from './late-clusters.ts';
import { applyRequest, revisionsToKeep, type RolloutRequest } from './revisions.ts';
import { skipsFor } from './skips.ts';

/** All that the workflow needs to know to carry out a rollout. */
export interface RolloutPlan extends StagePlan {
  revision: number;
  stableRevision?: number;
  late: LateGroup[];
  serial: number;
  progress: Progress;
  deadlineSeconds: number;
  rollsBack: boolean;
  isPaused: boolean;
}

export type StatusWithRollout = DeliveryStatus & { rollout: RolloutStatus };

/** The status once it records the request. If nothing changes, its `rollout` is the stored object itself. */
export function statusAfterRequest(
  status: DeliveryStatus,
  request: RolloutRequest,
  { revisionHistoryLimit }: RolloutSpec,
): StatusWithRollout {
  const { rollout: stored, approvals, copies = [] } = status;
  const rollout = applyRequest(stored, request);
  const history = revisionsToKeep(rollout, copies, revisionHistoryLimit);
  if (rollout === stored) {
    const isOverLimit = history.length < rollout.history.length;
    return { ...status, rollout: isOverLimit ? { ...rollout, history } : rollout };
  }
  return {
    ...status,
    rollout: { ...rollout, history },
    // This also drops an approval that was written in advance, for a number that had no content yet.
    approvals: rollout.revision === stored?.revision ? approvals : undefined,
    copies: copies.map((group) => ({
      ...group,
      // Clusters that had the content before there was a rollout keep their repairs while a gate waits.
      ...(!stored && holdsContent(group, request.digest) && { revision: rollout.revision }),
      unhealthySince: undefined,
      observed: undefined,
    })),
  };
}

export function rolloutPlanOf(
  spec: RolloutSpec,
  { rollout, copies, approvals = [] }: StatusWithRollout,
  controls: RolloutControls,
  targets: readonly Selectable[],
): RolloutPlan {
  const { revision, stableRevision, serial } = rollout;
  const { phase, passed, stage, step, soakingSince, waitingFor, cause } = rollout;
  const stages = planStages(spec.stages ?? [], targets);
  // The annotation is the team's to fill, and the workflow searches this list for every cluster.
  const skippable = new Set(stages.flatMap(({ name, clusters }) => [soakOf(name), ...clusters]));
  return {
    revision,
    stableRevision,
    late: lateWithNewcomers(
      rollout,
      copiesIn(copies),
      targets.map(({ name }) => name),
    ),
    serial,
    progress: { phase, passed, stage, step, soakingSince, waitingFor, cause },
    stages,
    approved: approvals.filter((each) => each.revision === revision).map((each) => each.stage),
    skipped: [...new Set(skipsFor(rollout, controls)).intersection(skippable)],
    maxFailures: portionOf(spec.maxFailures, targets.length),
    deadlineSeconds: spec.progressDeadlineSeconds,
    rollsBack: spec.onFailure === 'RollBack',
    isPaused: controls.isPaused,
  };
}

/** A stage waits for an approver while it has a protected cluster for which the revision is not approved. */
export function withProtectedStages(plan: RolloutPlan, unapproved: readonly string[]): RolloutPlan {
  const names = new Set(unapproved);
  const waiting = plan.stages
    .filter(({ clusters }) => clusters.some((cluster) => names.has(cluster)))
    .map(({ name }) => name);
  return {
    ...plan,
    stages: plan.stages.map((stage) =>
      waiting.includes(stage.name) ? { ...stage, requireApproval: true } : stage,
    ),
    approved: plan.approved.filter((name) => !waiting.includes(name)),
  };
}
