import { serializeIdentity } from '../../api/cluster-identity.ts';
import {
  clusters,
  stateFromAnnotation,
  stateOf,
  type Cluster,
  type ClusterState,
} from '../../api/cluster.ts';
import { infrastructures } from '../../api/infrastructure.ts';
import { annotations, SYSTEM_NAMESPACE } from '../../api/names.ts';
import type { Peer } from '../../api/peering-settings.ts';
import type { Problem } from '../../common/failures.ts';
import { describeTaint } from '../../kube/taints.ts';
import type { Lifecycle } from '../../runtime/lifecycle.ts';
import { secretVersions, type ObjectReader } from '../../runtime/readers.ts';
import { placementLabels, SELF } from '../infrastructure/description.ts';

export interface ClusterInputs {
  state: ClusterState;
  hasAnswered: boolean;
  probeError?: string;
  identityConflict?: Problem;
  /** It is Offline, and its failover clock does not run. */
  isFailoverHeld?: true;
  secretVersion?: string;
  /** The labels that its Infrastructure gives it, unless it has them. */
  missingLabels?: Record<string, string>;
  isOpenToPeers?: true;
  /** The decision on it, or its identity, is only in its status. */
  isUnnoted?: true;
}

export const decisionOf = (cluster: Cluster): ClusterState =>
  stateOf(cluster) === 'Offline' ? 'Approved' : stateOf(cluster);

function isNoted(cluster: Cluster): boolean {
  const { metadata, status } = cluster;
  const noted = metadata.annotations?.[annotations.identity];
  return (
    decisionOf(cluster) === stateFromAnnotation(cluster) &&
    (!status?.identity || noted === serializeIdentity(metadata.name, status.identity))
  );
}

export const clusterLifecycle: Lifecycle<Cluster, ClusterInputs, { peering: Peer }> = {
  kind: clusters,
  finalizers: ['cluster.finalizers.hextech.io'],

  async readInputs(cluster, hub) {
    const { status } = cluster;
    const name = cluster.spec?.secretRef?.name;
    const secret = name
      ? await hub.get(secretVersions, { namespace: SYSTEM_NAMESPACE, name })
      : undefined;
    return {
      state: stateOf(cluster),
      hasAnswered: status?.lastKeepAliveTime !== undefined,
      probeError: status?.probeError,
      identityConflict: status?.identityConflict,
      isFailoverHeld: (status?.state === 'Offline' && !status.failoverClock) || undefined,
      secretVersion: secret?.metadata.resourceVersion,
      missingLabels: await missingLabels(cluster, hub),
      isUnnoted: !isNoted(cluster) || undefined,
      isOpenToPeers: cluster.spec?.peering?.enabled || undefined,
    };
  },

  toStatus: (cluster, report, now) => ({
    ...cluster.status,
    ...report.details,
    state: stateOf(cluster),
    taintsSeen: taintsSeen(cluster, now),
  }),
};

/** A toleration's seconds count from here, when the taint does not say. */
function taintsSeen({ spec, status }: Cluster, now: string): Record<string, string> | undefined {
  const undated = (spec?.taints ?? [])
    .filter(({ effect, timeAdded }) => effect === 'NoExecute' && !timeAdded)
    .map(describeTaint);
  if (undated.length === 0) return undefined;
  return Object.fromEntries(undated.map((taint) => [taint, status?.taintsSeen?.[taint] ?? now]));
}

/** What the hub says of a cluster wins over what the cluster says of itself. */
async function missingLabels(
  { metadata, status }: Cluster,
  hub: ObjectReader,
): Promise<Record<string, string> | undefined> {
  const described =
    metadata.name === SELF.name
      ? undefined
      : await hub.get(infrastructures, { name: metadata.name });
  const wanted = placementLabels(described?.status) ?? status?.infrastructureLabels ?? {};
  return Object.entries(wanted).some(([key, value]) => metadata.labels?.[key] !== value)
    ? wanted
    : undefined;
}
