// Takes any change through a fleet in stages. What the change is, and what healthy means, is the campaign's.
import { soakOf } from '../../src/runtime/stages/controls.ts';
import {
  nextWave,
  type Position,
  type Stage,
  type StagePlan,
  type Standing,
} from '../../src/runtime/stages/waves.ts';

export interface Campaign {
  standingOf(cluster: string): Standing;
  /** Starts the change on `position.waitingFor`. */
  update(position: Position): Promise<void>;
  /** Says where it stands, and returns when that may have changed: at the end of a soak at the latest. */
  wait(position: Position): Promise<void>;
  /** The last moment for which `standingOf` is known to hold. */
  readonly knownAt: number;
}

/** Where an earlier pass had come to. */
export interface Resumption {
  passed: readonly string[];
  stage?: string;
  soakingSince?: number;
}

export interface Result {
  passed: string[];
  failure?: { stage: string; clusters: string[] };
}

export async function passStages(
  plan: StagePlan,
  from: Resumption,
  campaign: Campaign,
): Promise<Result> {
  const passed = [...from.passed];
  const everyCluster = plan.stages.flatMap(({ clusters }) => clusters);
  const standingOf = (cluster: string): Standing =>
    plan.skipped.includes(cluster) ? 'skipped' : campaign.standingOf(cluster);
  const allThatAre = (standing: Standing): string[] =>
    everyCluster.filter((cluster) => standingOf(cluster) === standing);
  const isWithinBudget = (): boolean => allThatAre('failed').length <= plan.maxFailures;

  /** It ends only in failure: an approval changes the inputs, which starts a new pass. */
  async function awaitApproval({ name }: Stage): Promise<void> {
    while (isWithinBudget()) await campaign.wait({ passed, stage: name, step: 'AwaitingApproval' });
  }

  /** Clusters that took the change in an earlier stage, and may yet fail the budget. */
  function relapsesBefore(stage: Stage): string[] {
    const earlier = plan.stages
      .slice(0, plan.stages.indexOf(stage))
      .flatMap(({ clusters }) => clusters);
    const ailing = earlier.filter((cluster) => standingOf(cluster) === 'updating');
    return ailing.length + allThatAre('failed').length > plan.maxFailures ? ailing : [];
  }

  /** True if any of its clusters had to be updated, or was not healthy. */
  async function updateClusters(stage: Stage): Promise<boolean> {
    const position: Position = { passed, stage: stage.name, step: 'Updating' };
    let hasLapsed = false;
    while (isWithinBudget()) {
      const relapses = relapsesBefore(stage);
      const wave = nextWave(stage, standingOf);
      const isBlocked = wave.next === 'blocked';
      hasLapsed ||= wave.next === 'update' || wave.next === 'wait';
      if (relapses.length > 0) await campaign.wait({ ...position, waitingFor: relapses });
      else if (wave.next === 'done' || (isBlocked && passed.includes(stage.name))) break;
      else if (wave.next === 'update') {
        await campaign.update({ ...position, waitingFor: wave.clusters });
      } else await campaign.wait({ ...position, waitingFor: wave.clusters, isBlocked });
    }
    return hasLapsed;
  }

  /** The time counts from when every cluster was healthy on this change, and anew after any lapse. */
  async function updateAndSoak(stage: Stage): Promise<void> {
    const { name, soakSeconds } = stage;
    const isExcused =
      soakSeconds === 0 || passed.includes(name) || plan.skipped.includes(soakOf(name));
    let soakingSince = from.stage === name ? from.soakingSince : undefined;
    for (;;) {
      if (await updateClusters(stage)) soakingSince = undefined;
      soakingSince ??= Date.now();
      const soakEndsAt = soakingSince + soakSeconds * 1000;
      if (isExcused || !isWithinBudget() || campaign.knownAt >= soakEndsAt) return;
      await campaign.wait({ passed, stage: name, step: 'Soaking', soakingSince, soakEndsAt });
    }
  }

  const last = plan.stages.findLast(({ clusters }) => clusters.length > 0);
  for (const stage of plan.stages) {
    const isNew = !passed.includes(stage.name);
    // Also with no clusters, since any that it gets after the change is complete take it unasked.
    if (stage.requireApproval && isNew && !plan.approved.includes(stage.name)) {
      await awaitApproval(stage);
    }
    if (stage.clusters.length > 0) await updateAndSoak(stage);
    // Whatever the budget, a change that is healthy nowhere must not become the last good one.
    const isHopeless =
      stage === last && allThatAre('healthy').length === 0 && allThatAre('failed').length > 0;
    if (!isWithinBudget() || isHopeless) {
      return { passed, failure: { stage: stage.name, clusters: allThatAre('failed') } };
    }
    if (isNew && stage.clusters.length > 0) passed.push(stage.name);
  }
  return { passed };
}
