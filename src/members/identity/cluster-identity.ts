// Which cluster a Cluster stands for, and what follows when its credentials lead to another.
import type { ClusterIdentity } from '../../api/cluster-identity.ts';
import type { Problem } from '../../common/failures.ts';

export const DIFFERENT_CLUSTER = 'DifferentCluster';
export const SAME_CLUSTER = 'SameCluster';

/** What a connection shows of the cluster at its other end. */
export type Fingerprint = Pick<ClusterIdentity, 'uid' | 'endpoint'>;

/** The UID decides where both sides have one. Otherwise only the address and the CA are known. */
export const isSameCluster = (a: Fingerprint, b: Fingerprint): boolean =>
  a.uid && b.uid ? a.uid === b.uid : a.endpoint === b.endpoint;

/** The identity of a name that has none yet. `former` is that of a deleted Cluster of the name. */
export function firstIdentity(
  seen: Fingerprint,
  { specId, since }: Pick<ClusterIdentity, 'specId' | 'since'>,
  former?: ClusterIdentity,
): ClusterIdentity {
  const incarnation = former && !isSameCluster(former, seen) ? next(former) : former?.incarnation;
  return { ...seen, specId, since, incarnation };
}

/** The identity once a probe has seen `seen`. Undefined if that is another cluster, and nobody said so. */
export function identityAfter(
  known: ClusterIdentity,
  seen: Fingerprint,
  specId: string | undefined,
  now: string,
): ClusterIdentity | undefined {
  const hasNewId = specId !== undefined && specId !== known.specId;
  const successor = { ...seen, specId, since: now, incarnation: next(known) };
  if (!isSameCluster(known, seen)) {
    return hasNewId || (seen.uid !== undefined && specId === seen.uid) ? successor : undefined;
  }
  // Without UIDs, a cluster that was rebuilt with its old address and CA shows only in its new id.
  if (hasNewId && known.specId !== undefined && !(known.uid && seen.uid)) return successor;
  return {
    ...known,
    endpoint: seen.endpoint,
    uid: seen.uid ?? known.uid,
    specId: specId ?? known.specId,
  };
}

const next = ({ incarnation = 0 }: ClusterIdentity): number => incarnation + 1;

export function differentCluster(name: string, known: Fingerprint, seen: Fingerprint): Problem {
  const [cause, newId] = seen.uid
    ? ['lead to another cluster than before', `set spec.id to ${seen.uid}`]
    : [
        'have another address or CA than before, and may not read namespace kube-system to show that it is the same cluster',
        'give spec.id a new value',
      ];
  const correct = known.uid && !seen.uid ? 'let them get that namespace' : 'correct them';
  return {
    reason: DIFFERENT_CLUSTER,
    message: `The credentials of Cluster ${name} ${cause}, so nothing is sent there; ${correct}, or ${newId} to accept it as a new cluster, where Jobs run again`,
  };
}

export interface Named {
  name: string;
  identity: ClusterIdentity;
  isApproved: boolean;
  /** It has already been found to be a second name. */
  isSecond: boolean;
}

/** Why this name may not be used, if another for the same cluster comes first. */
export function secondNameProblem(self: Named, fleet: readonly Named[]): Problem | undefined {
  // The name in charge stays so. Among new twins an approved one comes first, and then the older.
  const rank = ({ isSecond, isApproved, identity, name }: Named): string =>
    [Number(isSecond), Number(!isApproved), new Date(identity.since).toISOString(), name].join(' ');
  const [first] = fleet
    .filter((other) => other.name !== self.name && areTwins(self.identity, other.identity))
    .filter((other) => rank(other) < rank(self))
    .sort((a, b) => (rank(a) < rank(b) ? -1 : 1));
  return (
    first && {
      reason: SAME_CLUSTER,
      message: `Cluster ${self.name} is the same cluster as ${first.name}, so nothing is sent under this name; use ${first.name} and delete this Cluster, or delete ${first.name} and this one takes over`,
    }
  );
}

/** Where a UID is missing, an equal `spec.id` shows one cluster behind two addresses. */
const areTwins = (a: ClusterIdentity, b: ClusterIdentity): boolean =>
  isSameCluster(a, b) || (!(a.uid && b.uid) && a.specId !== undefined && a.specId === b.specId);
