import { clusters, stateOf, type Cluster, type ClusterState } from '../api/cluster.ts';
import { infrastructures } from '../api/infrastructure.ts';
import { placementLabels, SELF } from '../domain/infrastructure.ts';
import { SYSTEM_NAMESPACE } from '../domain/names.ts';
import { conditionsFor, reportIn } from '../domain/status.ts';
import { secretVersions, type HubReader, type Lifecycle } from './lifecycle.ts';

export interface ClusterFacts {
  state: ClusterState;
  hasAnswered: boolean;
  probeError?: string;
  secretVersion?: string;
  /** The labels that its Infrastructure gives it, unless it has them. */
  missingLabels?: Record<string, string>;
}

export const clusterLifecycle: Lifecycle<Cluster, ClusterFacts, never> = {
  kind: clusters,
  finalizers: ['cluster.finalizers.hextech.io'],

  async gather(cluster, hub) {
    const name = cluster.spec?.secretRef?.name;
    const secret = name
      ? await hub.get(secretVersions, { namespace: SYSTEM_NAMESPACE, name })
      : undefined;
    return {
      state: stateOf(cluster),
      hasAnswered: cluster.status?.lastKeepAliveTime !== undefined,
      probeError: cluster.status?.probeError,
      secretVersion: secret?.metadata.resourceVersion,
      missingLabels: await missingLabels(cluster, hub),
    };
  },

  toStatus: (cluster, report, now) => ({
    ...cluster.status,
    state: stateOf(cluster),
    conditions: conditionsFor(report, cluster.status?.conditions, { ...cluster.metadata, now }),
  }),

  lastReport: (cluster) => reportIn(cluster.status?.conditions),
};

/** What the hub says of a cluster wins over what the cluster says of itself. */
async function missingLabels(
  { metadata, status }: Cluster,
  hub: HubReader,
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
