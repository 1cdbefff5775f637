import type { InfrastructureStatus } from '../../api/infrastructure.ts';
import type { ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import { shortened } from '../../common/text.ts';
import type { Platform, PlatformStatus } from '../platform.ts';
import { boundsOf, groupOfPool, type MachineCounts } from '../pools/groups.ts';

const topologyOf = (machines: number) => (machines === 1 ? 'SingleReplica' : 'HighlyAvailable');

/** The workers that an ordinary Pod can always be given. Those of a tainted pool are kept for others. */
const workersIn = (counts: MachineCounts): number =>
  (counts.workerPools ?? [])
    .filter(({ taints = [] }) => taints.every(({ effect }) => effect === 'PreferNoSchedule'))
    .reduce((sum, pool) => sum + boundsOf(counts, groupOfPool(pool)).min, counts.workerNum ?? 0);

/** The status of the Infrastructure that describes a built cluster. */
export function descriptionOf(
  { spec, status }: ProvisionedCluster,
  platform: Platform,
): InfrastructureStatus & { platformStatus: PlatformStatus } {
  const url = `https://${status?.endpoint}`;
  const apiHost = status?.endpoint?.replace(/:\d+$/, '') ?? '';
  const platformStatus = platform.platformStatusOf(spec, apiHost);
  return {
    infrastructureName: `${shortened(spec.clusterName, 21)}-${spec.id.slice(0, 5)}`,
    platform: platformStatus.type,
    platformStatus,
    apiServerURL: url,
    apiServerInternalURI: url,
    controlPlaneTopology: topologyOf(status?.masterNum ?? spec.masterNum),
    infrastructureTopology: topologyOf(workersIn(status?.workerNum === undefined ? spec : status)),
  };
}
