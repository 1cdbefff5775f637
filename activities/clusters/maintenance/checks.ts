// What must hold before a cluster is changed. Nothing here changes anything.
import { provisionedClusters } from '../../../src/api/provisioned-cluster.ts';
import { checkLimits } from '../../../src/clusters/accounts/limits.ts';
import { policyOf } from '../../../src/clusters/accounts/operations.ts';
import { pathTo } from '../../../src/clusters/blueprint/blueprint.ts';
import { fetchApiServerMetrics } from '../../../src/clusters/kubeadm/api-server.ts';
import { removedApisIn } from '../../../src/clusters/kubeadm/upgrade.ts';
import { inService } from '../../../src/clusters/maintenance/observed-state.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { formatList } from '../../../src/common/text.ts';
import { isOlder } from '../../../src/common/versions.ts';
import type { Precondition } from '../../../temporal/contract.ts';
import type { ClusterDependencies } from '../dependencies.ts';
import { atSite } from '../provisioning/site.ts';
import { inside, type Inside } from './etcd.ts';
import { withProviderFor } from './launching.ts';
import { look, troubleWith } from './survey.ts';

export interface Change {
  /** The versions that the machines take in turn. For anything but an upgrade, it is the present one. */
  path: string[];
  isUpgrade: boolean;
}

export const checkActivities = (dependencies: ClusterDependencies) => ({
  checkChange: (precondition: Precondition): Promise<Change> =>
    atSite(dependencies, precondition, async (site) => {
      const { cluster, account } = site.stored;
      const { metadata, spec, status = {} } = cluster;
      const path = pathTo(site.stored, spec.version);
      const neighbours = await site.hub.list(provisionedClusters, {
        namespace: metadata.namespace,
      });
      checkLimits({ ...metadata, account, from: status, to: spec, neighbours });
      for (const version of path) {
        await withProviderFor(dependencies, site, version, (provider) => provider.preflight());
      }

      return { path, isUpgrade: isOlder(status.version ?? spec.version, spec.version) };
    }),

  /** Only before the first master moves to `version`: half way, stopping would be worse than whatever this finds. */
  checkFitness: (precondition: Precondition, version: string): Promise<void> =>
    atSite(dependencies, precondition, async (site) => {
      const { spec, status } = site.stored.cluster;
      if (!isOlder(status?.controlPlaneVersion ?? version, version)) return;
      await inside(dependencies, site, async (within) => {
        await checkHealth(within);
        await checkRemovedApis(within, spec.version);
      });
    }),
});

async function checkHealth(within: Inside): Promise<void> {
  const sighting = await look(within);
  const troubles = inService(within.cluster.status?.machines ?? []).flatMap((machine) => {
    const trouble = troubleWith(machine, sighting);
    return trouble ? [`${machine.name} ${trouble}`] : [];
  });
  if (!sighting.etcd) troubles.push('etcd does not answer through the API server');
  if (troubles.length === 0) return;
  throw new Stalled(
    'ClusterUnhealthy',
    `cluster ${within.cluster.metadata.name} is not upgraded while ${formatList(troubles)}; run "slipway retry" once that is mended`,
  );
}

async function checkRemovedApis({ client, signal, stored }: Inside, target: string): Promise<void> {
  const masters = inService(stored.cluster.status?.machines ?? [], 'master');
  // Each API server counts only the requests that it has served.
  const metrics =
    masters.length === 1
      ? [await client.text('/metrics')]
      : await Promise.all(
          masters.map(({ nodeName = '' }) => fetchApiServerMetrics(client, nodeName, signal)),
        );
  const used = new Set(metrics.flatMap((each) => removedApisIn(each, target)));
  const doomed = [...used.difference(new Set(policyOf(stored).ignoreRemovedAPIs))].sort();
  if (doomed.length === 0) return;
  throw new Stalled(
    'RemovedAPIsInUse',
    `${target} no longer serves ${formatList(doomed, 10)}, which something has asked cluster ${stored.cluster.metadata.name} for since its API servers started; move those clients on, then have an administrator list the names in operations.ignoreRemovedAPIs`,
  );
}
