import type { ProvisionedCluster } from '../../../src/api/provisioned-cluster.ts';
import type { Chunks } from '../../../src/clusters/backups/streams.ts';
import { newestOf } from '../../../src/common/versions.ts';
import type { ClusterDependencies } from '../dependencies.ts';
import { listEtcdMembers, withControlPlane } from '../maintenance/control-plane.ts';
import type { ClusterScope } from '../provisioning/cluster-scope.ts';

export interface EtcdSnapshot {
  data: Chunks;
  /** The Kubernetes version of the newest master. */
  version: string;
  etcdVersion: string;
}

/** Streams a snapshot to `store`. It comes from a healthy member, because one that is cut off has old data. */
export const withEtcdSnapshot = <T>(
  dependencies: ClusterDependencies,
  scope: Pick<ClusterScope, 'hub' | 'cluster' | 'signal'>,
  store: (snapshot: EtcdSnapshot) => Promise<T>,
): Promise<T> =>
  withControlPlane(dependencies, scope, async ({ cluster, etcd, signal }) => {
    const { namespace, name } = cluster.metadata;
    const members = await listEtcdMembers({ cluster, etcd });
    const source = members?.find(({ isHealthy, isLearner }) => isHealthy && !isLearner);
    if (!source) {
      throw new Error(`no member of etcd in cluster ${name} is reachable and healthy`);
    }
    return dependencies.snapshotSlots.run(namespace, signal, async () =>
      store({
        version: controlPlaneVersionOf(cluster),
        etcdVersion: await etcd.fetchVersion(source.name),
        data: etcd.streamSnapshot(source.name),
      }),
    );
  });

/** `status.controlPlaneVersion` lags behind a master that has just joined. */
function controlPlaneVersionOf({ spec, status = {} }: ProvisionedCluster): string {
  const joined = (status.machines ?? []).filter(
    ({ role, nodeName }) => role === 'master' && nodeName,
  );
  const versions = [status.controlPlaneVersion, ...joined.map(({ version }) => version)];
  return newestOf(versions.filter((version) => version !== undefined)) ?? spec.version;
}
