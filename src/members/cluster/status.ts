import { stateOf, type Cluster } from '../../api/cluster.ts';
import type { Peer } from '../../api/peering-settings.ts';
import type { Report } from '../../api/status.ts';
import { describeTaint } from '../../kube/taints.ts';

export interface MemberDetails {
  peering: Peer;
}

export const toMemberStatus = (
  cluster: Cluster,
  report: Report<MemberDetails>,
  now: string,
): Cluster['status'] => ({
  ...cluster.status,
  ...report.details,
  state: stateOf(cluster),
  taintsSeen: taintsSeenOf(cluster, now),
});

/** When each NoExecute taint without a `timeAdded` was first seen. A toleration's seconds count from then. */
function taintsSeenOf({ spec, status }: Cluster, now: string): Record<string, string> | undefined {
  const undated = (spec?.taints ?? [])
    .filter(({ effect, timeAdded }) => effect === 'NoExecute' && !timeAdded)
    .map(describeTaint);
  if (undated.length === 0) return undefined;
  return Object.fromEntries(undated.map((taint) => [taint, status?.taintsSeen?.[taint] ?? now]));
}
