import type { AwsNetwork } from '../../../src/api/aws-account.ts';
import type { CloudAccount } from '../../../src/api/cloud-account.ts';
import type { ClaimSpec } from '../../../src/api/cluster-claim.ts';
import type { MachineGroup, ProvisionedCluster } from '../../../src/api/provisioned-cluster.ts';
import type { ClusterSpec, MachineSize } from '../../../src/clusters/platform.ts';
import { poolOf } from '../../../src/clusters/pools/groups.ts';
import { isBuilt } from '../../../src/clusters/provisioned/state.ts';

type AwsBlock = Pick<ClaimSpec, 'providerAwsSpec' | 'workerPools'>;

/** How many zones a VPC that Slipway makes can have. */
export const MAX_ZONES = 3;

/** The AWS block with its defaults. An empty string means unset, as in the original API. */
export function awsSettings({ providerAwsSpec: aws = {} }: AwsBlock) {
  return {
    region: aws.region ?? 'ap-northeast-2',
    sshKey: aws.sshKey || undefined,
    master: { type: aws.masterType || 't3.medium', diskSize: aws.masterDiskSize ?? 20 },
    worker: { type: aws.workerType || 't3.medium', diskSize: aws.workerDiskSize ?? 20 },
  };
}

/** A group's machines, and the fields that set their type and disk, for messages. */
export function machineSettingsOf(spec: AwsBlock, group: MachineGroup) {
  const { role, pool } = group;
  const fallback = awsSettings(spec)[role];
  const own = poolOf(spec, group)?.aws;
  return {
    type: own?.instanceType ?? fallback.type,
    diskSize: own?.diskSize ?? fallback.diskSize,
    isSpot: own?.spot ?? false,
    typeField: pool ? `aws.instanceType of pool ${pool}` : `spec.providerAwsSpec.${role}Type`,
    diskField: pool ? `aws.diskSize of pool ${pool}` : `spec.providerAwsSpec.${role}DiskSize`,
  };
}

export function awsSizeOf(spec: AwsBlock, group: MachineGroup): MachineSize {
  const { type, diskSize } = machineSettingsOf(spec, group);
  return { instanceType: type, disk: `${diskSize}Gi` };
}

/** The network settings that were fixed when the cluster was approved. */
export const networkOf = (spec: ClusterSpec, account: CloudAccount): AwsNetwork =>
  spec.awsNetwork ?? account.spec.aws.network;

/** Whether nothing depends on the cluster yet, so that a check in doubt may refuse it. */
export const isNew = (cluster: ProvisionedCluster): boolean =>
  !isBuilt(cluster) && !cluster.status?.endpoint;
