import { z } from 'zod';
import { addons } from './addon.ts';
import { awsAccount } from './aws-account.ts';
import { backupSettings } from './backups.ts';
import { allowedClusterLabel } from './cluster-labels.ts';
import * as fields from './fields.ts';
import { harvesterAccount } from './harvester-account.ts';
import { ageColumn, column, type Kind, type ObjectOf } from './kind.ts';
import { limit, operations } from './operations.ts';
import { eitherOf, matching, withRules } from './rules.ts';
import { vsphereAccount } from './vsphere-account.ts';

const image = withRules(
  z.strictObject({
    version: fields.kubernetesVersion.describe(
      'The Kubernetes version that is installed in the image.',
    ),
    id: z
      .string()
      .min(1)
      .max(255)
      .optional()
      .describe('AWS only: the id of an AMI. Set either `id` or `name`.'),
    name: z
      .string()
      .min(1)
      .max(255)
      .optional()
      .describe(
        'The name of an AMI, a vSphere template or a Harvester image. In an AMI name, `*` matches any text, and Slipway uses the newest AMI that matches.',
      ),
    owner: z
      .string()
      .min(1)
      .max(64)
      .default('self')
      .describe('AWS only: the AWS account that owns the AMI given in `name`.'),
    region: fields.awsRegion.optional().describe('AWS only: limits this entry to one region.'),
  }),
  eitherOf('id', 'name'),
);

const file = z.strictObject({
  path: matching(/^\/[^\n]+$/, 1024, 'must be an absolute path').describe(
    'The absolute path of the file on the machine.',
  ),
  content: z.string().describe('The content of the file.'),
  permissions: matching(/^0[0-7]{3}$/, 4, 'must be four octal digits in quotes, such as "0644"')
    .default('0644')
    .describe('The mode of the file, as four octal digits.'),
});

const override = (kind: string): z.ZodOptional<typeof fields.freeForm> =>
  fields.freeForm.optional().describe(`Settings that Slipway merges into kubeadm's ${kind}.`);

const machines = z.strictObject({
  kubeadm: z
    .strictObject({
      clusterConfiguration: override('ClusterConfiguration'),
      initConfiguration: override('InitConfiguration of the first master'),
      joinConfiguration: override('JoinConfiguration of every other machine'),
      kubeletConfiguration: override('KubeletConfiguration'),
      kubeProxyConfiguration: override('KubeProxyConfiguration'),
    })
    .optional()
    .describe(
      "Overrides of the kubeadm configuration that Slipway generates. Objects are merged, lists are appended to Slipway's, and any other value replaces Slipway's.",
    ),
  files: z
    .array(file)
    .max(100)
    .optional()
    .describe('Files that are written on every machine before any command runs.'),
  preKubeadmCommands: z
    .array(z.string())
    .max(100)
    .optional()
    .describe(
      'Bash commands that every machine runs before kubeadm. If a command fails, the boot stops.',
    ),
  postKubeadmCommands: z
    .array(z.string())
    .max(100)
    .optional()
    .describe('Bash commands that every machine runs after kubeadm.'),
});

