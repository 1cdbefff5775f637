// The order of approvals, updates and soaks in a staged change. Rollouts and fleet upgrades both use it.
import { soakOf } from '../../src/runtime/stages/controls.ts';
import {
  nextWave,
  type StagePosition,
  type Stage,
  type StagePlan,
  type ClusterProgress,
  type Wave,
} from '../../src/runtime/stages/waves.ts';
import type { StartOver } from './lifecycle.ts';

/**
 * What the caller supplies: how the change is made, and how a cluster's health is known. If `update` or
 * `wait` returns `START_OVER`, `runStages` stops and returns it too.
 */
export interface StagedChange {
  progressOf(cluster: string): ClusterProgress;
  /** Starts the change on `position.waitingFor`. */
  update(position: StagePosition): Promise<StartOver | void>;
  /** Reports the position, and returns when a cluster's progress may have changed or a soak has ended. */
  wait(position: StagePosition): Promise<StartOver | void>;
  /** When the clusters were last checked, in milliseconds since the epoch. */
  readonly checkedAt: number;
}

/** The position that an earlier pass recorded in status. */
export interface ResumePoint {
  passed: readonly string[];
  stage?: string;
  soakingSince?: number;
}

export interface StagesResult {
  passed: string[];
  failure?: { stage: string; clusters: string[] };
}

type Step = { update: StagePosition } | { wait: StagePosition };

export async function runStages(
  plan: StagePlan,
  from: ResumePoint,
  change: StagedChange,
): Promise<StagesResult | StartOver> {
  const passed = [...from.passed];
  const everyCluster = plan.stages.flatMap(({ clusters }) => clusters);
  const progressOf = (cluster: string): ClusterProgress =>
    plan.skipped.includes(cluster) ? 'skipped' : change.progressOf(cluster);
  const allThatAre = (progress: ClusterProgress): string[] =>
    everyCluster.filter((cluster) => progressOf(cluster) === progress);
  const isWithinBudget = (): boolean => allThatAre('failed').length <= plan.maxFailures;

  /** The unhealthy clusters of earlier stages, if their failure would exceed `maxFailures`. */
  function unhealthyBefore(stage: Stage): string[] {
    const earlier = plan.stages
      .slice(0, plan.stages.indexOf(stage))
      .flatMap(({ clusters }) => clusters);
    const unhealthy = earlier.filter((cluster) => progressOf(cluster) === 'updating');
    return unhealthy.length + allThatAre('failed').length > plan.maxFailures ? unhealthy : [];
  }

  /** How the stage's clusters are brought to the change. Undefined once they need nothing more. */
  function updateStepOf(stage: Stage, wave: Wave): Step | undefined {
    const position: StagePosition = { passed, stage: stage.name, step: 'Updating' };
    const unhealthyEarlier = unhealthyBefore(stage);
    if (unhealthyEarlier.length > 0) return { wait: { ...position, waitingFor: unhealthyEarlier } };
    const isBlocked = wave.next === 'blocked';
    if (wave.next === 'done' || (isBlocked && passed.includes(stage.name))) return undefined;
    if (wave.next === 'update') return { update: { ...position, waitingFor: wave.clusters } };
    return { wait: { ...position, waitingFor: wave.clusters, isBlocked } };
  }

  /** Undefined once the soak is over, or if the stage needs none. */
  function soakStepOf({ name, soakSeconds }: Stage, soakingSince: number): Step | undefined {
    const needsNoSoak =
      soakSeconds === 0 || passed.includes(name) || plan.skipped.includes(soakOf(name));
    const soakEndsAt = soakingSince + soakSeconds * 1000;
    if (needsNoSoak || change.checkedAt >= soakEndsAt) return undefined;
    return { wait: { passed, stage: name, step: 'Soaking', soakingSince, soakEndsAt } };
  }

  /** The soak starts when every cluster is healthy, and starts again if one becomes unhealthy. */
  async function updateAndSoak(stage: Stage): Promise<StartOver | void> {
    let soakingSince = from.stage === stage.name ? from.soakingSince : undefined;
    while (isWithinBudget()) {
      const wave = nextWave(stage, progressOf);
      if (wave.next === 'update' || wave.next === 'wait') soakingSince = undefined;
      let step = updateStepOf(stage, wave);
      if (!step) {
        soakingSince ??= Date.now();
        step = soakStepOf(stage, soakingSince);
      }
      if (!step) return;
      const startOver = await ('update' in step
        ? change.update(step.update)
        : change.wait(step.wait));
      if (startOver) return startOver;
    }
  }

  /** An approval does not end this wait. It changes the inputs, which starts a new pass. */
  async function awaitApproval({ name }: Stage): Promise<StartOver | void> {
    while (isWithinBudget()) {
      const startOver = await change.wait({ passed, stage: name, step: 'AwaitingApproval' });
      if (startOver) return startOver;
    }
  }

  async function runStage(stage: Stage): Promise<StartOver | void> {
    // An empty stage needs its approval too: a cluster that joins it later gets the change at once.
    const isApproved = passed.includes(stage.name) || plan.approved.includes(stage.name);
    if (stage.requireApproval && !isApproved) return awaitApproval(stage);
    if (stage.clusters.length > 0) return updateAndSoak(stage);
  }

  const last = plan.stages.findLast(({ clusters }) => clusters.length > 0);
  for (const stage of plan.stages) {
    const startOver = await runStage(stage);
    if (startOver) return startOver;
    // Whatever `maxFailures` allows, a change that is healthy nowhere must not become the last good one.
    const isHealthyNowhere =
      stage === last && allThatAre('healthy').length === 0 && allThatAre('failed').length > 0;
    if (!isWithinBudget() || isHealthyNowhere) {
      return { passed, failure: { stage: stage.name, clusters: allThatAre('failed') } };
    }
    if (stage.clusters.length > 0 && !passed.includes(stage.name)) passed.push(stage.name);
  }
  return { passed };
}
