import { z } from 'zod';
import { isAtLeast } from '../kube/quantity.ts';
import { nodeAffinity, podAffinity } from './affinity.ts';
import {
  CONTRACT_LABELS,
  PROVIDER_API_VERSION,
  providerStatus,
  templateMetadata,
} from './cluster-api.ts';
import * as fields from './fields.ts';
import { harvesterHome } from './harvester-cluster.ts';
import {
  ageColumn,
  column,
  messageColumn,
  wide,
  type Kind,
  type NamespacedObjectOf,
} from './kind.ts';
import { withRules } from './rules.ts';

const reference = z.string().max(512);
/** Less is a number that lost its unit. */
const LEAST_MEMORY = '64Mi';

const volume = z.strictObject({
  volumeType: z.string().max(32).describe('`image` or `storageClass`.'),
  imageName: reference.optional().describe("With `image`: the image's display name or name."),
  storageClass: reference.optional().describe('With `storageClass`: the class of the blank disk.'),
  volumeSize: z
    .union([z.int(), z.string()])
    .optional()
    .describe("A quantity, such as `40Gi`. Default: the image's size."),
  bootOrder: z
    .int()
    .min(0)
    .optional()
    .describe(
      'Lower boots first, and 0 means absent. With none at all, the order of the list counts.',
    ),
});

/** A template may leave a field empty for a ClusterClass to fill in, so the rules come separately. */
export const harvesterMachineFields = z.strictObject({
  cpu: z.int().describe('Virtual CPUs.'),
  memory: z.string().max(64).describe('A quantity, such as `8Gi`.'),
  sshUser: z
    .string()
    .max(64)
    .describe("A user to make, with the key and with sudo. Empty means only the image's own."),
  sshKeyPair: reference.describe(
    'A KeyPair on Harvester. Here and below, a name without `namespace/` is in the target namespace.',
  ),
  networks: z.array(reference).max(32).describe('VM networks, with one interface each.'),
  volumes: z.array(volume).max(64).describe('Disks.'),
  failureDomain: z
    .string()
    .max(256)
    .optional()
    .describe(
      "A zone of Harvester, or a host if its hosts have no zones. The owning Machine's wins.",
    ),
  nodeAffinity: nodeAffinity
    .optional()
    .describe("Which of Harvester's hosts may run it, as for a Pod."),
  workloadAffinity: podAffinity
    .optional()
    .describe('What it should run beside, as `podAffinity` for a Pod.'),
  providerID: z
    .string()
    .max(512)
    .optional()
    .describe('Written by Slipway: `harvester://` and the UID of the VM.'),
});

export const harvesterMachineSpec = withRules(
  harvesterMachineFields,
  { cel: 'self.cpu > 0', holds: ({ cpu }) => cpu > 0, message: 'cpu must be 1 or more' },
  {
    cel: `isQuantity(self.memory) && !quantity(self.memory).isLessThan(quantity('${LEAST_MEMORY}'))`,
    holds: ({ memory }) => isAtLeast(memory, LEAST_MEMORY),
    message: `memory must be a quantity with its unit, such as 8Gi, and at least ${LEAST_MEMORY}`,
  },
  {
    cel: "self.sshKeyPair != ''",
    holds: ({ sshKeyPair }) => sshKeyPair !== '',
    message: 'sshKeyPair must not be empty',
  },
  {
    cel: 'size(self.networks) > 0 && size(self.volumes) > 0',
    holds: ({ networks, volumes }) => networks.length > 0 && volumes.length > 0,
    message: 'a machine needs at least one network and one volume',
  },
  {
    cel: "self.volumes.all(v, v.volumeType == 'image' ? v.?imageName.orValue('') != '' : v.volumeType == 'storageClass' && v.?storageClass.orValue('') != '' && has(v.volumeSize))",
    holds: ({ volumes }) =>
      volumes.every(({ volumeType, imageName, storageClass, volumeSize }) =>
        volumeType === 'image'
          ? imageName
          : volumeType === 'storageClass' && storageClass && volumeSize !== undefined,
      ),
    message:
      'a volume is of volumeType image, with an imageName, or of volumeType storageClass, with a storageClass and a volumeSize',
  },
  {
    cel: 'self.volumes.all(v, v.?bootOrder.orValue(0) == 0 || self.volumes.exists_one(other, other.?bootOrder.orValue(0) == v.bootOrder))',
    holds({ volumes }) {
      const orders = volumes.map(({ bootOrder }) => bootOrder).filter(Boolean);
      return new Set(orders).size === orders.length;
    },
    message: 'two volumes have the same bootOrder; give each its own',
  },
  {
    cel: `oldSelf.?providerID.orValue('') == '' || ${['cpu', 'memory', 'sshUser', 'sshKeyPair', 'networks', 'volumes'].map((field) => `self.${field} == oldSelf.${field}`).join(' && ')}`,
    message: 'the VM exists, and is never changed; replace the machine instead',
  },
);

const status = z.strictObject({
  ...providerStatus,
  addresses: z
    .array(
      z.strictObject({
        type: z.enum(['Hostname', 'ExternalIP', 'InternalIP', 'ExternalDNS', 'InternalDNS']),
        address: z.string().min(1).max(256),
      }),
    )
    .optional()
    .describe('What the guest agent reports for the networks of the spec.'),
  home: harvesterHome,
  ...fields.lifecycleStatus,
});

const schema = z.strictObject({ spec: harvesterMachineSpec, status: status.optional() });

const templateSchema = z.strictObject({
  spec: z
    .strictObject({
      template: z
        .strictObject({
          metadata: templateMetadata,
          spec: harvesterMachineFields.meta({
            description:
              "A [HarvesterMachine](#harvestermachine)'s spec. For a claim, an `image` volume without `imageName` gets the account's image. `providerID` is descriptive.",
            opaque: true,
          }),
        })
        .optional(),
    })
    .optional(),
});

export type HarvesterMachine = NamespacedObjectOf<typeof schema>;
export type HarvesterMachineSpec = z.output<typeof harvesterMachineFields>;
export type HarvesterMachineTemplate = NamespacedObjectOf<typeof templateSchema>;

export const harvesterMachines: Kind<HarvesterMachine, 'HarvesterMachine'> = {
  apiVersion: PROVIDER_API_VERSION,
  kind: 'HarvesterMachine',
  plural: 'harvestermachines',
  namespaced: true,
  description: "The VM of one of Cluster API's Machines.",
  crdLabels: CONTRACT_LABELS,
  columns: [
    column('Ready', '.status.ready'),
    column('Address', '.status.addresses[0].address'),
    wide(column('ProviderID', '.spec.providerID')),
    wide(messageColumn),
    ageColumn,
  ],
  schema,
};

export const harvesterMachineTemplates: Kind<HarvesterMachineTemplate, 'HarvesterMachineTemplate'> =
  {
    apiVersion: PROVIDER_API_VERSION,
    kind: 'HarvesterMachineTemplate',
    plural: 'harvestermachinetemplates',
    namespaced: true,
    description: 'A pattern for machines, read by claims and by Cluster API.',
    crdLabels: CONTRACT_LABELS,
    columns: [ageColumn],
    schema: templateSchema,
  };
