import type { Progress } from '../../src/api/rollout.ts';
import type { Report } from '../../src/api/status.ts';
import { formatList } from '../../src/common/text.ts';
import { clusterProgressOf, deadlineOf } from '../../src/delivery/rollouts/cluster-progress.ts';
import type { RolloutPlan } from '../../src/delivery/rollouts/rollout-plan.ts';
import {
  causeOfFailure,
  outcomeReport,
  positionReport,
  rollbackReport,
  withSpecProblem,
} from '../../src/delivery/rollouts/rollout-reports.ts';
import { summarizeDelivery, type DeliveryDetails } from '../../src/delivery/status/summary.ts';
import type { ClusterProgress, StagePosition } from '../../src/runtime/stages/waves.ts';
import type { DeliveryKind } from '../../temporal/contract.ts';
import { mustStartOver, type Pass, type StartOver } from '../runtime/lifecycle.ts';
import { runStages, type StagedChange } from '../runtime/stages.ts';
import { localActivity } from './activities.ts';
import type { MemberSync } from './member-sync.ts';

/** The most clusters that `status.rollout.waitingFor` names. */
const MAX_WAITING_FOR = 100;

/** Takes the spec's revision through its stages, and rolls it back if it fails. It resumes from `status.rollout`. */
export async function rollOut(
  pass: Pass<DeliveryKind>,
  sync: MemberSync,
): Promise<Report<DeliveryDetails> | StartOver> {
  const plan = await localActivity('Plan the rollout').planRollout(pass.precondition);
  const rollout = new Rollout(pass, sync, plan);
  let startOver = await sync.tryOnce('Check every member');
  if (!startOver && rollout.phase === 'Progressing') startOver = await rollout.rollForward();
  if (!startOver && rollout.phase === 'RollingBack') startOver = await rollout.rollBack();
  return startOver ?? rollout.finish();
}

class Rollout implements StagedChange {
  checkedAt = Date.now();
  readonly #pass: Pass<DeliveryKind>;
  readonly #sync: MemberSync;
  readonly #plan: RolloutPlan;
  #progress: Progress;
  /** The value of `status.rollout.serial` that the next report expects to find. */
  #serial: number;
  #hasUnreportedProgress = false;

  constructor(pass: Pass<DeliveryKind>, sync: MemberSync, plan: RolloutPlan) {
    this.#pass = pass;
    this.#sync = sync;
    this.#plan = plan;
    this.#progress = plan.progress;
    this.#serial = plan.serial;
  }

  get phase(): Progress['phase'] {
    return this.#progress.phase;
  }

