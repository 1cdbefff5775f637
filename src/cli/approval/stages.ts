// Approvals of one stage of a rollout or a FleetUpgrade.
import type { FleetUpgrade } from '../../api/fleet-upgrade.ts';
import type { StageSpec } from '../../api/rollout.ts';
import type { Deliverable } from '../../delivery/content/content.ts';
import { currentRolloutOf, requireRolloutSpec } from '../delivery/rollout-target.ts';
import { targetError, type Target } from '../hub/targets.ts';
import type { PlanDecision } from './decision.ts';

export const planRolloutApproval: PlanDecision<Deliverable> = (object, decision, target) => {
  requireRolloutSpec(object, target);
  const { revision, phase, step, stage: currentStage } = currentRolloutOf(object, target);
  if (decision.revision !== undefined && decision.revision !== revision) {
    throw targetError(
      target,
      `is at revision ${revision}, not ${decision.revision}; read it again before you decide`,
    );
  }
  if (phase !== 'Progressing') {
    throw targetError(target, `has nothing to approve: revision ${revision} is ${phase}`);
  }
  const waiting = step === 'AwaitingApproval' ? currentStage : undefined;
  const stage = requireGatedStage(target, object.spec.rollout?.stages, decision.stage ?? waiting);
  const others = (object.status?.approvals ?? []).filter(
    (each) => each.revision === revision && each.stage !== stage,
  );
  return {
    status: { approvals: [...others, { revision, stage }] },
    outcome: `approved: revision ${revision} may enter stage ${stage}`,
    chosen: { revision, stage },
  };
};

export const planUpgradeApproval: PlanDecision<FleetUpgrade> = (upgrade, decision, target) => {
  if (decision.revision !== undefined) {
    throw targetError(target, 'has no revisions; use --generation instead of --revision');
  }
  const { spec, status } = upgrade;
  const { version } = spec;
  const isWaiting = status?.step === 'AwaitingApproval' && status.version === version;
  const waiting = isWaiting ? status.stage : undefined;
  const stage = requireGatedStage(target, spec.stages, decision.stage ?? waiting);
  const others = (status?.approvals ?? []).filter(
    (each) => each.version === version && each.stage !== stage,
  );
  return {
    status: { approvals: [...others, { version, stage }] },
    outcome: `approved: stage ${stage} may upgrade to ${version}`,
    chosen: { stage },
  };
};

/** Returns `stage` if it is one of the stages that require approval. */
function requireGatedStage(
  target: Target,
  stages: StageSpec[] | undefined,
  stage: string | undefined,
): string {
  const gated = (stages ?? []).filter((each) => each.requireApproval).map(({ name }) => name);
  if (gated.length === 0) throw targetError(target, 'has no stage that requires approval');
  const hint = `give --stage ${gated.join(' or ')}`;
  if (stage === undefined) {
    throw targetError(
      target,
      `is not waiting for an approval; to approve a stage in advance, ${hint}`,
    );
  }
  if (!gated.includes(stage)) {
    throw targetError(target, `has no stage ${stage} that requires approval; ${hint}`);
  }
  return stage;
}
