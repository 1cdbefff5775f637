import type { LateGroup, Progress } from '../../src/api/rollout.ts';
import type { Report } from '../../src/api/status.ts';
import { formatList } from '../../src/common/text.ts';
import {
  clusterProgressOf,
  isAwaited,
  type RolloutGoal,
} from '../../src/delivery/rollouts/cluster-progress.ts';
import { lateAtCompletion, lateGroupOf } from '../../src/delivery/rollouts/late-clusters.ts';
import { reviewLate, type LateReview } from '../../src/delivery/rollouts/late-review.ts';
import { nextCheckOf } from '../../src/delivery/rollouts/next-check.ts';
import type { RolloutPlan } from '../../src/delivery/rollouts/rollout-plan.ts';
import { RolloutRecord } from '../../src/delivery/rollouts/rollout-record.ts';
import {
  causeOfFailure,
  lateFailureReport,
  lateRollbackReport,
  outcomeReport,
  positionReport,
  rollbackReport,
} from '../../src/delivery/rollouts/rollout-reports.ts';
import { summarizeDelivery, type DeliveryDetails } from '../../src/delivery/status/summary.ts';
import type { ClusterProgress, StagePosition } from '../../src/runtime/stages/waves.ts';
import type { DeliveryKind } from '../../temporal/contract.ts';
import { mustStartOver, type Pass, type StartOver } from '../runtime/lifecycle.ts';
import { runStages, type StagedChange } from '../runtime/stages.ts';
import { localActivity } from './activities.ts';
import type { MemberSync } from './member-sync.ts';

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
  readonly #record: RolloutRecord;
  #plan: RolloutPlan;

  constructor(pass: Pass<DeliveryKind>, sync: MemberSync, plan: RolloutPlan) {
    this.#pass = pass;
    this.#sync = sync;
    this.#plan = plan;
    this.#record = new RolloutRecord(plan);
  }

  get phase(): Progress['phase'] {
    return this.#record.progress.phase;
  }

  async rollForward(): Promise<StartOver | undefined> {
    const { isPaused, stages, revision, stableRevision, rollsBack } = this.#plan;
    const { soakingSince, ...progress } = this.#record.progress;
    // Health is not followed while a rollout is paused, so its soak starts again afterwards.
    if (isPaused) this.#record.setProgress(progress);
    if (isPaused || stages.every(({ clusters }) => clusters.length === 0)) return undefined;

    const from = { ...progress, soakingSince: soakingSince ? Date.parse(soakingSince) : undefined };
    const result = await runStages(this.#plan, from, this);
    if (mustStartOver(result)) return result;
    const { passed, failure } = result;
    if (failure) {
      this.#record.setProgress({
        phase: rollsBack && stableRevision ? 'RollingBack' : 'Failed',
        passed,
        stage: failure.stage,
        cause: causeOfFailure(failure.clusters, this.#plan, this.#sync.results),
        waitingFor: failure.clusters,
      });
      return undefined;
    }
    this.#record.setProgress({ phase: 'Complete', passed });
    this.#record.late = lateAtCompletion(this.#sync.results, this.#plan, this.#record.late);
    this.#plan = { ...this.#plan, stableRevision: revision };
    return this.#deliverRevision(revision, this.#clustersNotAt(revision), {
      state: 'Progressing',
      reason: 'RolloutComplete',
      message: `Revision ${revision} has passed every stage`,
    });
  }

  async rollBack(): Promise<StartOver | undefined> {
    const { stableRevision } = this.#plan;
    const changed = this.#clustersNotAt(stableRevision).filter(
      (name) =>
        this.#sync.results[name]?.copy?.revision !==
        (lateGroupOf(this.#record.late, name)?.rolledBackTo ?? stableRevision),
    );
    this.#record.setWaitingFor(changed);
    let startOver = await this.#deliverRevision(stableRevision, changed, this.#rollbackReport());
    while (!startOver && this.#awaitedClusters().length > 0) {
      this.#record.setWaitingFor(this.#awaitedClusters());
      startOver = await this.#waitForChange(this.#rollbackReport(), this.#awaitedClusters());
    }
    if (startOver) return startOver;
    this.#record.setProgress({
      ...this.#record.progress,
      phase: 'RolledBack',
      waitingFor: undefined,
    });
    return undefined;
  }

  /** Waits for the late clusters and for those that are still being retried, and returns the pass's last report. */
  async finish(): Promise<Report<DeliveryDetails> | StartOver> {
    for (;;) {
      const review = this.#reviewLate();
      const outcome = this.#outcome(review);
      const isBusy = review.awaited.length + this.#sync.pendingRetries.length > 0;
      if (!isBusy && review.rollbacks.length === 0) return this.#nextReport(outcome);
      const startOver = await (review.rollbacks.length > 0
        ? this.#rollBackLate(review.rollbacks)
        : this.#waitForChange({ ...outcome, state: 'Progressing' }, review.awaited));
      if (startOver) return startOver;
    }
  }

  progressOf(cluster: string): ClusterProgress {
    return clusterProgressOf(this.#sync.results[cluster], this.#goal, this.checkedAt);
  }

  update(position: StagePosition): Promise<StartOver | undefined> {
    const { revision } = this.#plan;
    const clusters = position.waitingFor ?? [];
    this.#record.setPosition(position);
    return this.#deliverRevision(revision, clusters, {
      state: 'Progressing',
      reason: 'Updating',
      message: `Revision ${revision}, stage ${position.stage}: updating ${formatList(clusters)}`,
    });
  }

  /** A stage may wait for days, and meanwhile a late cluster may return to the last good revision. */
  wait(position: StagePosition): Promise<StartOver | undefined> {
    this.#record.setPosition(position);
    const { rollbacks, awaited } = this.#reviewLate();
    if (rollbacks.length > 0) return this.#rollBackLate(rollbacks);
    const { results } = this.#sync;
    return this.#waitForChange(
      positionReport(position, this.#plan, results, this.#pass.precondition, this.checkedAt),
      [...this.#awaitedClusters(), ...awaited],
      position,
    );
  }

  get #goal(): RolloutGoal {
    const { revision, stableRevision, deadlineSeconds } = this.#plan;
    return { revision: this.phase === 'RollingBack' ? stableRevision : revision, deadlineSeconds };
  }

  #reviewLate(): LateReview {
    const review = reviewLate(this.#record.late, this.#sync.results, this.#plan, this.checkedAt);
    this.#record.late = review.late;
    return review;
  }

  async #rollBackLate(groups: readonly LateGroup[]): Promise<StartOver | undefined> {
    // One report records all of the rollbacks, so it must assign all of them.
    for (const { clusters, rolledBackTo } of groups) this.#sync.assign(clusters, rolledBackTo);
    for (const group of groups) {
      const report = lateRollbackReport(this.#plan, group);
      const startOver = await this.#deliverRevision(group.rolledBackTo, group.clusters, report);
      if (startOver) return startOver;
    }
    return undefined;
  }

  #outcome(review: LateReview): Report {
    const { precondition } = this.#pass;
    const { results } = this.#sync;
    const delivery = summarizeDelivery(results, precondition.namespace, Date.now());
    return (
      (this.phase === 'Complete' && lateFailureReport(this.#plan, review, results, precondition)) ||
      outcomeReport(this.#plan, this.#record.progress, delivery, precondition)
    );
  }

  /** The assignment is written to status first. Delivery reads it from there, and not from the workflow. */
  async #deliverRevision(
    revision: number | undefined,
    clusters: string[],
    report: Report,
  ): Promise<StartOver | undefined> {
    this.#sync.assign(clusters, revision);
    this.#record.noteAssignment();
    await this.#report(report);
    return this.#sync.tryOnce(`Give revision ${revision} to ${formatList(clusters, 3)}`, clusters);
  }

  #waitForChange(
    report: Report,
    awaited: readonly string[],
    position: Partial<StagePosition> = {},
  ): Promise<StartOver | undefined> {
    const next = nextCheckOf(awaited, position, this.#plan, this.#sync.results, Date.now());
    return this.#sync.waitForChange(() => this.#report(report), {
      at: next.at,
      summary: next.summary,
      clustersDue: () => {
        this.checkedAt = Date.now();
        return next.clustersDueAt(this.checkedAt);
      },
    });
  }

  #awaitedClusters(): string[] {
    const { results } = this.#sync;
    return Object.keys(results).filter((name) =>
      isAwaited(results[name], this.#goal, this.checkedAt),
    );
  }

  #clustersNotAt(revision: number | undefined): string[] {
    return Object.entries(this.#sync.results)
      .filter(([, { copy }]) => copy && copy.revision !== revision)
      .map(([name]) => name);
  }

  #rollbackReport(): Report {
    return rollbackReport(this.#plan, this.#record.progress);
  }

  #report(report: Report): Promise<void> {
    return this.#pass.report(this.#nextReport(report));
  }

  /** Adds the results and the progress. The report must be written. */
  #nextReport(report: Report): Report<DeliveryDetails> {
    const rollout = { ...this.#record.nextUpdate(), stages: this.#plan.stages };
    return {
      ...report,
      details: { results: this.#sync.results, rollout },
    };
  }
}
