import { z } from 'zod';
import { awsAccount } from './aws-account.ts';
import * as fields from './fields.ts';
import { harvesterAccount } from './harvester-account.ts';
import { ageColumn, column, type Kind, type ObjectOf } from './kind.ts';
import { limit, operations } from './operations.ts';
import { eitherOf, matching, withRules } from './rules.ts';
import { vsphereAccount } from './vsphere-account.ts';

const image = withRules(
  z.strictObject({
    version: fields.kubernetesVersion.describe('The Kubernetes version that the image holds.'),
    id: z.string().min(1).max(255).optional().describe('On AWS: an AMI id.'),
    name: z
      .string()
      .min(1)
      .max(255)
      .optional()
      .describe(
        'An AMI name, in which `*` matches anything and the newest match is used; a vSphere template; or a Harvester image.',
      ),
    owner: z
      .string()
      .min(1)
      .max(64)
      .default('self')
      .describe('On AWS: the account whose images `name` is looked up in.'),
    region: fields.awsRegion.optional().describe('On AWS: use this entry only in one region.'),
  }),
  eitherOf('id', 'name'),
);

const file = z.strictObject({
  path: matching(/^\/[^\n]+$/, 1024, 'must be an absolute path').describe('Where to write it.'),
  content: z.string().describe('Its text.'),
  permissions: matching(/^0[0-7]{3}$/, 4, 'must be four octal digits in quotes, such as "0644"')
    .default('0644')
    .describe('Its mode.'),
});

const override = (kind: string): z.ZodOptional<typeof fields.freeForm> =>
  fields.freeForm.optional().describe(`Merged into the ${kind}.`);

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
      "Overrides of kubeadm's configuration. Objects are merged, lists are appended to, and other values replace Slipway's.",
    ),
  files: z
    .array(file)
    .max(100)
    .optional()
    .describe('Written on every machine before any command runs.'),
  preKubeadmCommands: z
    .array(z.string())
    .max(100)
    .optional()
    .describe('Bash lines to run before kubeadm. One that fails ends the boot.'),
  postKubeadmCommands: z
    .array(z.string())
    .max(100)
    .optional()
    .describe('Bash lines to run after kubeadm.'),
});

const addon = withRules(
  z.strictObject({
    name: fields.objectName.describe('Names the add-on in status and errors.'),
    manifest: z
      .string()
      .optional()
      .describe('YAML documents, in whose values `${slipway.…}` variables are filled in.'),
    secretRef: fields.systemSecretKey
      .optional()
      .describe('The same from a Secret, for a manifest that is large or confidential.'),
  }),
  eitherOf('manifest', 'secretRef'),
);

const settings = z.strictObject({
  provider: fields.provider.describe('The platform that this account is on.'),
  allowedNamespaces: fields.allowedNamespaces
    .optional()
    .describe('The namespaces whose claims may use it, or `*`. Absent means none.'),
  credentialsSecretRef: z
    .strictObject({ name: fields.systemSecretName })
    .optional()
    .describe(
      "On AWS it holds `AWS_ACCESS_KEY_ID`, `AWS_SECRET_ACCESS_KEY` and optionally `AWS_SESSION_TOKEN`, and the default is the worker's own credentials. On vSphere it holds `username` and `password`, and on Harvester `kubeconfig`.",
    ),
  apiProxyURL: fields.proxyURL
    .optional()
    .describe(
      'An HTTP CONNECT proxy through which the hub reaches the API servers of its clusters.',
    ),
  registration: z
    .strictObject({
      region: z
        .string()
        .optional()
        .describe(
          "Default: the AWS region, the vSphere datacenter, or on Harvester the account's name.",
        ),
      cloudArea: fields.cloudArea.default('public').describe('The cloud area.'),
      labels: z.record(z.string(), z.string()).optional().describe('Labels of the Cluster.'),
    })
    .prefault({})
    .describe('What its clusters register with.'),
  images: z
    .array(image)
    .max(500)
    .optional()
    .describe(
      'A machine image for each Kubernetes version. The first entry that fits is used. Required on AWS.',
    ),
  machines: machines.optional().describe('What to add to the boot of each machine.'),
  addons: z
    .array(addon)
    .max(50)
    .optional()
    .describe(
      'Applied in order once the machines have joined. Nodes need a network plugin to become Ready.',
    ),
  externalCloudProvider: z
    .boolean()
    .optional()
    .describe(
      'Starts kubelets with `cloud-provider=external`. An add-on must then install the cloud controller.',
    ),
  publishInfrastructure: z
    .boolean()
    .optional()
    .describe(
      "Also puts each cluster's Infrastructure into that cluster, as `cluster`. Some Helm charts then take it for OpenShift.",
    ),
  operations: operations.optional().describe('How its clusters are changed and repaired.'),
  limits: z
    .array(limit)
    .max(50)
    .optional()
    .describe('What a namespace may have in this account. The first entry that names it counts.'),
  aws: awsAccount.prefault({}).describe('Read when the provider is AWS.'),
  vsphere: vsphereAccount.optional().describe('Required when the provider is vSphere.'),
  harvester: harvesterAccount.optional().describe('Read when the provider is Harvester.'),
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
    cel: 'self.provider == oldSelf.provider',
    message: 'the provider of an account cannot be changed; make another account',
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
    "An administrator's account on a platform: access, who may use it, and what its clusters are made of.",
  columns: [
    column('Provider', '.spec.provider'),
    column('Namespaces', '.spec.allowedNamespaces'),
    ageColumn,
  ],
  schema,
};
