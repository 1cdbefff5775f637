// The checks before a built cluster is changed. They change nothing themselves.
import { provisionedClusters } from '../../../src/api/provisioned-cluster.ts';
import { checkLimits } from '../../../src/clusters/accounts/limits.ts';
import { policyOf } from '../../../src/clusters/accounts/operations.ts';
import { pathTo } from '../../../src/clusters/blueprint/blueprint.ts';
import type { UpgradeStage } from '../../../src/clusters/blueprint/upgrade-path.ts';
import { fetchApiServerMetrics } from '../../../src/clusters/kubeadm/api-server.ts';
import { removedApisIn } from '../../../src/clusters/kubeadm/upgrade.ts';
import { machineSymptom } from '../../../src/clusters/maintenance/health-check.ts';
import { inService } from '../../../src/clusters/maintenance/machines.ts';
import { upgradeStagesOf } from '../../../src/clusters/maintenance/upgrade-stages.ts';
import { checkPoolBlocks } from '../../../src/clusters/pools/platform-blocks.ts';
import { required, Stalled } from '../../../src/common/failures.ts';
import { formatList } from '../../../src/common/text.ts';
import { isOlder } from '../../../src/common/versions.ts';
import type { Precondition } from '../../../temporal/contract.ts';
import type { ClusterDependencies } from '../dependencies.ts';
import { withClusterScope } from '../provisioning/cluster-scope.ts';
import { withControlPlane, type ControlPlaneScope } from './control-plane.ts';
import { withProviderFor } from './launching.ts';
import { fetchLiveCluster } from './live-cluster.ts';

export interface VersionPath {
  /** The versions that the machines take in turn. Unless the change is an upgrade, this is only the current version. */
  stages: UpgradeStage[];
  isUpgrade: boolean;
}

export const checkActivities = (dependencies: ClusterDependencies) => ({
  checkChange: (precondition: Precondition): Promise<VersionPath> =>
    withClusterScope(dependencies, precondition, async (scope) => {
      const { cluster, account, platform } = scope.stored;
      const { metadata, spec, status = {} } = cluster;
      const path = pathTo(scope.stored, spec.version);
      const neighbours = await scope.hub.list(provisionedClusters, {
        namespace: metadata.namespace,
      });
      checkPoolBlocks(spec, platform);
      checkLimits({ ...metadata, account, from: status, to: spec, neighbours });
      for (const version of path) {
        await withProviderFor(dependencies, scope, version, (provider) => provider.preflight());
      }
      return {
        stages: upgradeStagesOf(cluster, path),
        isUpgrade: isOlder(status.version ?? spec.version, spec.version),
      };
    }),

  /** Checks only until the first master is on `version`. After that, stopping would do more harm than going on. */
  checkUpgradeReadiness: (precondition: Precondition, version: string): Promise<void> =>
    withClusterScope(dependencies, precondition, async (clusterScope) => {
      const { spec, status } = clusterScope.stored.cluster;
      if (!isOlder(status?.controlPlaneVersion ?? version, version)) return;
      await withControlPlane(dependencies, clusterScope, async (scope) => {
        await checkHealth(scope);
        await checkRemovedApis(scope, spec.version);
      });
    }),
});

async function checkHealth(scope: ControlPlaneScope): Promise<void> {
  const live = await fetchLiveCluster(scope);
  const symptoms = inService(scope.cluster.status?.machines ?? []).flatMap((machine) => {
    const symptom = machineSymptom(machine, live);
    return symptom ? [`${machine.name} ${symptom}`] : [];
  });
  if (!live.etcd) symptoms.push('etcd does not answer through the API server');
  if (symptoms.length === 0) return;
  throw new Stalled(
    'ClusterUnhealthy',
    `cluster ${scope.cluster.metadata.name} cannot be upgraded while ${formatList(symptoms)}; fix that, then run "slipway retry"`,
  );
}

async function checkRemovedApis(
  { client, signal, stored }: ControlPlaneScope,
  target: string,
): Promise<void> {
  const masters = inService(stored.cluster.status?.machines ?? [], 'master');
  const nodeNames = masters.map(({ name, nodeName }) =>
    required(nodeName, `the nodeName of machine ${name}`),
  );
  // Each API server counts only the requests that it has served.
  const metrics =
    nodeNames.length === 1
      ? [await client.text('/metrics')]
      : await Promise.all(nodeNames.map((node) => fetchApiServerMetrics(client, node, signal)));
  const used = new Set(metrics.flatMap((each) => removedApisIn(each, target)));
  const blocking = [...used.difference(new Set(policyOf(stored).ignoreRemovedAPIs))].sort();
  if (blocking.length === 0) return;
  throw new Stalled(
    'RemovedAPIsInUse',
    `${target} no longer serves ${formatList(blocking, 10)}, which a client of cluster ${stored.cluster.metadata.name} has requested since its API servers started; update those clients, then ask an administrator to list these APIs in operations.ignoreRemovedAPIs`,
  );
}
