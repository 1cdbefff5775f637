import { z } from 'zod';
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

const instanceType = z.string().max(64).optional();
const diskSize = z.int().min(8).max(65_536).optional();

const aws = z.strictObject({
  region: fields.awsRegion.optional().describe('Any AWS region. Default `ap-northeast-2`.'),
  sshKey: z.string().max(255).optional().describe('The name of an EC2 key pair in that region.'),
  masterType: instanceType.describe('The instance type of masters. Default `t3.medium`.'),
  workerType: instanceType.describe('The instance type of workers. Default `t3.medium`.'),
  masterDiskSize: diskSize.describe('The root volume of masters, in GiB. Default 20.'),
  workerDiskSize: diskSize.describe('The root volume of workers, in GiB. Default 20.'),
});

const text = (description: string): z.ZodOptional<z.ZodString> =>
  z.string().max(1024).optional().describe(description);

const vsphere = z.strictObject({
  podCidr: fields.cidr.optional().describe('The address range of pods. Default `10.0.0.0/16`.'),
  vcenterIp: text(
    "The address of vCenter, which must be the account's. It helps to choose the account.",
  ),
  vcenterThumbprint: text(
    "The SHA-256 or SHA-1 digest that vCenter's certificate must have when the build starts, besides being trusted by the account.",
  ),
  vcenterKcpIp: text("The API server's IPv4 address, which kube-vip holds. Required."),
  vcenterDataCenter: text(
    "The datacenter. Here and below, a name or an inventory path. Default: the account's.",
  ),
  vcenterDataStore: text("The datastore. Default: the account's."),
  vcenterResourcePool: text(
    "The resource pool, such as `cluster-1/Resources`. Default: the account's.",
  ),
  vcenterFolder: text("The folder for the VMs. Default `vm`, the datacenter's own."),
  vcenterNetwork: text('The port group, which must offer DHCP. Default `VM Network`.'),
  vcenterTemplate: text(
    "The template to clone, which must hold the claimed version. Default: the account's image for it.",
  ),
  vcenterCpuNum: z.int().min(2).optional().describe('CPUs of each VM. Default 2.'),
  vcenterMemSize: z.int().min(2048).optional().describe('Memory of each VM, in MiB. Default 4096.'),
  vcenterDiskSize: z
    .int()
    .min(20)
    .optional()
    .describe(
      "The first disk of each VM, in GiB. Default 20, or the template's if that is larger.",
    ),
  vmPassword: text(
    'The root password on the console. Whoever reads the claim can read it. Default: a random one, in Secret `<clusterName>-vm-password`.',
  ),
});

export const claimSpec = z.strictObject({
  clusterName: matching(
    /^[a-z]([-a-z0-9]*[a-z0-9])?$/,
    47,
    'must start with a letter and hold only lower-case letters, digits and "-"',
  ).describe('The name of the cluster, unique in this namespace.'),
  version: fields.kubernetesVersion.describe(
    'The Kubernetes version. The account needs an image for it.',
  ),
  provider: fields.provider.describe('Where to build.'),
  masterNum: withRules(z.int().min(1).max(9), {
    cel: 'self % 2 == 1',
    holds: (masters) => masters % 2 === 1,
    message: 'cannot be an even number, because etcd needs a majority; use 1, 3 or 5',
  }).describe('Control-plane machines: an odd number.'),
  workerNum: z.int().min(1).max(500).describe('Worker machines.'),
  lifetimeSeconds: z
    .int()
    .min(1)
    .max(315_360_000)
    .optional()
    .describe('For a throwaway cluster: it is **deleted** this long after it is handed over.'),
  accountName: fields.objectName
    .optional()
    .describe('The CloudAccount to build with. Default: the only one that fits.'),
  providerAwsSpec: aws.optional().describe('Read when the provider is AWS.'),
  providerVsphereSpec: vsphere.optional().describe('Read when the provider is vSphere.'),
  providerHarvesterSpec: z
    .strictObject(harvesterTemplateNames("in the claim's namespace"))
    .optional()
    .describe("Read when the provider is Harvester. Default: the account's templates."),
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
      'An approver writes Approved or Rejected. `Admitted` is read as Awaiting, and `ClusterDeleted` as `Cluster Deleted`.',
    ),
  reason: z
    .string()
    .optional()
    .describe("Why it is in this phase. An approver's own text is kept."),
  approvedGeneration: z.int().optional().describe('The generation that was approved.'),
  rejectedGeneration: z
    .int()
    .optional()
    .describe('The generation that was rejected. A later one asks again.'),
  clusterId: z
    .string()
    .optional()
    .describe('The `spec.id` of the ProvisionedCluster made for this claim.'),
  needsApprover: fields.needsApprover,
  observedUID: fields.observedUID,
  conditions: fields.conditions,
  ...fields.lifecycleStatus,
});

const was = (phases: string): string =>
  `has(oldSelf.status) && has(oldSelf.status.phase) && oldSelf.status.phase in [${phases}]`;
const is = (phases: string): string => was(phases).replaceAll('oldSelf', 'self');
const DELETED = "'Cluster Deleted', 'ClusterDeleted'";

const schema = withRules(
  z.strictObject({ spec: claimSpec, status: status.optional() }),
  {
    cel: `!(${was(`'Approved', ${DELETED}`)}) || self.spec == oldSelf.spec`,
    message: 'a claim cannot be modified after approval; make a new claim for a different cluster',
  },
  {
    cel: `!(${was("'Approved'")}) || ${is(`'Approved', 'Error', ${DELETED}`)}`,
    message: 'an approval cannot be taken back; delete the cluster with "slipway delete" instead',
  },
  {
    cel: `!(${was(DELETED)}) || ${is(DELETED)}`,
    message: "this claim's cluster was deleted; delete the claim and make a new one",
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
  description: "A team's request for a cluster, which is built once an approver agrees.",
  columns: [
    column('Status', '.status.phase'),
    column('Reason', '.status.reason'),
    readyColumn,
    wide(messageColumn),
    ageColumn,
  ],
  schema,
};
