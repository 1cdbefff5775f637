// How a Cluster looks to the Distributions and Applications of one namespace.
import { identityOf } from '../api/cluster-identity.ts';
import { blockerOf, stateOf, type Cluster } from '../api/cluster.ts';
import type { Site } from '../domain/eligibility.ts';
import type { Member } from '../domain/member.ts';
import { isOpenTo } from '../domain/names.ts';
import { describeTaint } from '../domain/taints.ts';

export function toMember(cluster: Cluster, namespace: string): Member {
  const { metadata, spec, status } = cluster;
  const state = stateOf(cluster);
  const identity = identityOf(cluster);
  return {
    name: metadata.name,
    id: identity?.uid ?? (spec?.id || identity?.endpoint),
    generation: metadata.generation,
    region: spec?.region,
    labels: metadata.labels,
    state,
    lastAnswer: state === 'Offline' ? status?.lastKeepAliveTime : undefined,
    isOpen: isOpenTo(namespace, spec?.allowedNamespaces),
    ownerNamespace: spec?.ownerNamespace,
    blocker: blockerOf(cluster),
    incarnation: identity?.incarnation,
  };
}

/** A Site as the input of a workflow, which the renewal of a failover clock must not wake. */
export function toSiteInputs(
  cluster: Cluster,
  namespace: string,
): Member & { clockStart?: string } {
  const { failoverClock, ...site } = toSite(cluster, namespace);
  return { ...site, clockStart: failoverClock?.startedAt };
}

export const toSite = (cluster: Cluster, namespace: string): Site => ({
  ...toMember(cluster, namespace),
  cloudArea: cluster.spec?.cloudArea ?? 'public',
  failoverClock: cluster.status?.failoverClock,
  taints: (cluster.spec?.taints ?? []).map((taint) => ({
    ...taint,
    timeAdded: taint.timeAdded ?? cluster.status?.taintsSeen?.[describeTaint(taint)],
  })),
});
