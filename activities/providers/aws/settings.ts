import type { AwsNetwork } from '../../../src/api/aws-account.ts';
import type { CloudAccount } from '../../../src/api/cloud-account.ts';
import type { ClaimSpec } from '../../../src/api/cluster-claim.ts';
import type { MachineRole, ProvisionedCluster } from '../../../src/api/provisioned-cluster.ts';
import type { ClusterSpec, MachineSize } from '../../../src/clusters/platform.ts';
import { isBuilt } from '../../../src/clusters/provisioned/state.ts';

type AwsBlock = Pick<ClaimSpec, 'providerAwsSpec'>;

/** The AWS block with its defaults. An empty string means unset, as in the original API. */
export function awsSettings({ providerAwsSpec: aws = {} }: AwsBlock) {
  return {
    region: aws.region ?? 'ap-northeast-2',
    sshKey: aws.sshKey || undefined,
    master: { type: aws.masterType || 't3.medium', diskSize: aws.masterDiskSize ?? 20 },
    worker: { type: aws.workerType || 't3.medium', diskSize: aws.workerDiskSize ?? 20 },
  };
}

export function awsSizeOf(spec: AwsBlock, role: MachineRole): MachineSize {
  const { type, diskSize } = awsSettings(spec)[role];
  return { instanceType: type, disk: `${diskSize}Gi` };
}

/** The network settings that were fixed when the cluster was approved. */
export const networkOf = (spec: ClusterSpec, account: CloudAccount): AwsNetwork =>
  spec.awsNetwork ?? account.spec.aws.network;

/** Whether nothing depends on the cluster yet, so that a check in doubt may refuse it. */
export const isNew = (cluster: ProvisionedCluster): boolean =>
  !isBuilt(cluster) && !cluster.status?.endpoint;
