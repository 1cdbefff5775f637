// A healthy cluster keeps no run open. The watcher starts one when a date passes, or when the member
// monitor counts another number of Ready nodes than the last health check did, or when the autoscaler asks for something.
import { clusters, type Cluster } from '../../api/cluster.ts';
import { clusterSecretName, registeredName, SYSTEM_NAMESPACE } from '../../api/names.ts';
import type { ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import { findCondition, reportFromConditions } from '../../api/status.ts';
import { digest } from '../../common/digest.ts';
import { CLUSTER_KEY_NAMES } from '../../pki/cluster-pki.ts';
import { secretVersions, type ObjectReader } from '../../runtime/readers.ts';
import { findAutoscalerChange } from '../autoscaling/observation.ts';
import { isBuilt, isExpired } from './state.ts';

/** How often a stalled cluster is woken while its health check is overdue. */
const STALLED_RETRY_INTERVAL_MS = 3_600_000;
/** Times in status are cut to whole seconds. */
const TIMESTAMP_PRECISION_MS = 1000;

export async function findPendingClusterWork(
  cluster: ProvisionedCluster,
  hub: ObjectReader,
): Promise<string | undefined> {
  const { metadata, status = {} } = cluster;
  if (await checkIfMissingObjectsArrived(cluster, hub)) return 'restored';
  if (!isBuilt(cluster) || status.phase === 'Progressing') return undefined;
  const member = await hub.get(clusters, {
    name: registeredName(metadata.name, metadata.namespace),
  });
  const autoscalerChange = await findAutoscalerChange(cluster, hub);
  if (!isHealthCheckDue(cluster) && !hasOtherReadyCount(cluster, member)) return autoscalerChange;
  return digest({
    autoscalerChange,
    checkedAt: status.checkedAt,
    isExpired: isExpired(cluster),
    readyNodes: readyNodesOf(member),
    nextRetryAt: nextRetryOf(cluster),
  });
}

function isHealthCheckDue(cluster: ProvisionedCluster): boolean {
  const { checkedAt, readyNodes, reviewAt, zones } = cluster.status ?? {};
  // Status from an earlier release has no zones, and they must be recorded before a machine is lost.
  const lacksZones = readyNodes !== undefined && !zones;
  const isReviewDue = reviewAt !== undefined && Date.parse(reviewAt) <= Date.now();
  return !checkedAt || lacksZones || isReviewDue || isExpired(cluster);
}

/** Undefined while the cluster is offline, as `status.readyNodes` is. */
const readyNodesOf = (member: Cluster | undefined): number | undefined =>
  member?.status?.state === 'Offline' ? undefined : member?.status?.readyNodeCount;

function hasOtherReadyCount(cluster: ProvisionedCluster, member: Cluster | undefined): boolean {
  if (readyNodesOf(member) === cluster.status?.readyNodes) return false;
  return member?.status?.state === 'Offline' || isCountedSinceCheck(cluster, member);
}

/** A count from before the last health check says nothing new. */
function isCountedSinceCheck({ status }: ProvisionedCluster, member: Cluster | undefined): boolean {
  const probedAt = member?.status?.lastKeepAliveTime;
  if (!probedAt || !status?.checkedAt) return false;
  return Date.parse(probedAt) > Date.parse(status.checkedAt) + TIMESTAMP_PRECISION_MS;
}

/** Whether the counts disagree, and only a newer heartbeat can show that the health check's is the outdated one. */
export const awaitsNewerCount = (cluster: ProvisionedCluster, member: Cluster): boolean =>
  cluster.status?.checkedAt !== undefined &&
  readyNodesOf(member) !== cluster.status.readyNodes &&
  !isCountedSinceCheck(cluster, member);

/**
 * The watcher signals a stalled object only once for each fingerprint. If that run stalls before its health
 * check, the fingerprint would stay the same for ever. So it includes the time of the next retry,
 * which counts in whole intervals from the time that the Stalled condition records.
 */
function nextRetryOf({ status }: ProvisionedCluster): number | undefined {
  const stalled = findCondition(status?.conditions, 'Stalled');
  if (stalled?.status !== 'True') return undefined;
  const stalledAt = Date.parse(stalled.lastTransitionTime);
  const retriesSoFar = Math.max(
    Math.floor((Date.now() - stalledAt) / STALLED_RETRY_INTERVAL_MS),
    0,
  );
  return stalledAt + (retriesSoFar + 1) * STALLED_RETRY_INTERVAL_MS;
}

/** Whether the cluster stalled because its keys or its Cluster were missing, and they have been restored since. */
export async function checkIfMissingObjectsArrived(
  { metadata, spec, status }: ProvisionedCluster,
  hub: ObjectReader,
): Promise<boolean> {
  const reason = reportFromConditions(status?.conditions)?.reason;
  if (reason === 'ClusterNotRestored') {
    const name = registeredName(metadata.name, metadata.namespace);
    return (await hub.get(clusters, { name })) !== undefined;
  }
  if (reason !== 'KeysLost') return false;
  const keys = await Promise.all(
    CLUSTER_KEY_NAMES.map((part) =>
      hub.get(secretVersions, { namespace: SYSTEM_NAMESPACE, name: clusterSecretName(spec, part) }),
    ),
  );
  return keys.every(Boolean);
}
