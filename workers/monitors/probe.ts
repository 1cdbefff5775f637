// One probe of a member, and what its result makes of the Cluster's status.
import { identityOf, type ClusterIdentity } from '../../src/api/cluster-identity.ts';
import { stateOf, type Cluster } from '../../src/api/cluster.ts';
import { infrastructures } from '../../src/api/infrastructure.ts';
import { timestamp } from '../../src/api/status.ts';
import { truncate } from '../../src/common/text.ts';
import { isReady, nodes } from '../../src/kube/builtin.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { ignoring } from '../../src/kube/errors.ts';
import { sumResources } from '../../src/kube/quantity.ts';
import { fetchFingerprint } from '../../src/members/access/member-clients.ts';
import {
  DIFFERENT_CLUSTER,
  differentCluster,
  firstIdentity,
  identityAfter,
  SAME_CLUSTER,
  secondNameProblem,
  type Fingerprint,
  type Named,
} from '../../src/members/identity/cluster-identity.ts';
import { placementLabels, SELF } from '../../src/members/infrastructure/description.ts';

export type Status = NonNullable<Cluster['status']>;

export interface Answer {
  fingerprint: Fingerprint;
  inventory: Partial<Status>;
}

export async function probe(member: KubeClient): Promise<Answer> {
  const [fingerprint, kubernetesVersion, machines, infrastructure] = await Promise.all([
    fetchFingerprint(member),
    member.version(),
    // Credentials that may not list nodes still prove that the member is there.
    member.list(nodes).catch(ignoring(403)),
    member.get(infrastructures, SELF).catch(ignoring(403)),
  ]);
  const inventory = {
    kubernetesVersion,
    infrastructureLabels: placementLabels(infrastructure?.status),
    readyNodeCount: machines?.filter(isReady).length,
    unhealthNodeCount: machines?.filter((node) => !isReady(node)).length,
    capacity: machines && sumResources(machines.map((node) => node.status?.capacity ?? {})),
    allocatable: machines && sumResources(machines.map((node) => node.status?.allocatable ?? {})),
  };
  return { fingerprint, inventory };
}

const namedAs = (cluster: Cluster, identity: ClusterIdentity): Named => ({
  name: cluster.metadata.name,
  identity,
  isApproved: stateOf(cluster) !== 'Pending',
  isSecond: cluster.status?.identityConflict?.reason === SAME_CLUSTER,
});

/** The names that stand for a known cluster. A rejected one is in nobody's way. */
export const namesAmong = (fleet: Iterable<Cluster>): Named[] =>
  [...fleet].flatMap((cluster) => {
    const identity = identityOf(cluster);
    return identity && stateOf(cluster) !== 'Rejected' ? [namedAs(cluster, identity)] : [];
  });

/** `former` is the identity of a deleted Cluster that had the same name. */
export function answered(
  cluster: Cluster,
  { fingerprint, inventory }: Answer,
  fleet: readonly Named[],
  former?: ClusterIdentity,
): Status {
  const { metadata, spec, status } = cluster;
  const { name } = metadata;
  const state = stateOf(cluster);
  const specId = spec?.id || undefined;
  const now = new Date();
  // A Cluster that has answered before was in use before identities were recorded.
  const since = (status?.lastKeepAliveTime && metadata.creationTimestamp) || now.toISOString();
  const known = identityOf(cluster) ?? firstIdentity(fingerprint, { specId, since }, former);
  const identity = identityAfter(known, fingerprint, specId, now.toISOString());
  if (!identity) {
    // The cluster that this name stands for has not answered, and nothing says that it is down.
    return {
      ...status,
      state: state === 'Approved' ? 'Offline' : state,
      identityConflict: differentCluster(name, known, fingerprint),
      probeError: undefined,
      failoverClock: undefined,
    };
  }
  return {
    ...status,
    ...inventory,
    state: state === 'Offline' ? 'Approved' : state,
    lastKeepAliveTime: timestamp(now),
    identity,
    identityConflict: secondNameProblem(namedAs(cluster, identity), fleet),
    probeError: undefined,
    failoverClock: undefined,
  };
}

/** One lost probe is no news, unless the member has never answered at all. */
export function unanswered(
  cluster: Cluster,
  cause: string,
  isOverdue: boolean,
  fleet: readonly Named[],
): Status {
  const status = { ...cluster.status, state: stateOf(cluster) };
  if (!isOverdue && status.lastKeepAliveTime) return status;
  const identity = identityOf(cluster);
  // Each new text wakes the workflow, and a name with several addresses fails at a new one each time.
  const kindOf = (error = ''): string => error.replaceAll(/[\da-f]*[\d.:][\da-f.:]*/g, '');
  const probeError = truncate(cause, 500);
  return {
    ...status,
    state: isOverdue && status.state === 'Approved' ? 'Offline' : status.state,
    identityConflict:
      // Silence does not show that the credentials lead to the right cluster again.
      status.identityConflict?.reason === DIFFERENT_CLUSTER
        ? status.identityConflict
        : identity && secondNameProblem(namedAs(cluster, identity), fleet),
    probeError: kindOf(probeError) === kindOf(status.probeError) ? status.probeError : probeError,
  };
}
