import type { Progress } from '../../src/api/rollout.ts';
import type { Report } from '../../src/api/status.ts';
import { formatList } from '../../src/common/text.ts';
import { clusterProgressOf, deadlineOf } from '../../src/delivery/rollouts/cluster-state.ts';
import {
  causeOfFailure,
  outcomeReport,
  positionReport,
  rollbackReport,
  withSpecProblem,
  type RolloutPlan,
} from '../../src/delivery/rollouts/rollout-plan.ts';
import { summarizeDelivery, type DeliveryDetails } from '../../src/delivery/status/summary.ts';
import type { ClusterProgress, StagePosition } from '../../src/runtime/stages/waves.ts';
import type { DeliveryKind } from '../../temporal/contract.ts';
import type { Pass } from '../runtime/lifecycle.ts';
import { runStages, type StagedChange } from '../runtime/stages.ts';
import { localActivity } from './activities.ts';
import type { MemberSync } from './member-sync.ts';

const CLUSTERS_NAMED = 100;

/** Takes the spec's revision through its stages, and back if it fails. It goes on from where status says it is. */
export async function rollOut(
  pass: Pass<DeliveryKind>,
  courier: MemberSync,
): Promise<Report<DeliveryDetails>> {
  const plan = await localActivity('Plan the rollout').planRollout(pass.precondition);
  const rollout = new Rollout(pass, courier, plan);
  await courier.sync('Look at every member');
  return courier.attend(async () => {
    if (rollout.phase === 'Progressing') await rollout.goForward();
    if (rollout.phase === 'RollingBack') await rollout.goBack();
    return rollout.settle();
  });
}

class Rollout implements StagedChange {
  checkedAt = Date.now();
  readonly #pass: Pass<DeliveryKind>;
  readonly #courier: MemberSync;
  readonly #plan: RolloutPlan;
  #progress: Progress;
  #serial: number;
  #hasMoved = false;

  constructor(pass: Pass<DeliveryKind>, courier: MemberSync, plan: RolloutPlan) {
    this.#pass = pass;
    this.#courier = courier;
    this.#plan = plan;
    this.#progress = plan.progress;
    this.#serial = plan.serial;
  }

  get phase(): Progress['phase'] {
    return this.#progress.phase;
  }

