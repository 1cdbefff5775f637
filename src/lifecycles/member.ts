// How a Cluster looks to the Distributions and Applications of one namespace.
import { stateOf, type Cluster } from '../api/cluster.ts';
import type { Site } from '../domain/eligibility.ts';
import type { Member } from '../domain/member.ts';
import { isOpenTo } from '../domain/names.ts';
import { describeTaint } from '../domain/taints.ts';

export function toMember(cluster: Cluster, namespace: string): Member {
  const { metadata, spec, status } = cluster;
  const state = stateOf(cluster);
  return {
    name: metadata.name,
    id: spec?.id,
    generation: metadata.generation,
    region: spec?.region,
    labels: metadata.labels,
    state,
    lastAnswer: state === 'Offline' ? status?.lastKeepAliveTime : undefined,
    isOpen: isOpenTo(namespace, spec?.allowedNamespaces),
    ownerNamespace: spec?.ownerNamespace,
  };
}

export const toSite = (cluster: Cluster, namespace: string): Site => ({
  ...toMember(cluster, namespace),
  cloudArea: cluster.spec?.cloudArea ?? 'public',
  taints: (cluster.spec?.taints ?? []).map((taint) => ({
    ...taint,
    timeAdded: taint.timeAdded ?? cluster.status?.taintsSeen?.[describeTaint(taint)],
  })),
});
