import { z } from 'zod';
import { STATES } from '../domain/status.ts';
import { awsNetwork } from './aws-account.ts';
import { claimSpec } from './cluster-claim.ts';
import * as fields from './fields.ts';
import { harvesterClusterFields } from './harvester-cluster.ts';
import { harvesterMachineFields } from './harvester-machine.ts';
import { ageColumn, column, messageColumn, wide, type Kind, type ObjectOf } from './kind.ts';
import { matching, withRules } from './rules.ts';

const asClaimed = <Block extends z.ZodType>(block: Block, description: string): Block =>
  block.meta({ description, opaque: true });

const spec = withRules(
  claimSpec.extend({
    providerAwsSpec: asClaimed(claimSpec.shape.providerAwsSpec, "The claim's."),
    providerVsphereSpec: asClaimed(
      claimSpec.shape.providerVsphereSpec,
      "The claim's, with the account's defaults and without the password.",
    ),
    providerHarvesterSpec: asClaimed(claimSpec.shape.providerHarvesterSpec, "The claim's."),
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
  {
    cel: 'self == oldSelf',
    message: 'the spec of a ProvisionedCluster cannot be changed; claim a new cluster instead',
  },
);

const machine = z.strictObject({
  name: z.string().describe('Unique in the cluster. A replacement gets a new name.'),
  role: z.enum(['master', 'worker']).describe('What it is for.'),
  phase: z
    .enum(['Planned', 'Booting', 'Joined', 'Failed'])
    .describe('A machine is recorded as Planned before it is made.'),
  providerID: z.string().optional().describe('Pairs the machine with its Node.'),
  nodeName: z.string().optional().describe('The name of its Node.'),
  address: z.string().optional().describe('Its private address.'),
  zone: z.string().optional().describe('On AWS: its availability zone.'),
});

const status = z.strictObject({
  phase: z.enum(STATES).optional().describe('Ready once it is built and registered.'),
  endpoint: z.string().optional().describe('The API server, as `host:port`.'),
  image: z.string().optional().describe('The image that its machines boot from.'),
  platformID: z
    .string()
    .optional()
    .describe('Which vCenter or Harvester it is on. Slipway does nothing for it on any other.'),
  machines: z.array(machine).optional().describe('Every machine.'),
  lastError: z.string().optional().describe('Why the current step is being retried, or is slow.'),
  conditions: fields.conditions,
  ...fields.lifecycleStatus,
});

const schema = z.strictObject({ spec, status: status.optional() });

export type ProvisionedCluster = Omit<ObjectOf<typeof schema>, 'metadata'> & {
  metadata: ObjectOf<typeof schema>['metadata'] & { namespace: string };
};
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
