import { applications, type Application } from '../../api/application.ts';
import { cloudAccounts } from '../../api/cloud-account.ts';
import { clusters, stateOf, type ClusterState } from '../../api/cluster.ts';
import type { FleetUpgrade } from '../../api/fleet-upgrade.ts';
import { belongsTo, registeredName } from '../../api/names.ts';
import { provisionedClusters, type ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import type { Report } from '../../api/status.ts';
import { keyText } from '../../kube/objects.ts';
import type { ObjectReader } from '../../runtime/readers.ts';
import { selects, type Selectable } from '../../runtime/stages/cluster-selection.ts';
import { blueprintOf, type Blueprint } from '../blueprint/blueprint.ts';
import type { Platforms } from '../platform.ts';
import { fetchCurrentReport } from '../provisioned/current-report.ts';

/** A cluster that a FleetUpgrade selects. `name`, `region` and `labels` are those of its Cluster. */
export interface SelectedCluster extends Selectable {
  cluster: ProvisionedCluster;
  /** Absent if the cluster's CloudAccount has been deleted. */
  blueprint?: Blueprint;
  memberState: ClusterState;
  /** What the ProvisionedCluster reports about its current spec. */
  report: Report;
  /** As `namespace/name`, sorted. */
  unhealthyApplications: string[];
}

/** The selected clusters that Slipway built and is not deleting, sorted by name. */
export async function fetchSelectedClusters(
  upgrade: FleetUpgrade,
  hub: ObjectReader,
  platforms: Platforms,
): Promise<SelectedCluster[]> {
  const [built, fleet, accounts, allApplications] = await Promise.all([
    hub.list(provisionedClusters),
    hub.list(clusters),
    hub.list(cloudAccounts),
    hub.list(applications),
  ]);
  const members = new Map(fleet.map((member) => [member.metadata.name, member]));
  const unhealthyOn = unhealthyApplicationsByCluster(allApplications);
  const selected: SelectedCluster[] = [];
  for (const cluster of built) {
    const name = registeredName(cluster.metadata.name, cluster.metadata.namespace);
    const member = members.get(name);
    if (cluster.metadata.deletionTimestamp || !member || !belongsTo(cluster.spec, member)) continue;
    const selectable = { name, region: member.spec?.region, labels: member.metadata.labels };
    if (!selects(upgrade.spec.clusters, selectable)) continue;
    const account = accounts.find(({ metadata }) => metadata.name === cluster.spec.accountName);
    selected.push({
      ...selectable,
      cluster,
      blueprint: account && blueprintOf(cluster, account, platforms),
      memberState: stateOf(member),
      report: await fetchCurrentReport(cluster, hub, platforms),
      unhealthyApplications: unhealthyOn.get(name)?.toSorted() ?? [],
    });
  }
  return selected.sort((a, b) => (a.name < b.name ? -1 : 1));
}

function unhealthyApplicationsByCluster(all: readonly Application[]): Map<string, string[]> {
  const byCluster = new Map<string, string[]>();
  for (const { metadata, status } of all) {
    for (const { clusters: names, health = 'Healthy' } of status?.copies ?? []) {
      if (health === 'Healthy' || health === 'Suspended') continue;
      for (const name of names) {
        byCluster.set(name, [...(byCluster.get(name) ?? []), keyText(metadata)]);
      }
    }
  }
  return byCluster;
}
