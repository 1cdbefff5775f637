import type { InfrastructureStatus } from '../../api/infrastructure.ts';
import type { ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import { shortened } from '../../common/text.ts';
import type { AwsStatus } from '../../members/infrastructure/description.ts';
import { awsSettings } from './claim.ts';

type PlatformStatus = NonNullable<InfrastructureStatus['platformStatus']>;

/** The status of the Infrastructure that describes a built cluster. `aws` is what was applied to it. */
export function descriptionOf(
  { spec, status }: ProvisionedCluster,
  aws: AwsStatus = {},
): InfrastructureStatus {
  const url = `https://${status?.endpoint}`;
  const host = status?.endpoint?.replace(/:\d+$/, '') ?? '';
  const byProvider = {
    AWS: { type: 'AWS', aws: { ...aws, region: awsSettings(spec).region } },
    vSphere: {
      type: 'VSphere',
      vsphere: { apiServerInternalIP: host, apiServerInternalIPs: [host] },
    },
    Harvester: { type: 'KubeVirt', kubevirt: { apiServerInternalIP: host } },
  } satisfies Record<string, PlatformStatus>;
  const platformStatus = byProvider[spec.provider];
  const topology = (machines: number) => (machines === 1 ? 'SingleReplica' : 'HighlyAvailable');
  return {
    infrastructureName: `${shortened(spec.clusterName, 21)}-${spec.id.slice(0, 5)}`,
    platform: platformStatus.type,
    platformStatus,
    apiServerURL: url,
    apiServerInternalURI: url,
    controlPlaneTopology: topology(status?.masterNum ?? spec.masterNum),
    infrastructureTopology: topology(status?.workerNum ?? spec.workerNum),
  };
}
