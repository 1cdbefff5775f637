// The reports of a rollout: where it is, why it waits, and how it ended.
import type { DeliveryKind, Subject } from '../../../temporal/contract.ts';
import type { LateGroup, Progress } from '../../api/rollout.ts';
import type { Report } from '../../api/status.ts';
import { formatList, truncate } from '../../common/text.ts';
import type { StagePosition } from '../../runtime/stages/waves.ts';
import {
  AWAITING_DEPENDENCY,
  awaitingDependency,
  firstResultOf,
  type SyncResults,
} from '../sync/sync-result.ts';
import { isUnjudged } from './cluster-progress.ts';
import type { RolloutPlan } from './rollout-plan.ts';

const commandFor = ({ kind, name, namespace }: Subject<DeliveryKind>, verb: string): string =>
  `"slipway ${verb} ${kind.toLowerCase()}/${name} -n ${namespace}"`;

/** The clusters' names, and the message of the first. */
function describeClusters(clusters: readonly string[], results: SyncResults): string {
  const message = firstResultOf(results, clusters)?.message ?? 'it is not a target any more';
  return `${formatList(clusters)}: ${truncate(message, 600)}`;
}

export function positionReport(
  { stage, step, waitingFor = [], soakEndsAt, isBlocked }: StagePosition,
  { revision, deadlineSeconds }: RolloutPlan,
  results: SyncResults,
  subject: Subject<DeliveryKind>,
  now: number,
): Report {
  const report = (reason: string, activity: string): Report => ({
    state: 'Progressing',
    reason,
    message: `Revision ${revision}, stage ${stage}: ${activity}`,
  });
  if (step === 'AwaitingApproval') {
    return report(step, `waiting for an approver to run ${commandFor(subject, 'approve')}`);
  }
  if (soakEndsAt !== undefined) {
    return report('Soaking', `soaking until ${new Date(soakEndsAt).toISOString()}`);
  }
  const clusters = describeClusters(waitingFor, results);
  const skip = commandFor(subject, 'rollout skip');
  const waitsFor = isBlocked && firstResultOf(results, waitingFor)?.copy?.waitsFor;
  if (waitsFor) {
    return report(
      AWAITING_DEPENDENCY,
      `${formatList(waitingFor)}: ${awaitingDependency(waitsFor).message}. To go on with the other clusters, run ${skip}`,
    );
  }
  const unjudged = waitingFor.filter((name) => isUnjudged(results[name], deadlineSeconds, now));
  if (unjudged.length > 0) {
    return report(
      'Blocked',
      `blocked, and not rolled back, because health cannot be judged on ${describeClusters(unjudged, results)}. To go on regardless, run ${skip}`,
    );
  }
  if (isBlocked && firstResultOf(results, waitingFor)?.outcome !== 'Retrying') {
    return report('Blocked', `blocked until you run ${skip} or an answer comes from ${clusters}`);
  }
  return report('Updating', `waiting for ${clusters}`);
}

export function causeOfFailure(
  failed: readonly string[],
  { deadlineSeconds }: RolloutPlan,
  results: SyncResults,
): string {
  const { outcome, copy } = firstResultOf(results, failed) ?? {};
  const hasMissedDeadline = outcome !== 'Refused' && copy?.health !== 'Degraded';
  const cause = describeClusters(failed, results);
  return hasMissedDeadline ? `${cause}, after ${deadlineSeconds} s` : cause;
}

const describeFailure = ({ revision }: RolloutPlan, { stage, cause }: Progress): string =>
  `Revision ${revision} ${stage ? `failed in stage ${stage}` : 'is not in force'} (${cause})`;

export function rollbackReport(plan: RolloutPlan, progress: Progress): Report {
  const clusters = formatList(progress.waitingFor ?? []) || 'every cluster';
  return {
    state: 'Progressing',
    reason: 'RollingBack',
    message: `${describeFailure(plan, progress)}. Returning ${clusters} to revision ${plan.stableRevision}`,
  };
}

/** The report when the rollout has nothing more to do. `delivery` sums up the clusters, whichever revision each holds. */
export function outcomeReport(
  plan: RolloutPlan,
  progress: Progress,
  delivery: Report<unknown>,
  subject: Subject<DeliveryKind>,
): Report {
  const { revision, stableRevision } = plan;
  const { state, reason, message, wakeAt } = delivery;
  if (progress.phase === 'RolledBack') {
    return {
      state: 'Stalled',
      reason: 'RolledBack',
      message: `${describeFailure(plan, progress)}, and revision ${stableRevision} is back. Change the spec, or try it again with ${commandFor(subject, 'retry')}. ${message}`,
    };
  }
  if (progress.phase === 'Failed') {
    const undo = stableRevision
      ? `, or go back with ${commandFor(subject, 'rollout undo')}`
      : '; there is no good revision to go back to';
    return {
      state: 'Stalled',
      reason: 'RolloutFailed',
      message: `${describeFailure(plan, progress)}, and has stopped. Change the spec, or go on with ${commandFor(subject, 'rollout resume')}${undo}`,
    };
  }
  if (progress.phase === 'Progressing' && plan.isPaused) {
    return {
      state: 'Paused',
      reason: 'RolloutPaused',
      message: `Revision ${revision} goes no further until you run ${commandFor(subject, 'rollout resume')}`,
    };
  }
  return { state, reason, wakeAt, message: `Revision ${revision}: ${message}` };
}

const describeLateFailure = ({ stableRevision }: RolloutPlan, cause: string | undefined): string =>
  `Revision ${stableRevision} failed where it arrived after its rollout (${cause})`;

export const lateRollbackReport = (
  plan: RolloutPlan,
  { clusters, rolledBackTo, cause }: LateGroup,
): Report => ({
  state: 'Progressing',
  reason: 'RollingBack',
  message: `${describeLateFailure(plan, cause)}. Returning ${formatList(clusters)} to revision ${rolledBackTo}`,
});

/** The report of a complete rollout that has failed on late clusters, or undefined if it has not. */
export function lateFailureReport(
  plan: RolloutPlan,
  { late, stopped }: { late: readonly LateGroup[]; stopped: readonly string[] },
  results: SyncResults,
  subject: Subject<DeliveryKind>,
): Report | undefined {
  const rolledBack = late.filter(({ rolledBackTo }) => rolledBackTo !== undefined);
  const [first] = rolledBack;
  if (first) {
    const names = formatList(rolledBack.flatMap(({ clusters }) => clusters));
    return {
      state: 'Stalled',
      reason: 'RolledBack',
      message: `${describeLateFailure(plan, first.cause)}, and was rolled back on ${names}. Other clusters keep it. Change the spec, or try it again with ${commandFor(subject, 'retry')}`,
    };
  }
  if (stopped.length === 0) return undefined;
  const why = plan.rollsBack ? 'there is no good revision to go back to' : 'onFailure is Pause';
  return {
    state: 'Stalled',
    reason: 'RolloutFailed',
    message: `${describeLateFailure(plan, causeOfFailure(stopped, plan, results))}, and stays there because ${why}. Repair the cluster, or change the spec`,
  };
}
