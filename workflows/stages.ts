// Takes any change through a fleet in stages. What the change is, and what healthy means, is the campaign's.
import { soakOf } from '../src/domain/steering.ts';
import {
  nextWave,
  type Position,
  type Stage,
  type StagePlan,
  type Standing,
} from '../src/domain/waves.ts';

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

  /** False if it had nothing to do or to wait for. */
  async function updateClusters(stage: Stage): Promise<boolean> {
    for (let hasWorked = false; ; hasWorked = true) {
      const wave = nextWave(stage, standingOf);
      const isBlocked = wave.next === 'blocked';
      if (!isWithinBudget() || wave.next === 'done' || (isBlocked && passed.includes(stage.name))) {
        return hasWorked;
      }
      const position: Position = {
        passed,
        stage: stage.name,
        step: 'Updating',
        waitingFor: wave.clusters,
        isBlocked,
      };
      await (wave.next === 'update' ? campaign.update(position) : campaign.wait(position));
    }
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

  const stages = plan.stages.filter(({ clusters }) => clusters.length > 0);
  for (const stage of stages) {
    const isNew = !passed.includes(stage.name);
    if (stage.requireApproval && isNew && !plan.approved.includes(stage.name)) {
      await awaitApproval(stage);
    }
    await updateAndSoak(stage);
    // Whatever the budget, a change that is healthy nowhere must not become the last good one.
    const isHopeless =
      stage === stages.at(-1) &&
      allThatAre('healthy').length === 0 &&
      allThatAre('failed').length > 0;
    if (!isWithinBudget() || isHopeless) {
      return { passed, failure: { stage: stage.name, clusters: allThatAre('failed') } };
    }
    if (isNew) passed.push(stage.name);
  }
  return { passed };
}
