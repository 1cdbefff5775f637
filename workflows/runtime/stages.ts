// The order of approvals, updates and soaks in a staged change. Rollouts and fleet upgrades both use it.
import { soakOf } from '../../src/runtime/stages/controls.ts';
import {
  nextWave,
  type StagePosition,
  type Stage,
  type StagePlan,
  type ClusterProgress,
} from '../../src/runtime/stages/waves.ts';

/** What the caller supplies: how the change is made, and how a cluster's health is known. */
export interface StagedChange {
  progressOf(cluster: string): ClusterProgress;
  /** Starts the change on `position.waitingFor`. */
  update(position: StagePosition): Promise<void>;
  /** Reports the position, and returns when a cluster's progress may have changed or a soak has ended. */
  wait(position: StagePosition): Promise<void>;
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

export async function runStages(
  plan: StagePlan,
  from: ResumePoint,
  change: StagedChange,
): Promise<StagesResult> {
  const passed = [...from.passed];
  const everyCluster = plan.stages.flatMap(({ clusters }) => clusters);
  const progressOf = (cluster: string): ClusterProgress =>
    plan.skipped.includes(cluster) ? 'skipped' : change.progressOf(cluster);
  const allThatAre = (progress: ClusterProgress): string[] =>
    everyCluster.filter((cluster) => progressOf(cluster) === progress);
  const isWithinBudget = (): boolean => allThatAre('failed').length <= plan.maxFailures;

  /** Returns only if too many clusters fail. An approval changes the inputs, which starts a new pass. */
  async function awaitApproval({ name }: Stage): Promise<void> {
    while (isWithinBudget()) await change.wait({ passed, stage: name, step: 'AwaitingApproval' });
  }

  /** The unhealthy clusters of earlier stages, if their failure would exceed `maxFailures`. */
  function unhealthyBefore(stage: Stage): string[] {
    const earlier = plan.stages
      .slice(0, plan.stages.indexOf(stage))
      .flatMap(({ clusters }) => clusters);
    const unhealthy = earlier.filter((cluster) => progressOf(cluster) === 'updating');
    return unhealthy.length + allThatAre('failed').length > plan.maxFailures ? unhealthy : [];
  }

  /** True if any of its clusters had to be updated, or was not healthy. */
  async function updateClusters(stage: Stage): Promise<boolean> {
    const position: StagePosition = { passed, stage: stage.name, step: 'Updating' };
    let wasUnhealthy = false;
    while (isWithinBudget()) {
      const unhealthyEarlier = unhealthyBefore(stage);
      const wave = nextWave(stage, progressOf);
      const isBlocked = wave.next === 'blocked';
      wasUnhealthy ||= wave.next === 'update' || wave.next === 'wait';
      if (unhealthyEarlier.length > 0) {
        await change.wait({ ...position, waitingFor: unhealthyEarlier });
      } else if (wave.next === 'done' || (isBlocked && passed.includes(stage.name))) break;
      else if (wave.next === 'update') {
        await change.update({ ...position, waitingFor: wave.clusters });
      } else await change.wait({ ...position, waitingFor: wave.clusters, isBlocked });
    }
    return wasUnhealthy;
  }

  /** The soak starts when every cluster is healthy, and starts again if one becomes unhealthy. */
  async function updateAndSoak(stage: Stage): Promise<void> {
    const { name, soakSeconds } = stage;
    const needsNoSoak =
      soakSeconds === 0 || passed.includes(name) || plan.skipped.includes(soakOf(name));
    let soakingSince = from.stage === name ? from.soakingSince : undefined;
    for (;;) {
      if (await updateClusters(stage)) soakingSince = undefined;
      soakingSince ??= Date.now();
      const soakEndsAt = soakingSince + soakSeconds * 1000;
      if (needsNoSoak || !isWithinBudget() || change.checkedAt >= soakEndsAt) return;
      await change.wait({ passed, stage: name, step: 'Soaking', soakingSince, soakEndsAt });
    }
  }

  const last = plan.stages.findLast(({ clusters }) => clusters.length > 0);
  for (const stage of plan.stages) {
    const isNew = !passed.includes(stage.name);
    // An empty stage needs its approval too: a cluster that joins it later gets the change at once.
    if (stage.requireApproval && isNew && !plan.approved.includes(stage.name)) {
      await awaitApproval(stage);
    }
    if (stage.clusters.length > 0) await updateAndSoak(stage);
    // Whatever `maxFailures` allows, a change that is healthy nowhere must not become the last good one.
    const isHealthyNowhere =
      stage === last && allThatAre('healthy').length === 0 && allThatAre('failed').length > 0;
    if (!isWithinBudget() || isHealthyNowhere) {
      return { passed, failure: { stage: stage.name, clusters: allThatAre('failed') } };
    }
    if (isNew && stage.clusters.length > 0) passed.push(stage.name);
  }
  return { passed };
}
