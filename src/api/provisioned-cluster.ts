import { z } from 'zod';
import * as fields from './fields.ts';
import { awsNetwork } from './aws-account.ts';
import { claimSpec } from './cluster-claim.ts';
import { harvesterClusterFields } from './harvester-cluster.ts';
import { harvesterMachineFields } from './harvester-machine.ts';
import {
  ageColumn,
  column,
  messageColumn,
  wide,
  type Kind,
  type NamespacedObjectOf,
} from './kind.ts';
import { operations } from './operations.ts';
import { matching, withRules, type Rule } from './rules.ts';
import { STATES } from './status.ts';

const asClaimed = <Block extends z.ZodType>(block: Block, description: string): Block =>
  block.meta({ description, opaque: true });

/** Fields of the block at `path` that cannot change. */
function fixed(path: string, ...names: string[]): Rule<unknown> {
  // Comparing optional values would be shorter, but the API server cannot bound its cost.
  const isKept = (name: string): string => {
    const [now, before] = ['self', 'oldSelf'].map((side) =>
      [side, path, name].filter(Boolean).join('.'),
    );
    const isSet = (field = ''): string => `${field.replaceAll('.', '.?')}.hasValue()`;
    return `(${isSet(now)} ? ${isSet(before)} && ${now} == ${before} : !${isSet(before)})`;
  };
  return {
    cel: names.map(isKept).join(' && '),
    message: `${names.join(', ')}${path && ` in ${path}`} cannot be changed; claim a new cluster instead`,
  };
}

const VSPHERE_SIZE_AND_IMAGE = [
  'vcenterCpuNum',
  'vcenterMemSize',
  'vcenterDiskSize',
  'vcenterTemplate',
];

const spec = withRules(
  claimSpec.extend({
    providerAwsSpec: asClaimed(claimSpec.shape.providerAwsSpec, "The claim's."),
    providerVsphereSpec: asClaimed(
      claimSpec.shape.providerVsphereSpec,
      "The claim's, with the account's defaults and without the password.",
    ),
    providerHarvesterSpec: asClaimed(claimSpec.shape.providerHarvesterSpec, "The claim's."),
    image: z
      .string()
      .min(1)
      .max(255)
      .optional()
      .describe(
        "An AMI id, a vSphere template or a Harvester image to use in place of the account's, for the version that it is set with.",
      ),
    operations: operations
      .optional()
      .meta({ description: "Overrides the account's.", opaque: true }),
    id: matching(/^[a-z0-9]{16}$/, 16, 'must be 16 lower-case letters and digits').describe(
      'Random, and minted once. Every name, tag and idempotency token in the cloud comes from it.',
    ),
    accountName: fields.objectName.describe('The CloudAccount that it is built with.'),
    claim: z
      .strictObject({
        name: fields.objectName.describe("The claim's name."),
        specDigest: z.string().max(64).describe('A digest of the spec that was approved.'),
      })
      .describe('The claim in this namespace that it is bound to.'),
    awsNetwork: awsNetwork.optional().meta({
      description: "On AWS: the account's `aws.network` at the time of approval.",
      opaque: true,
    }),
    ranges: z
      .strictObject({ podCIDR: fields.cidr, serviceCIDR: fields.cidr })
      .optional()
      .describe('Elsewhere: `podCIDR` and `serviceCIDR` at the time of approval.'),
    harvester: z
      .strictObject({
        cluster: harvesterClusterFields,
        master: harvesterMachineFields,
        worker: harvesterMachineFields,
      })
      .optional()
      .meta({
        description:
          'On Harvester: the `cluster`, `master` and `worker` templates at the time of approval.',
        opaque: true,
      }),
  }),
  fixed(
    '',
    'clusterName',
    'provider',
    'id',
    'accountName',
    'claim',
    'awsNetwork',
    'ranges',
    'providerHarvesterSpec',
  ),
  fixed('providerAwsSpec', 'region'),
  fixed(
    'providerVsphereSpec',
    ...Object.keys(claimSpec.shape.providerVsphereSpec.unwrap().shape).filter(
      (name) => !VSPHERE_SIZE_AND_IMAGE.includes(name),
    ),
  ),
  fixed('harvester', 'cluster'),
);

const machine = z.strictObject({
  name: z.string().describe('Unique in the cluster. A replacement gets a new name.'),
  role: z.enum(['master', 'worker']).describe('What it is for.'),
  phase: z
    .enum(['Planned', 'Booting', 'Joined', 'Failed', 'Draining', 'Removing'])
    .describe(
      'A machine is recorded as Planned before it is made. One that is Draining may yet stay.',
    ),
  version: z.string().optional().describe('Its Kubernetes version.'),
  shape: z
    .string()
    .optional()
    .describe('A digest of its size, and of any image that the spec names.'),
  since: fields.time.optional().describe('When it began to boot or to drain.'),
  joinedAt: fields.time.optional().describe('When it became a node.'),
  unhealthySince: fields.time.optional().describe('Repair counts from here.'),
  renewsAt: fields.time
    .optional()
    .describe('When a master is replaced for the sake of its certificates.'),
  providerID: z.string().optional().describe('Pairs the machine with its Node.'),
  nodeName: z.string().optional().describe('The name of its Node.'),
  address: z.string().optional().describe('Its private address.'),
  zone: z
    .string()
    .optional()
    .describe("Its availability zone on AWS, or its host's zone on Harvester."),
});