  async goForward(): Promise<void> {
    const { isPaused, stages, revision, stableRevision, rollsBack } = this.#plan;
    const { soakingSince, ...progress } = this.#progress;
    // Nobody judges a paused rollout, so its soak starts again afterwards.
    if (isPaused) return this.#moveTo(progress);
    if (stages.every(({ clusters }) => clusters.length === 0)) return;

    const from = { ...progress, soakingSince: soakingSince ? Date.parse(soakingSince) : undefined };
    const { passed, failure } = await runStages(this.#plan, from, this);
    if (failure) {
      const cause = causeOfFailure(failure.clusters, this.#plan, this.#courier.results);
      const phase = rollsBack && stableRevision ? 'RollingBack' : 'Failed';
      return this.#moveTo({
        phase,
        passed,
        stage: failure.stage,
        cause,
        waitingFor: failure.clusters.slice(0, CLUSTERS_NAMED),
      });
    }
    this.#moveTo({ phase: 'Complete', passed });
    const message = `Revision ${revision} has passed every stage`;
    await this.#give(this.#notAt(revision), revision, {
      state: 'Progressing',
      reason: 'RolloutComplete',
      message,
    });
  }

  async goBack(): Promise<void> {
    const sayWaitingFor = (clusters: string[]): Report => {
      this.#moveTo({ ...this.#progress, waitingFor: clusters.slice(0, CLUSTERS_NAMED) });
      return rollbackReport(this.#plan, this.#progress);
    };
    const touched = this.#notAt(this.#plan.stableRevision);
    await this.#give(touched, this.#plan.stableRevision, sayWaitingFor(touched));
    while (this.#updating().length > 0) await this.#awaitNews(sayWaitingFor(this.#updating()));
    this.#moveTo({ ...this.#progress, phase: 'RolledBack', waitingFor: undefined });
  }

  async settle(): Promise<Report<DeliveryDetails>> {
    const { precondition } = this.#pass;
    const outcome = (): Report =>
      outcomeReport(
        this.#plan,
        this.#progress,
        summarizeDelivery(this.#courier.results, precondition.namespace, Date.now()),
        precondition,
      );
    while (this.#courier.stragglers.length > 0) {
      await this.#courier.awaitNews(() => this.#report({ ...outcome(), state: 'Progressing' }));
    }
    return this.#detailed(outcome());
  }

  progressOf(cluster: string): ClusterProgress {
    const { revision, stableRevision, deadlineSeconds } = this.#plan;
    const trial = {
      revision: this.phase === 'RollingBack' ? stableRevision : revision,
      deadlineSeconds,
    };
    return clusterProgressOf(this.#courier.results[cluster], trial, this.checkedAt);
  }

  async update(position: StagePosition): Promise<void> {
    const { revision } = this.#plan;
    const clusters = position.waitingFor ?? [];
    this.#standAt(position);
    const message = `Revision ${revision}, stage ${position.stage}: updating ${formatList(clusters)}`;
    await this.#give(clusters, revision, { state: 'Progressing', reason: 'Updating', message });
  }

  async wait(position: StagePosition): Promise<void> {
    this.#standAt(position);
    await this.#awaitNews(
      positionReport(position, this.#plan, this.#courier.results, this.#pass.precondition),
      position,
    );
  }

  /** The assignment is on the hub before any member hears of it, and delivery reads it from there. */
  async #give(clusters: string[], revision: number | undefined, report: Report): Promise<void> {
    this.#courier.assign(clusters, revision);
    this.#hasMoved = true;
    await this.#report(report);
    await this.#courier.sync(`Give revision ${revision} to ${formatList(clusters, 3)}`, clusters);
  }

  /** No cluster fails by a deadline, and no soak ends, without a fresh look. */
  async #awaitNews(
    report: Report,
    { stage, soakEndsAt = Infinity }: Partial<StagePosition> = {},
  ): Promise<void> {
    const { stages, deadlineSeconds } = this.#plan;
    const { results } = this.#courier;
    const deadlines = this.#updating().map((name) => ({
      name,
      at: deadlineOf(results[name], deadlineSeconds) ?? Infinity,
    }));
    await this.#courier.awaitNews(() => this.#report(report), {
      at: Math.min(soakEndsAt, ...deadlines.map(({ at }) => at)),
      summary:
        soakEndsAt < Infinity
          ? `Soak stage ${stage}`
          : `Wait for ${formatList(this.#updating(), 3)} to be healthy`,
      lookAt: () => {
        this.checkedAt = Date.now();
        const soaked =
          this.checkedAt >= soakEndsAt ? stages.find(({ name }) => name === stage)?.clusters : [];
        return [
          ...(soaked ?? []),
          ...deadlines.filter(({ at }) => at <= this.checkedAt).map(({ name }) => name),
        ];
      },
    });
  }

  #updating(): string[] {
    return Object.keys(this.#courier.results).filter(
      (name) => this.progressOf(name) === 'updating',
    );
  }

  #notAt(revision: number | undefined): string[] {
    return Object.entries(this.#courier.results).flatMap(([name, { copy }]) =>
      copy && copy.revision !== revision ? [name] : [],
    );
  }

  #standAt({ passed, stage, step, soakingSince, waitingFor }: StagePosition): void {
    this.#moveTo({
      phase: 'Progressing',
      passed: [...passed],
      stage,
      step,
      soakingSince: soakingSince === undefined ? undefined : new Date(soakingSince).toISOString(),
      waitingFor: waitingFor?.slice(0, CLUSTERS_NAMED),
    });
  }

  #moveTo(progress: Progress): void {
    this.#hasMoved ||= JSON.stringify(progress) !== JSON.stringify(this.#progress);
    this.#progress = progress;
  }

  #report(report: Report): Promise<void> {
    return this.#pass.report(this.#detailed(report));
  }

  #detailed(report: Report): Report<DeliveryDetails> {
    const after = this.#serial;
    if (this.#hasMoved) this.#serial++;
    this.#hasMoved = false;
    const update = {
      after,
      serial: this.#serial,
      progress: this.#progress,
      stages: this.#plan.stages,
    };
    return {
      ...withSpecProblem(report, this.#plan),
      details: { results: this.#courier.results, rollout: update },
    };
  }
}
