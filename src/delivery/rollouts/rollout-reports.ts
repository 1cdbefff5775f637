// The reports of a rollout: where it is, why it waits, and how it ended.
import type { DeliveryKind, Subject } from '../../../temporal/contract.ts';
import type { Progress } from '../../api/rollout.ts';
import { isUnderway, type Report } from '../../api/status.ts';
import { formatList, truncate } from '../../common/text.ts';
import type { StagePosition } from '../../runtime/stages/waves.ts';
import { firstResultOf, type SyncResults } from '../sync/sync-result.ts';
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
  { revision }: RolloutPlan,
  results: SyncResults,
  subject: Subject<DeliveryKind>,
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
  if (isBlocked && firstResultOf(results, waitingFor)?.outcome !== 'Retrying') {
    const skip = commandFor(subject, 'rollout skip');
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

/** Puts an invalid spec first in the message. The object stalls on it once the earlier revision has settled. */
export function withSpecProblem(report: Report, { specProblem }: RolloutPlan): Report {
  if (!specProblem) return report;
  const message = `${specProblem.message}. Meanwhile: ${report.message}`;
  return isUnderway(report.state)
    ? { ...report, message }
    : { ...report, state: 'Stalled', reason: specProblem.reason, message };
}
