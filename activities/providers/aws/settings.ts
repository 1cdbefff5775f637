import type { AwsNetwork } from '../../../src/api/aws-account.ts';
import type { CloudAccount } from '../../../src/api/cloud-account.ts';
import type { ClaimSpec } from '../../../src/api/cluster-claim.ts';
import type { ClusterSpec } from '../../../src/clusters/platform.ts';

/** The AWS block with its defaults. An empty string means unset, as in the original API. */
export function awsSettings({ providerAwsSpec: aws = {} }: ClaimSpec) {
  return {
    region: aws.region ?? 'ap-northeast-2',
    sshKey: aws.sshKey || undefined,
    master: { type: aws.masterType || 't3.medium', diskSize: aws.masterDiskSize ?? 20 },
    worker: { type: aws.workerType || 't3.medium', diskSize: aws.workerDiskSize ?? 20 },
  };
}

/** The network settings that were fixed when the cluster was approved. */
export const networkOf = (spec: ClusterSpec, account: CloudAccount): AwsNetwork =>
  spec.awsNetwork ?? account.spec.aws.network;