const status = z.strictObject({
  phase: z.enum(STATES).optional().describe('Ready once it is built and registered.'),
  endpoint: z.string().optional().describe('The API server, as `host:port`.'),
  version: z.string().optional().describe('The version that every machine has reached.'),
  controlPlaneVersion: z
    .string()
    .max(16)
    .optional()
    .describe("The newest master's. There is no way back from it."),
  masterNum: z.int().optional().describe('As of the last change that was completed.'),
  workerNum: z.int().optional().describe('The same.'),
  image: z.string().optional().describe('The image that new machines boot from.'),
  imageFor: z.string().optional().describe('A digest of what that image was chosen for.'),
  snapshot: z
    .strictObject({ place: z.string(), version: z.string(), time: fields.time })
    .optional()
    .describe(
      'The `place` of the latest etcd snapshot, and the `version` and `time` that it is of.',
    ),
  expiresAt: fields.time.optional().describe('When `lifetimeSeconds` are over.'),
  checkedAt: fields.time.optional().describe('When its machines were last looked at.'),
  readyNodes: z
    .int()
    .optional()
    .describe('How many were Ready then. Another number brings another look.'),
  reviewAt: fields.time.optional().describe('When a repair or a certificate is next due.'),
  repairs: z
    .strictObject({ retry: z.string(), times: z.array(fields.time) })
    .optional()
    .describe("The `times` of the last day's repairs, since the last `retry`."),
  outage: z
    .strictObject({ endedAt: fields.time.optional() })
    .optional()
    .describe(
      'Whether it has been out of reach, or had too many unhealthy machines. Repair counts from `endedAt`.',
    ),
  nextOrdinals: z
    .strictObject({ master: z.int(), worker: z.int() })
    .optional()
    .describe('The numbers in the next names, so that none is used twice.'),
  zones: z
    .strictObject({ master: z.array(z.string()), worker: z.array(z.string()) })
    .optional()
    .describe(
      'The zone of each `master` and `worker`. A machine that is lost leaves its zone here for its replacement.',
    ),
  platformID: z
    .string()
    .optional()
    .describe('Which vCenter or Harvester it is on. Slipway does nothing for it on any other.'),
  restore: z
    .strictObject({ retry: z.string().optional() })
    .optional()
    .describe(
      'Present while this record comes from a backup that may be out of date. No machine is changed until the spec matches the cluster, or a `retry` other than this one accepts the difference.',
    ),
  observedUID: fields.observedUID,
  machines: z.array(machine).optional().describe('Every machine.'),
  lastError: z.string().optional().describe('Why the current step is being retried, or is slow.'),
  conditions: fields.conditions,
  ...fields.lifecycleStatus,
});

const rank = (version: string): string =>
  `int(${version}.split('.')[1]) * 10000 + int(${version}.split('.')[2])`;

const schema = withRules(
  z.strictObject({ spec, status: status.optional() }),
  {
    cel: 'oldSelf.?status.?version.hasValue() || self.spec == oldSelf.spec',
    message:
      'the spec of a ProvisionedCluster cannot be changed before it is built; wait until it has a status.version',
  },
  {
    cel: `self.spec.version == oldSelf.spec.version || !oldSelf.?status.?controlPlaneVersion.hasValue() || ${rank('self.spec.version')} >= ${rank('oldSelf.status.controlPlaneVersion')}`,
    message:
      'a cluster cannot be downgraded; set spec.version to status.controlPlaneVersion or later',
  },
);

export type ProvisionedCluster = NamespacedObjectOf<typeof schema>;
export type Machine = z.output<typeof machine>;
export type MachineRole = Machine['role'];

export const provisionedClusters: Kind<ProvisionedCluster, 'ProvisionedCluster'> = {
  apiVersion: 'slipway.dev/v1alpha1',
  kind: 'ProvisionedCluster',
  plural: 'provisionedclusters',
  namespaced: true,
  description:
    'A cluster that Slipway builds for an approved claim. Deleting it tears the cluster down.',
  columns: [
    column('Provider', '.spec.provider'),
    column('Version', '.spec.version'),
    column('Masters', '.spec.masterNum', 'integer'),
    column('Workers', '.spec.workerNum', 'integer'),
    column('Phase', '.status.phase'),
    wide(column('Endpoint', '.status.endpoint')),
    wide(messageColumn),
    ageColumn,
  ],
  schema,
};
