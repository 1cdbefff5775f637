// One probe of a member, and how its result changes the Cluster's status.
import { recordedClusterIdentityOf, type ClusterIdentity } from '../../src/api/cluster-identity.ts';
import { stateOf, type Cluster } from '../../src/api/cluster.ts';
import { timestamp } from '../../src/api/status.ts';
import { truncate } from '../../src/common/text.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { hasCode, ignoring } from '../../src/kube/errors.ts';
import type { KubeObject } from '../../src/kube/objects.ts';
import { REQUEST_DEADLINE_MS } from '../../src/kube/transport.ts';
import { endpointDigest } from '../../src/members/access/endpoints.ts';
import {
  DIFFERENT_CLUSTER,
  differentClusterProblem,
  duplicateNameProblem,
  firstIdentity,
  identityAfterProbe,
  SAME_CLUSTER,
  type IdentifiedCluster,
  type ObservedClusterIdentity,
} from '../../src/members/identity/cluster-identity.ts';

const MAX_PROBE_ERROR_LENGTH = 500;

export type ClusterStatus = NonNullable<Cluster['status']>;

export interface ProbeResult {
  identity: ObservedClusterIdentity;
  inventory: Partial<ClusterStatus>;
}

/** The outcome of a probe that the member refused because it is busy. It is alive, but has not said who it is. */
export const THROTTLED = 'throttled';

/** One small read shows that the API server and its etcd work, and which cluster is behind the address. */
export async function probeMember(
  member: KubeClient,
  patienceMs: number,
): Promise<ObservedClusterIdentity | typeof THROTTLED> {
  const deadlineMs = Math.min(patienceMs, REQUEST_DEADLINE_MS);
  const read = <T>(path: string): Promise<T> =>
    member.send({ method: 'GET', path, deadlineMs, failsIfThrottled: true });
  try {
    const system = await read<KubeObject>('/api/v1/namespaces/kube-system').catch(
      ignoring(403, 404),
    );
    // A gateway may refuse everything, but an API server tells anyone its version.
    if (!system) await read('/version');
    return { uid: system?.metadata.uid, endpoint: endpointDigest(member.endpoint) };
  } catch (error) {
    if (hasCode(error, 429)) return THROTTLED;
    throw error;
  }
}

/** The fields that only a silent member has. */
const NOT_SILENT = { silentSince: undefined, probeError: undefined, failoverClock: undefined };

const identifiedAs = (cluster: Cluster, identity: ClusterIdentity): IdentifiedCluster => ({
  name: cluster.metadata.name,
  identity,
  isApproved: stateOf(cluster) !== 'Pending',
  isDuplicate: cluster.status?.identityConflict?.reason === SAME_CLUSTER,
});

/** The Clusters whose identity is known. A rejected Cluster is left out, so that it blocks no duplicate. */
export const identifiedClustersIn = (fleet: Iterable<Cluster>): IdentifiedCluster[] =>
  [...fleet].flatMap((cluster) => {
    const identity = recordedClusterIdentityOf(cluster);
    return identity && stateOf(cluster) !== 'Rejected' ? [identifiedAs(cluster, identity)] : [];
  });

/** `former` is the identity of a deleted Cluster that had the same name. */
export function statusAfterSuccess(
  cluster: Cluster,
  { identity: observed, inventory }: ProbeResult,
  fleet: readonly IdentifiedCluster[],
  former?: ClusterIdentity,
): ClusterStatus {
  const { metadata, spec, status } = cluster;
  const { name } = metadata;
  const state = stateOf(cluster);
  const specId = spec?.id || undefined;
  const now = new Date();
  // A Cluster that has answered before was in use before identities were recorded.
  const inUseSince = status?.lastKeepAliveTime ? metadata.creationTimestamp : undefined;
  const since = inUseSince ?? now.toISOString();
  const known =
    recordedClusterIdentityOf(cluster) ?? firstIdentity(observed, { specId, since }, former);
  const identity = identityAfterProbe(known, observed, specId, now.toISOString());
  if (!identity) {
    // The recorded cluster has not answered, but it may well be up, so no failover clock runs.
    return {
      ...status,
      state: state === 'Approved' ? 'Offline' : state,
      identityConflict: differentClusterProblem(name, known, observed),
      ...NOT_SILENT,
    };
  }
  return {
    ...status,
    ...inventory,
    state: state === 'Offline' ? 'Approved' : state,
    lastKeepAliveTime: timestamp(now),
    identity,
    identityConflict: duplicateNameProblem(identifiedAs(cluster, identity), fleet),
    ...NOT_SILENT,
  };
}

/** Being throttled keeps a known member alive. It cannot identify a new one, or end a doubt about who answers. */
export function statusAfterThrottling({ status }: Cluster): Cluster['status'] {
  if (!status?.lastKeepAliveTime || status.identityConflict?.reason === DIFFERENT_CLUSTER) {
    return status;
  }
  const state = status.state === 'Offline' ? 'Approved' : status.state;
  return { ...status, state, lastKeepAliveTime: timestamp(new Date()), ...NOT_SILENT };
}

/** Status changes only once probes have failed for too long (`isOverdue`), or if the member has never answered. */
export function statusAfterFailure(
  cluster: Cluster,
  cause: string,
  isOverdue: boolean,
  fleet: readonly IdentifiedCluster[],
): ClusterStatus {
  const status = { ...cluster.status, state: stateOf(cluster) };
  if (!isOverdue && status.lastKeepAliveTime) return status;
  const identity = recordedClusterIdentityOf(cluster);
  const duplicate = identity && duplicateNameProblem(identifiedAs(cluster, identity), fleet);
  // A failed probe does not show that the credentials lead to the right cluster again.
  const leadsElsewhere = status.identityConflict?.reason === DIFFERENT_CLUSTER;
  return {
    ...status,
    state: isOverdue && status.state === 'Approved' ? 'Offline' : status.state,
    identityConflict: leadsElsewhere ? status.identityConflict : duplicate,
    probeError: stableError(status.probeError, truncate(cause, MAX_PROBE_ERROR_LENGTH)),
  };
}

/**
 * Keeps the stored error if the new one differs only in addresses and numbers. Each new text wakes the
 * workflow, and a host with several addresses may fail at a different one each time.
 */
function stableError(stored: string | undefined, latest: string): string {
  const withoutAddresses = (error: string): string =>
    error.replaceAll(/[\da-f]*[\d.:][\da-f.:]*/g, '');
  return stored && withoutAddresses(stored) === withoutAddresses(latest) ? stored : latest;
}
