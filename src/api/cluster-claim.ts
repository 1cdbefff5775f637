import { z } from 'zod';
import { clusterLabels } from './cluster-labels.ts';
import * as fields from './fields.ts';
import { harvesterTemplateNames } from './harvester-account.ts';
import {
  ageColumn,
  column,
  messageColumn,
  readyColumn,
  wide,
  type Kind,
  type NamespacedObjectOf,
} from './kind.ts';
import { matching, withRules } from './rules.ts';
import { vsphereSize, workerPools } from './worker-pools.ts';

const instanceType = z.string().max(64).optional();
const diskSize = z.int().min(8).max(65_536).optional();

const aws = z.strictObject({
  region: fields.awsRegion
    .optional()
    .describe('The AWS region in which to build. Defaults to `ap-northeast-2`.'),
  sshKey: z.string().max(255).optional().describe('The name of an EC2 key pair in that region.'),
  masterType: instanceType.describe('The instance type of the masters. Defaults to `t3.medium`.'),
  workerType: instanceType.describe('The instance type of the workers. Defaults to `t3.medium`.'),
  masterDiskSize: diskSize.describe(
    "The size of each master's root volume, in GiB. Defaults to 20.",
  ),
  workerDiskSize: diskSize.describe(
    "The size of each worker's root volume, in GiB. Defaults to 20.",
  ),
});

const text = (description: string): z.ZodOptional<z.ZodString> =>
  z.string().max(1024).optional().describe(description);

const vsphere = z.strictObject({
  podCidr: fields.cidr.optional().describe('The address range of pods. Defaults to `10.0.0.0/16`.'),
  vcenterIp: text(
    "The address of vCenter. It must be the account's `vsphere.server`, so Slipway also uses it to choose among accounts.",
  ),
  vcenterThumbprint: text(
    "The SHA-256 or SHA-1 digest that vCenter's certificate must have when provisioning starts. This is an additional check: the account must trust the certificate too.",
  ),
  vcenterKcpIp: text(
    "The IPv4 address of the cluster's API server. kube-vip announces it from one of the masters. Required.",
  ),
  vcenterDataCenter: text(
    "The name or inventory path of the datacenter. Defaults to the account's datacenter.",
  ),
  vcenterDataStore: text(
    "The name or inventory path of the datastore. Defaults to the account's datastore.",
  ),
  vcenterResourcePool: text(
    "The name or inventory path of the resource pool, such as `cluster-1/Resources`. Defaults to the account's resource pool.",
  ),
  vcenterFolder: text(
    "The name or inventory path of the folder for the VMs. Defaults to `vm`, the datacenter's top VM folder.",
  ),
  vcenterNetwork: text(
    'The name or inventory path of the port group, which must offer DHCP. Defaults to `VM Network`.',
  ),
  vcenterTemplate: text(
    "The name or inventory path of the template to clone. It must contain the claimed Kubernetes version. Defaults to the account's image for that version.",
  ),
  vcenterCpuNum: z
    .int()
    .min(2)
    .optional()
    .describe('The number of CPUs of each VM. Defaults to 2.'),
  vcenterMemSize: z
    .int()
    .min(2048)
    .optional()
    .describe('The memory of each VM, in MiB. Defaults to 4096.'),
  vcenterDiskSize: z
    .int()
    .min(20)
    .optional()
    .describe(
      "The size of each VM's first disk, in GiB. Defaults to 20, or to the size of the template's disk if that is larger.",
    ),
  masterSize: z
    .strictObject(vsphereSize('each master', "Defaults to the default pool's."))
    .optional()
    .describe(
      'A size for the masters alone. `vcenterCpuNum`, `vcenterMemSize` and `vcenterDiskSize` apply to whatever has no size of its own.',
    ),
  vmPassword: text(
    "The password of root on each VM's console. Anyone who can read the claim can read this password. If unset, Slipway generates one and stores it in Secret `<clusterName>-vm-password`.",
  ),
});

