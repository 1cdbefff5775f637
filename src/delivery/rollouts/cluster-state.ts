import { SAME_CLUSTER } from '../../members/identity/cluster-identity.ts';
import type { ClusterProgress } from '../../runtime/stages/waves.ts';
import { NEWER_CONTENT, type SyncResult } from '../sync/sync-result.ts';

export interface RevisionUnderTest {
  revision: number | undefined;
  deadlineSeconds: number;
}

/** These refusals say nothing of the revision. */
const NOT_ITS_FAULT = ['ClusterNotFound', 'ClusterNotOpen', SAME_CLUSTER, NEWER_CONTENT];
const UNANSWERED = ['Unreachable', 'ClusterUnusable'];
const TRIED = ['Delivered', 'Unhealthy', 'Drifted', 'Retrying', 'Refused', 'Queued'];

/** When a cluster that is not healthy fails, in milliseconds since the epoch. */
export const deadlineOf = (
  result: SyncResult | undefined,
  deadlineSeconds: number,
): number | undefined =>
  result?.copy?.unhealthySince
    ? Date.parse(result.copy.unhealthySince) + deadlineSeconds * 1000
    : undefined;

/** Only a result on this very revision can make a cluster healthy, or fail it. */
export function clusterProgressOf(
  result: SyncResult | undefined,
  { revision, deadlineSeconds }: RevisionUnderTest,
  now: number,
): ClusterProgress {
  if (!result?.copy) return 'away';
  const { outcome, reason, copy } = result;
  const isAway = !TRIED.includes(outcome) || NOT_ITS_FAULT.includes(reason);
  // After a restore, the revision that corrects the spec may be the very content that the cluster holds.
  if (copy.revision !== revision) return isAway && reason !== NEWER_CONTENT ? 'away' : 'behind';
  if (outcome === 'Delivered') return 'healthy';
  const isRefusal = outcome === 'Refused' && !isAway && reason !== 'RetriesExhausted';
  if (isRefusal || copy.health === 'Degraded') return 'failed';

  // One that falls silent after it got the revision keeps its deadline: the revision may be why.
  const deadline = deadlineOf(result, deadlineSeconds);
  if (deadline === undefined) return copy.applied && copy.health === 'Unknown' ? 'silent' : 'away';
  if (now < deadline) return 'updating';
  return !copy.applied && UNANSWERED.includes(reason) ? 'away' : 'failed';
}