const settings = z.strictObject({
  provider: fields.provider.describe(
    'The platform that this account gives access to. It cannot be changed.',
  ),
  allowedNamespaces: fields.allowedNamespaces
    .optional()
    .describe(
      'The namespaces whose claims may use this account. `*` allows every namespace. If unset, no namespace may use the account.',
    ),
  credentialsSecretRef: z
    .strictObject({ name: fields.systemSecretName })
    .optional()
    .describe(
      "The Secret with the platform's credentials. For AWS, its keys are `AWS_ACCESS_KEY_ID`, `AWS_SECRET_ACCESS_KEY` and optionally `AWS_SESSION_TOKEN`; without a Secret, Slipway uses the worker's own AWS credentials. For vSphere, its keys are `username` and `password`. For Harvester, its key is `kubeconfig`.",
    ),
  apiProxyURL: fields.proxyURL
    .optional()
    .describe(
      "An HTTP CONNECT proxy through which the hub reaches the API servers of this account's clusters.",
    ),
  registration: z
    .strictObject({
      region: z
        .string()
        .optional()
        .describe(
          "The Cluster's `spec.region`. Defaults to the AWS region, to the vSphere datacenter, or on Harvester to the name of this account.",
        ),
      cloudArea: fields.cloudArea.default('public').describe("The Cluster's `spec.cloudArea`."),
      labels: z
        .record(z.string(), z.string())
        .optional()
        .describe(
          'Labels to put on the Cluster. For a key in `allowedClusterLabels`, a claim may choose another value.',
        ),
    })
    .prefault({})
    .describe(
      'Settings for the Cluster object that Slipway creates when it has built a cluster with this account.',
    ),
  allowedClusterLabels: z
    .array(allowedClusterLabel)
    .max(64)
    .optional()
    .describe(
      'The labels that claims may ask for in `spec.clusterLabels`. If unset, they may ask for none.',
    ),
  images: z
    .array(image)
    .max(500)
    .optional()
    .describe(
      'The machine image for each Kubernetes version. Slipway uses the first entry that matches. Required on AWS.',
    ),
  machines: machines
    .optional()
    .describe('Files, commands and kubeadm settings to add to the boot of every machine.'),
  addons: addons
    .optional()
    .describe(
      'Charts and manifests that Slipway installs in each cluster, in order, after the machines have joined. One of them must install a network plugin, or the nodes never become Ready.',
    ),
  externalCloudProvider: z
    .boolean()
    .optional()
    .describe(
      'Starts the kubelets with `cloud-provider=external`. One of the add-ons must then install the cloud controller manager.',
    ),
  publishInfrastructure: z
    .boolean()
    .optional()
    .describe(
      "Also creates each cluster's Infrastructure object inside that cluster, with the name `cluster`. Some Helm charts then mistake the cluster for OpenShift.",
    ),
  operations: operations
    .optional()
    .describe("Time limits and caps for scaling, upgrading and repairing this account's clusters."),
  backups: backupSettings
    .optional()
    .describe(
      "Backs up the etcd and the keys of this account's clusters to an S3-compatible bucket. If unset, Slipway takes no backups.",
    ),
  limits: z
    .array(limit)
    .max(50)
    .optional()
    .describe(
      'Caps the clusters and machines that a namespace may have in this account. The first entry that matches the namespace applies.',
    ),
  aws: awsAccount
    .prefault({})
    .describe('Settings for AWS. They are used only if `provider` is `AWS`.'),
  vsphere: vsphereAccount
    .optional()
    .describe('Settings for vSphere. They are required if `provider` is `vSphere`.'),
  harvester: harvesterAccount
    .optional()
    .describe('Settings for Harvester. They are used only if `provider` is `Harvester`.'),
});

const spec = withRules(
  settings,
  {
    cel: "self.provider != 'AWS' || size(self.?images.orValue([])) > 0",
    holds: ({ provider, images = [] }) => provider !== 'AWS' || images.length > 0,
    message: 'an account on AWS needs at least one entry in images',
  },
  {
    cel: "self.provider == 'AWS' || !has(self.images) || self.images.all(image, has(image.name))",
    holds: ({ provider, images = [] }) => provider === 'AWS' || images.every(({ name }) => name),
    message: 'only AWS has image ids; give each image a name',
  },
  {
    cel: "self.provider != 'vSphere' || has(self.vsphere) && has(self.credentialsSecretRef)",
    holds: ({ provider, vsphere, credentialsSecretRef }) =>
      provider !== 'vSphere' || Boolean(vsphere && credentialsSecretRef),
    message: 'an account on vSphere needs vsphere.server and credentialsSecretRef',
  },
  {
    cel: "!has(self.limits) || self.limits.all(limit, !has(limit.autoApproveSize) || (self.provider == 'AWS' ? !has(limit.autoApproveSize.cpus) && !has(limit.autoApproveSize.memory) : !has(limit.autoApproveSize.instanceTypes)))",
    holds: ({ provider, limits = [] }) =>
      limits.every(({ autoApproveSize: { cpus, memory, instanceTypes } = {} }) =>
        provider === 'AWS' ? !cpus && !memory : !instanceTypes,
      ),
    message:
      'in autoApproveSize, use instanceTypes on AWS, and cpus and memory on the other platforms',
  },
  {
    cel: "self.provider == 'AWS' || !has(self.backups) || has(self.backups.credentialsSecretRef)",
    holds: ({ provider, backups }) =>
      provider === 'AWS' || !backups || backups.credentialsSecretRef !== undefined,
    message:
      'only an account on AWS can use its own credentials for backups; set backups.credentialsSecretRef',
  },
  {
    cel: 'self.provider == oldSelf.provider',
    message: 'the provider of an account cannot be changed; create another CloudAccount',
  },
);

const schema = z.strictObject({ spec });

export type CloudAccount = ObjectOf<typeof schema>;
export type AccountImage = z.output<typeof image>;
export type MachineSettings = z.output<typeof machines>;

export const cloudAccounts: Kind<CloudAccount, 'CloudAccount'> = {
  apiVersion: 'slipway.dev/v1alpha1',
  kind: 'CloudAccount',
  plural: 'cloudaccounts',
  namespaced: false,
  description:
    'A CloudAccount gives Slipway access to one platform. It says which namespaces may build clusters there, and which images and add-ons those clusters get.',
  columns: [
    column('Provider', '.spec.provider'),
    column('Namespaces', '.spec.allowedNamespaces'),
    ageColumn,
  ],
  schema,
};
