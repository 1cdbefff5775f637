// What a workflow is told of a rollout, and how it words where the rollout stands.
import type { Progress } from '../../api/rollout.ts';
import { isUnderway, type Report } from '../../api/status.ts';
import { formatList, truncate } from '../../common/text.ts';
import type { StagePosition, StagePlan } from '../../runtime/stages/waves.ts';
import type { SyncResults } from '../sync/sync-result.ts';

export interface RolloutPlan extends StagePlan {
  revision: number;
  stableRevision?: number;
  serial: number;
  progress: Progress;
  deadlineSeconds: number;
  rollsBack: boolean;
  isPaused: boolean;
  /** Why the spec cannot become a revision. The one before it is then looked after. */
  specProblem?: { reason: string; message: string };
}

interface Named {
  kind: string;
  name: string;
  namespace?: string;
}

const commandFor = ({ kind, name, namespace }: Named, verb: string): string =>
  `"slipway ${verb} ${kind.toLowerCase()}/${name} -n ${namespace}"`;

const troubleOf = (clusters: readonly string[], results: SyncResults): string =>
  `${formatList(clusters)}: ${truncate(results[clusters[0] ?? '']?.message ?? 'it is not a target any more', 600)}`;

export function positionReport(
  { stage, step, waitingFor = [], soakEndsAt = 0, isBlocked }: StagePosition,
  { revision }: RolloutPlan,
  results: SyncResults,
  subject: Named,
): Report {
  const say = (reason: string, what: string): Report => ({
    state: 'Progressing',
    reason,
    message: `Revision ${revision}, stage ${stage}: ${what}`,
  });
  if (step === 'AwaitingApproval') {
    return say(step, `waiting for an approver to run ${commandFor(subject, 'approve')}`);
  }
  if (step === 'Soaking') return say(step, `soaking until ${new Date(soakEndsAt).toISOString()}`);
  return isBlocked && results[waitingFor[0] ?? '']?.outcome !== 'Retrying'
    ? say(
        'Blocked',
        `blocked until ${commandFor(subject, 'rollout skip')}, or a word from ${troubleOf(waitingFor, results)}`,
      )
    : say('Updating', `waiting for ${troubleOf(waitingFor, results)}`);
}

export function causeOfFailure(
  failed: readonly string[],
  { deadlineSeconds }: RolloutPlan,
  results: SyncResults,
): string {
  const { outcome, copy } = results[failed[0] ?? ''] ?? {};
  const isLate = outcome !== 'Refused' && copy?.health !== 'Degraded';
  return troubleOf(failed, results) + (isLate ? `, after ${deadlineSeconds} s` : '');
}

const failureOf = ({ revision }: RolloutPlan, { stage, cause }: Progress): string =>
  `Revision ${revision} ${stage ? `failed in stage ${stage}` : 'is not in force'} (${cause})`;

export const rollbackReport = (plan: RolloutPlan, progress: Progress): Report => ({
  state: 'Progressing',
  reason: 'RollingBack',
  message: `${failureOf(plan, progress)}. Returning ${formatList(progress.waitingFor ?? []) || 'every cluster'} to revision ${plan.stableRevision}`,
});

/** `delivery` says how the clusters stand with whatever they hold. */
export function outcomeReport(
  plan: RolloutPlan,
  progress: Progress,
  delivery: Report<unknown>,
  subject: Named,
): Report {
  const { revision, stableRevision } = plan;
  const { state, reason, message, reviewAt } = delivery;
  if (progress.phase === 'RolledBack') {
    return {
      state: 'Stalled',
      reason: 'RolledBack',
      message: `${failureOf(plan, progress)}, and revision ${stableRevision} is back. Change the spec, or try it again with ${commandFor(subject, 'retry')}. ${message}`,
    };
  }
  if (progress.phase === 'Failed') {
    const back = stableRevision
      ? `, or go back with ${commandFor(subject, 'rollout undo')}`
      : '; there is no good revision to go back to';
    return {
      state: 'Stalled',
      reason: 'RolloutFailed',
      message: `${failureOf(plan, progress)}, and has stopped. Change the spec, or go on with ${commandFor(subject, 'rollout resume')}${back}`,
    };
  }
  if (progress.phase === 'Progressing' && plan.isPaused) {
    return {
      state: 'Paused',
      reason: 'RolloutPaused',
      message: `Revision ${revision} goes no further until ${commandFor(subject, 'rollout resume')}`,
    };
  }
  return { state, reason, reviewAt, message: `Revision ${revision}: ${message}` };
}

export const withSpecProblem = (report: Report, { specProblem: fault }: RolloutPlan): Report =>
  fault
    ? {
        ...report,
        ...(!isUnderway(report.state) && { state: 'Stalled', reason: fault.reason }),
        message: `${fault.message}. Meanwhile: ${report.message}`,
      }
    : report;
