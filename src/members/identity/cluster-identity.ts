// Which real cluster a Cluster refers to, and what happens when its credentials lead to a different one.
import type { ClusterIdentity } from '../../api/cluster-identity.ts';
import type { Problem } from '../../common/failures.ts';

export const DIFFERENT_CLUSTER = 'DifferentCluster';
export const SAME_CLUSTER = 'SameCluster';

/** The identity of the cluster at the other end of a connection. */
export type ObservedClusterIdentity = Pick<ClusterIdentity, 'uid' | 'endpoint'>;

const haveUids = (a: ObservedClusterIdentity, b: ObservedClusterIdentity): boolean =>
  Boolean(a.uid && b.uid);

/** The UID decides if both sides have one. Otherwise the address and the CA decide. */
export const isSameCluster = (a: ObservedClusterIdentity, b: ObservedClusterIdentity): boolean =>
  haveUids(a, b) ? a.uid === b.uid : a.endpoint === b.endpoint;

/** The identity of a Cluster that has none yet. `former` is the identity of a deleted Cluster with the same name. */
export function firstIdentity(
  observed: ObservedClusterIdentity,
  { specId, since }: Pick<ClusterIdentity, 'specId' | 'since'>,
  former?: ClusterIdentity,
): ClusterIdentity {
  const incarnation =
    former && !isSameCluster(former, observed) ? nextIncarnation(former) : former?.incarnation;
  return { ...observed, specId, since, incarnation };
}

/** The identity to record after a probe. Undefined if the probe reached a different cluster that `spec.id` does not accept. */
export function identityAfterProbe(
  recorded: ClusterIdentity,
  observed: ObservedClusterIdentity,
  specId: string | undefined,
  now: string,
): ClusterIdentity | undefined {
  const hasNewId = specId !== undefined && specId !== recorded.specId;
  const successor = { ...observed, specId, since: now, incarnation: nextIncarnation(recorded) };
  if (!isSameCluster(recorded, observed)) {
    const isNamedBySpecId = observed.uid !== undefined && specId === observed.uid;
    return hasNewId || isNamedBySpecId ? successor : undefined;
  }
  // Without UIDs, a cluster that was rebuilt with its old address and CA shows only in its new id.
  if (hasNewId && recorded.specId !== undefined && !haveUids(recorded, observed)) return successor;
  return {
    ...recorded,
    endpoint: observed.endpoint,
    uid: observed.uid ?? recorded.uid,
    specId: specId ?? recorded.specId,
  };
}

const nextIncarnation = ({ incarnation = 0 }: ClusterIdentity): number => incarnation + 1;

export function differentClusterProblem(
  name: string,
  recorded: ObservedClusterIdentity,
  observed: ObservedClusterIdentity,
): Problem {
  const cause = observed.uid
    ? 'lead to another cluster than before'
    : 'have another address or CA than before, and may not read namespace kube-system to show that the cluster is the same';
  const correction = recorded.uid && !observed.uid ? 'Let them get that namespace' : 'Correct them';
  const acceptance = observed.uid ? `set spec.id to ${observed.uid}` : 'give spec.id a new value';
  return {
    reason: DIFFERENT_CLUSTER,
    message: `The credentials of Cluster ${name} ${cause}, so nothing is sent there. ${correction}, or ${acceptance} to accept the cluster as a new one, where Jobs run again`,
  };
}

export interface IdentifiedCluster {
  name: string;
  identity: ClusterIdentity;
  isApproved: boolean;
  /** Whether it has already been found to be a second Cluster for the same cluster. */
  isDuplicate: boolean;
}

/** Why this Cluster may not be used, if another Cluster for the same cluster takes precedence. */
export function duplicateNameProblem(
  self: IdentifiedCluster,
  fleet: readonly IdentifiedCluster[],
): Problem | undefined {
  const [first] = fleet
    .filter((other) => other.name !== self.name && areDuplicates(self.identity, other.identity))
    .sort(byPrecedence);
  if (!first || byPrecedence(self, first) < 0) return undefined;
  return {
    reason: SAME_CLUSTER,
    message: `Cluster ${self.name} is the same cluster as ${first.name}, so nothing is sent under this name; use ${first.name} and delete this Cluster, or delete ${first.name} and this one takes over`,
  };
}

/** The Cluster that is in use stays in use. Among new duplicates an approved one comes first, and then the older. */
const byPrecedence = (a: IdentifiedCluster, b: IdentifiedCluster): number =>
  Number(a.isDuplicate) - Number(b.isDuplicate) ||
  Number(b.isApproved) - Number(a.isApproved) ||
  Date.parse(a.identity.since) - Date.parse(b.identity.since) ||
  (a.name < b.name ? -1 : 1);

/** If a UID is missing, an equal `spec.id` shows that two addresses lead to one cluster. */
const areDuplicates = (a: ClusterIdentity, b: ClusterIdentity): boolean =>
  isSameCluster(a, b) || (!haveUids(a, b) && a.specId !== undefined && a.specId === b.specId);
