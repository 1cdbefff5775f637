import type { InstanceTypeInfo } from '@aws-sdk/client-ec2';
import type { MachineGroup } from '../../../src/api/provisioned-cluster.ts';
import type { NodeTemplate } from '../../../src/clusters/platform.ts';
import { poolOf } from '../../../src/clusters/pools/groups.ts';
import { required } from '../../../src/common/failures.ts';
import {
  kubeletLabelsOf,
  REGION_LABEL,
  ZONE_LABEL,
} from '../../../src/clusters/pools/node-labels.ts';
import { fetchInstanceType, listSubnets } from './lookups.ts';
import type { AwsSession } from './session.ts';
import { machineSettingsOf } from './settings.ts';
import { fetchOfferings } from './zones.ts';

/** The resource under which each maker's device plugin offers its cards. */
const GPU_RESOURCES: Partial<Record<string, string>> = {
  NVIDIA: 'nvidia.com/gpu',
  AMD: 'amd.com/gpu',
  Habana: 'habana.ai/gaudi',
};

export async function describeNodes(aws: AwsSession, group: MachineGroup): Promise<NodeTemplate> {
  const { spec } = aws.cluster;
  const { type, diskSize } = machineSettingsOf(spec, group);
  const info = await fetchInstanceType(aws, group);
  const isArm = info.ProcessorInfo?.SupportedArchitectures?.includes('arm64');
  const architecture = isArm ? 'arm64' : 'amd64';
  const offers = await fetchOfferings(aws);
  const named = poolOf(spec, group)?.zones;
  const zoneIds = new Map(
    (await listSubnets(aws, 'private')).flatMap(({ AvailabilityZone: zone, AvailabilityZoneId }) =>
      zone && offers(zone, group) && (named?.includes(zone) ?? true)
        ? [[zone, AvailabilityZoneId]]
        : [],
    ),
  );
  return {
    cpus: required(info.VCpuInfo?.DefaultVCpus, `the CPUs of ${type}`),
    memory: `${required(info.MemoryInfo?.SizeInMiB, `the memory of ${type}`)}Mi`,
    disk: `${diskSize}Gi`,
    gpus: gpusOf(info),
    architecture,
    labels: {
      ...kubeletLabelsOf(architecture),
      'node.kubernetes.io/instance-type': type,
      [REGION_LABEL]: aws.settings.region,
    },
    zones: [...zoneIds].map(([name, id]) => ({
      name,
      labels: {
        [ZONE_LABEL]: name,
        'topology.ebs.csi.aws.com/zone': name,
        ...(id && { 'topology.k8s.aws/zone-id': id }),
      },
    })),
  };
}

function gpusOf({ GpuInfo }: InstanceTypeInfo): NodeTemplate['gpus'] {
  const [{ Manufacturer = '', Count = 0 } = {}] = GpuInfo?.Gpus ?? [];
  const resource = GPU_RESOURCES[Manufacturer];
  // A type with a share of one card has the count 0, and its device plugin offers that share as one.
  return resource ? { count: Math.max(Count, 1), resource } : undefined;
}
