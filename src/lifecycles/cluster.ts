import { clusters, stateOf, type Cluster, type ClusterState } from '../api/cluster.ts';
import { SYSTEM_NAMESPACE } from '../domain/names.ts';
import { conditionsFor, reportIn } from '../domain/status.ts';
import { secretVersions, type Lifecycle } from './lifecycle.ts';

export interface ClusterFacts {
  state: ClusterState;
  hasAnswered: boolean;
  probeError?: string;
  secretVersion?: string;
}

export const clusterLifecycle: Lifecycle<Cluster, ClusterFacts, never> = {
  kind: clusters,
  finalizer: 'cluster.finalizers.hextech.io',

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
    };
  },

  toStatus: (cluster, report, now) => ({
    ...cluster.status,
    state: stateOf(cluster),
    conditions: conditionsFor(report, cluster.status?.conditions, { ...cluster.metadata, now }),
  }),

  lastReport: (cluster) => reportIn(cluster.status?.conditions),
};