  async rollForward(): Promise<StartOver | undefined> {
    const { isPaused, stages, revision, stableRevision, rollsBack } = this.#plan;
    const { soakingSince, ...progress } = this.#progress;
    // Health is not followed while a rollout is paused, so its soak starts again afterwards.
    if (isPaused) this.#setProgress(progress);
    if (isPaused || stages.every(({ clusters }) => clusters.length === 0)) return undefined;

    const from = { ...progress, soakingSince: soakingSince ? Date.parse(soakingSince) : undefined };
    const result = await runStages(this.#plan, from, this);
    if (mustStartOver(result)) return result;
    const { passed, failure } = result;
    if (failure) {
      this.#setProgress({
        phase: rollsBack && stableRevision ? 'RollingBack' : 'Failed',
        passed,
        stage: failure.stage,
        cause: causeOfFailure(failure.clusters, this.#plan, this.#sync.results),
        waitingFor: failure.clusters.slice(0, MAX_WAITING_FOR),
      });
      return undefined;
    }
    this.#setProgress({ phase: 'Complete', passed });
    return this.#deliverRevision(revision, this.#clustersNotAt(revision), {
      state: 'Progressing',
      reason: 'RolloutComplete',
      message: `Revision ${revision} has passed every stage`,
    });
  }

  async rollBack(): Promise<StartOver | undefined> {
    const { stableRevision } = this.#plan;
    const changed = this.#clustersNotAt(stableRevision);
    this.#setWaitingFor(changed);
    let startOver = await this.#deliverRevision(stableRevision, changed, this.#rollbackReport());
    while (!startOver && this.#updatingClusters().length > 0) {
      this.#setWaitingFor(this.#updatingClusters());
      startOver = await this.#waitForChange(this.#rollbackReport());
    }
    if (startOver) return startOver;
    this.#setProgress({ ...this.#progress, phase: 'RolledBack', waitingFor: undefined });
    return undefined;
  }

  /** Waits for the members that are still being retried, and returns the pass's last report. */
  async finish(): Promise<Report<DeliveryDetails> | StartOver> {
    const { precondition } = this.#pass;
    const outcome = (): Report => {
      const delivery = summarizeDelivery(this.#sync.results, precondition.namespace, Date.now());
      return outcomeReport(this.#plan, this.#progress, delivery, precondition);
    };
    while (this.#sync.pendingRetries.length > 0) {
      const startOver = await this.#sync.waitForChange(() =>
        this.#report({ ...outcome(), state: 'Progressing' }),
      );
      if (startOver) return startOver;
    }
    return this.#nextReport(outcome());
  }

  progressOf(cluster: string): ClusterProgress {
    const { revision, stableRevision, deadlineSeconds } = this.#plan;
    return clusterProgressOf(
      this.#sync.results[cluster],
      { revision: this.phase === 'RollingBack' ? stableRevision : revision, deadlineSeconds },
      this.checkedAt,
    );
  }

  update(position: StagePosition): Promise<StartOver | undefined> {
    const { revision } = this.#plan;
    const clusters = position.waitingFor ?? [];
    this.#setPosition(position);
    return this.#deliverRevision(revision, clusters, {
      state: 'Progressing',
      reason: 'Updating',
      message: `Revision ${revision}, stage ${position.stage}: updating ${formatList(clusters)}`,
    });
  }

  wait(position: StagePosition): Promise<StartOver | undefined> {
    this.#setPosition(position);
    return this.#waitForChange(
      positionReport(position, this.#plan, this.#sync.results, this.#pass.precondition),
      position,
    );
  }

  /** The assignment is written to status first. Delivery reads it from there, and not from the workflow. */
  async #deliverRevision(
    revision: number | undefined,
    clusters: string[],
    report: Report,
  ): Promise<StartOver | undefined> {
    this.#sync.assign(clusters, revision);
    this.#hasUnreportedProgress = true;
    await this.#report(report);
    return this.#sync.tryOnce(`Give revision ${revision} to ${formatList(clusters, 3)}`, clusters);
  }

  /** A cluster is checked again before its deadline fails it, and before its soak ends. */
  #waitForChange(
    report: Report,
    { stage, soakEndsAt = Infinity }: Partial<StagePosition> = {},
  ): Promise<StartOver | undefined> {
    const { stages, deadlineSeconds } = this.#plan;
    const updating = this.#updatingClusters();
    const deadlines = updating.map((name) => ({
      name,
      at: deadlineOf(this.#sync.results[name], deadlineSeconds) ?? Infinity,
    }));
    const soaking = stages.find(({ name }) => name === stage)?.clusters ?? [];
    return this.#sync.waitForChange(() => this.#report(report), {
      at: Math.min(soakEndsAt, ...deadlines.map(({ at }) => at)),
      summary:
        soakEndsAt < Infinity
          ? `Soak stage ${stage}`
          : `Wait for ${formatList(updating, 3)} to be healthy`,
      clustersDue: () => {
        this.checkedAt = Date.now();
        const overdue = deadlines.filter(({ at }) => at <= this.checkedAt).map(({ name }) => name);
        return this.checkedAt >= soakEndsAt ? [...soaking, ...overdue] : overdue;
      },
    });
  }

  #updatingClusters(): string[] {
    return Object.keys(this.#sync.results).filter((name) => this.progressOf(name) === 'updating');
  }

  #clustersNotAt(revision: number | undefined): string[] {
    return Object.entries(this.#sync.results)
      .filter(([, { copy }]) => copy && copy.revision !== revision)
      .map(([name]) => name);
  }

  #setPosition({ passed, stage, step, soakingSince, waitingFor }: StagePosition): void {
    this.#setProgress({
      phase: 'Progressing',
      passed: [...passed],
      stage,
      step,
      soakingSince: soakingSince === undefined ? undefined : new Date(soakingSince).toISOString(),
      waitingFor: waitingFor?.slice(0, MAX_WAITING_FOR),
    });
  }

  #setWaitingFor(clusters: string[]): void {
    this.#setProgress({ ...this.#progress, waitingFor: clusters.slice(0, MAX_WAITING_FOR) });
  }

  #setProgress(progress: Progress): void {
    this.#hasUnreportedProgress ||= JSON.stringify(progress) !== JSON.stringify(this.#progress);
    this.#progress = progress;
  }

  #rollbackReport(): Report {
    return rollbackReport(this.#plan, this.#progress);
  }

  #report(report: Report): Promise<void> {
    return this.#pass.report(this.#nextReport(report));
  }

  /** Adds the results and the progress. New progress takes the next serial, so the report must be written. */
  #nextReport(report: Report): Report<DeliveryDetails> {
    const after = this.#serial;
    if (this.#hasUnreportedProgress) this.#serial++;
    this.#hasUnreportedProgress = false;
    const { stages } = this.#plan;
    return {
      ...withSpecProblem(report, this.#plan),
      details: {
        results: this.#sync.results,
        rollout: { after, serial: this.#serial, progress: this.#progress, stages },
      },
    };
  }
}