export const claimSpec = z.strictObject({
  clusterName: matching(
    /^[a-z]([-a-z0-9]*[a-z0-9])?$/,
    47,
    'must start with a letter and hold only lower-case letters, digits and "-"',
  ).describe('The name of the cluster. It must be unique in this namespace.'),
  version: fields.kubernetesVersion.describe(
    'The Kubernetes version, such as `v1.34.3`. The account must have an image for this version.',
  ),
  provider: fields.provider.describe('The platform on which the cluster is built.'),
  masterNum: withRules(z.int().min(1).max(9), {
    cel: 'self % 2 == 1',
    holds: (masters) => masters % 2 === 1,
    message: 'cannot be an even number, because etcd needs a majority; use 1, 3 or 5',
  }).describe('The number of masters (control-plane machines). It must be odd.'),
  workerNum: z.int().min(1).max(500).describe('The number of workers in the pool named `default`.'),
  workerPools: workerPools
    .optional()
    .describe('More pools of workers, each with its own machines, zones, labels and taints.'),
  lifetimeSeconds: z
    .int()
    .min(1)
    .max(315_360_000)
    .optional()
    .describe(
      'Makes the cluster temporary. Slipway **deletes the cluster** this many seconds after it has been built.',
    ),
  clusterLabels: clusterLabels
    .optional()
    .describe(
      "Labels for the cluster's Cluster object, by which Distributions and stages select it. A claim may set only those in the account's `spec.allowedClusterLabels`.",
    ),
  accountName: fields.objectName
    .optional()
    .describe(
      'The CloudAccount with which to build. It can be left out if exactly one account for the provider is open to this namespace.',
    ),
  providerAwsSpec: aws
    .optional()
    .describe('Settings for AWS. They are used only if `provider` is `AWS`.'),
  providerVsphereSpec: vsphere
    .optional()
    .describe('Settings for vSphere. They are used only if `provider` is `vSphere`.'),
  providerHarvesterSpec: z
    .strictObject(harvesterTemplateNames("It must be in the claim's namespace."))
    .optional()
    .describe(
      "The Harvester templates from which to build. They are used only if `provider` is `Harvester`, and default to the account's templates.",
    ),
});

const status = z.strictObject({
  phase: z
    .enum([
      'Awaiting',
      'Admitted',
      'Approved',
      'Rejected',
      'Error',
      'ClusterDeleted',
      'Cluster Deleted',
    ])
    .optional()
    .describe(
      'The phase of the claim. An approver decides by writing `Approved` or `Rejected`. Slipway treats `Admitted` as `Awaiting`, and `ClusterDeleted` as `Cluster Deleted`.',
    ),
  reason: z
    .string()
    .optional()
    .describe('Why the claim is in this phase. If an approver writes a reason, Slipway keeps it.'),
  approvedGeneration: z
    .int()
    .optional()
    .describe('The `metadata.generation` of the claim when it was approved.'),
  autoApproved: z
    .boolean()
    .optional()
    .describe(
      "True if the account's limits gave the approval. Slipway withdraws such an approval if the claim's machines outgrow `autoApproveSize` before provisioning starts.",
    ),
  rejectedGeneration: z
    .int()
    .optional()
    .describe(
      'The `metadata.generation` of the claim when it was rejected. After an edit, the claim awaits a new decision.',
    ),
  clusterId: z
    .string()
    .optional()
    .describe('The `spec.id` of the ProvisionedCluster that Slipway created for this claim.'),
  needsApprover: fields.needsApprover,
  observedUID: fields.observedUID,
  conditions: fields.conditions,
  ...fields.lifecycleStatus,
});

const hasPhase = (object: 'self' | 'oldSelf', phases: string): string =>
  `has(${object}.status) && has(${object}.status.phase) && ${object}.status.phase in [${phases}]`;
const hadPhase = (phases: string): string => hasPhase('oldSelf', phases);
const DELETED = "'Cluster Deleted', 'ClusterDeleted'";

const schema = withRules(
  z.strictObject({ spec: claimSpec, status: status.optional() }),
  {
    cel: `!(${hadPhase(`'Approved', ${DELETED}`)}) || self.spec == oldSelf.spec`,
    message:
      'a claim cannot be modified after approval; use a ClusterUpdateClaim to scale or upgrade its cluster, or a new claim to get a different cluster',
  },
  {
    cel: `!(${hadPhase("'Approved'")}) || ${hasPhase('self', `'Approved', 'Error', ${DELETED}`)}`,
    message: 'an approval cannot be taken back; delete the cluster with "slipway delete" instead',
  },
  {
    cel: `!(${hadPhase(DELETED)}) || ${hasPhase('self', DELETED)}`,
    message: "this claim's cluster was deleted; delete the claim and create a new one",
  },
);

export type ClusterClaim = NamespacedObjectOf<typeof schema>;
export type ClaimSpec = z.output<typeof claimSpec>;

export const clusterClaims: Kind<ClusterClaim, 'ClusterClaim'> = {
  apiVersion: 'claim.tmax.io/v1alpha1',
  kind: 'ClusterClaim',
  plural: 'clusterclaims',
  shortNames: ['cc'],
  namespaced: true,
  description:
    "A ClusterClaim is a team's request for a cluster. Slipway builds the cluster once the claim is approved.",
  columns: [
    column('Status', '.status.phase'),
    column('Reason', '.status.reason'),
    readyColumn,
    wide(messageColumn),
    ageColumn,
  ],
  schema,
};
