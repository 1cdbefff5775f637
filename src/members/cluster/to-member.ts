// How a Cluster looks to the Distributions and Applications of one namespace.
import { recordedClusterIdentityOf } from '../../api/cluster-identity.ts';
import { identityProblemOf, stateOf, type Cluster } from '../../api/cluster.ts';
import { isOpenTo } from '../../api/names.ts';
import type { Member } from './member.ts';

export function toMember(cluster: Cluster, namespace: string): Member {
  const { metadata, spec, status } = cluster;
  const state = stateOf(cluster);
  const identity = recordedClusterIdentityOf(cluster);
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
    allowedKinds: spec?.allowedKinds,
    identityProblem: identityProblemOf(cluster),
    incarnation: identity?.incarnation,
  };
}
