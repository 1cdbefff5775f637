import { AddonRecords } from '../../../src/clusters/addons/records.ts';
import { throwSuperseded } from '../../../src/common/failures.ts';
import type { Precondition } from '../../../temporal/contract.ts';
import type { ClusterDependencies } from '../dependencies.ts';
import { withClusterScope } from '../provisioning/cluster-scope.ts';
import { checkAddons } from './check.ts';
import { ensureFetched, fetchStored } from './fetch.ts';
import { installAddons } from './install.ts';

export const addonActivities = (dependencies: ClusterDependencies) => ({
  fetchAddon: (precondition: Precondition, name: string): Promise<void> =>
    withClusterScope(dependencies, precondition, (scope) => ensureFetched(scope, name)),

  /** An administrator may have created the cluster without a claim, and so without the claim's checks. */
  checkAddons: (precondition: Precondition): Promise<void> =>
    withClusterScope(dependencies, precondition, async (scope) => {
      const { hub, cluster } = scope;
      if (cluster.status?.endpoint) return;
      const records = await AddonRecords.fetch(hub, cluster);
      await checkAddons(
        scope,
        async (_source, addon) =>
          (await fetchStored(hub, records, addon))?.tree ?? throwSuperseded(),
      );
    }),

  installAddons: (precondition: Precondition): Promise<void> =>
    withClusterScope(dependencies, precondition, installAddons),
});
