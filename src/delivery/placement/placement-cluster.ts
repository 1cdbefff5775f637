import type { Cluster } from '../../api/cluster.ts';
import { describeTaint } from '../../kube/taints.ts';
import type { Member } from '../../members/cluster/member.ts';
import { toMember } from '../../members/cluster/to-member.ts';
import type { PlacementCluster } from './eligibility.ts';

/** A Site as the input of a workflow, which the renewal of a failover clock must not wake. */
export function toSiteInputs(
  cluster: Cluster,
  namespace: string,
): Member & { clockStart?: string } {
  const { failoverClock, ...site } = toPlacementCluster(cluster, namespace);
  return { ...site, clockStart: failoverClock?.startedAt };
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
