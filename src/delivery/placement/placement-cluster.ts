import type { Cluster } from '../../api/cluster.ts';
import { describeTaint, type Taint } from '../../kube/taints.ts';
import type { Member } from '../../members/cluster/member.ts';
import { toMember } from '../../members/cluster/to-member.ts';
import type { FailoverClock } from '../../members/health/failover-clock.ts';

/** A Cluster, with every field that placement reads. */
export interface PlacementCluster extends Member {
  cloudArea: string;
  /** Present only if the cluster's silence is evidence that it is down. */
  failoverClock?: FailoverClock;
  /** `timeAdded` may be absent for a moment, until the Cluster's workflow has recorded it. */
  taints: (Taint & { timeAdded?: string })[];
}

export const toPlacementCluster = (cluster: Cluster, namespace: string): PlacementCluster => ({
  ...toMember(cluster, namespace),
  cloudArea: cluster.spec?.cloudArea ?? 'public',
  failoverClock: cluster.status?.failoverClock,
  taints: (cluster.spec?.taints ?? []).map((taint) => ({
    ...taint,
    timeAdded: taint.timeAdded ?? cluster.status?.taintsSeen?.[describeTaint(taint)],
  })),
});
