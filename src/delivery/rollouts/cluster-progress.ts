import { NOT_HANDED_OVER, TEAM_SETUP_REFUSED } from '../../api/tenancy.ts';
import { SAME_CLUSTER } from '../../members/identity/cluster-identity.ts';
import type { ClusterProgress } from '../../runtime/stages/waves.ts';
import { isInconclusive } from '../health/health.ts';
import {
  AWAITING_DEPENDENCY,
  NEWER_CONTENT,
  NOT_OPEN,
  STILL_DELIVERING,
  UNREACHABLE,
  type SyncOutcome,
  type SyncResult,
} from '../sync/sync-result.ts';

/** The revision that clusters are being updated to, and how long each may take to become healthy. */
export interface RolloutGoal {
  revision: number | undefined;
  deadlineSeconds: number;
}

/** These reasons are about the cluster, so they tell nothing about the revision. */
const CLUSTER_REASONS = [
  'ClusterNotFound',
  NOT_OPEN,
  NOT_HANDED_OVER,
  TEAM_SETUP_REFUSED,
  SAME_CLUSTER,
  NEWER_CONTENT,
];
const NO_ANSWER_REASONS = [UNREACHABLE, STILL_DELIVERING.reason, 'ClusterUnusable'];
/** The outcomes of a cluster that Slipway can try to write to. */
const AVAILABLE_OUTCOMES: SyncOutcome[] = [
  'Delivered',
  'Unhealthy',
  'Drifted',
  'Retrying',
  'Refused',
  'Queued',
];

/** When a cluster that is not healthy counts as failed, in milliseconds since the epoch. */
export const deadlineOf = (
  result: SyncResult | undefined,
  deadlineSeconds: number,
): number | undefined =>
  result?.copy?.unhealthySince
    ? Date.parse(result.copy.unhealthySince) + deadlineSeconds * 1000
    : undefined;

/** Whether the cluster's health could still not be judged at its deadline. It then neither passes nor fails. */
export const isUnjudged = (
  result: SyncResult | undefined,
  deadlineSeconds: number,
  now: number,
): boolean =>
  result !== undefined &&
  isInconclusive(result) &&
  (deadlineOf(result, deadlineSeconds) ?? 0) <= now;

/** Whether the cluster has the goal's revision, and still has time to become healthy. */
export const isAwaited = (
  result: SyncResult | undefined,
  goal: RolloutGoal,
  now: number,
): boolean =>
  clusterProgressOf(result, goal, now) === 'updating' &&
  !isUnjudged(result, goal.deadlineSeconds, now);

/** Only a result for the goal's own revision can make a cluster healthy or failed. */
export function clusterProgressOf(
  result: SyncResult | undefined,
  { revision, deadlineSeconds }: RolloutGoal,
  now: number,
): ClusterProgress {
  if (!result?.copy) return 'away';
  const { outcome, reason, copy } = result;
  const isAway = !AVAILABLE_OUTCOMES.includes(outcome) || CLUSTER_REASONS.includes(reason);
  if (copy.revision !== revision) return progressBeforeRevision(result, isAway);
  if (reason === AWAITING_DEPENDENCY) return 'held';
  if (copy.awaitsApproval) return 'away';
  if (outcome === 'Delivered') return 'healthy';
  if (isInconclusive(result)) return 'updating';
  const isRevisionRefused = outcome === 'Refused' && !isAway && reason !== 'RetriesExhausted';
  if (isRevisionRefused || copy.health === 'Degraded') return 'failed';

  // A cluster that stops answering after it got the revision keeps its deadline: the revision may be the cause.
  const deadline = deadlineOf(result, deadlineSeconds);
  if (deadline === undefined) return copy.applied && copy.health === 'Unknown' ? 'silent' : 'away';
  if (now < deadline) return 'updating';
  return !copy.applied && NO_ANSWER_REASONS.includes(reason) ? 'away' : 'failed';
}

function progressBeforeRevision({ reason, copy }: SyncResult, isAway: boolean): ClusterProgress {
  // After a restore, the revision that corrects the spec may be exactly the newer content that the cluster holds.
  if (isAway && reason !== NEWER_CONTENT) return 'away';
  return copy?.waitsFor ? 'held' : 'behind';
}
