import { z } from 'zod';
import { isAtLeast } from '../kube/quantity.ts';
import { nodeAffinity, podAffinity } from './affinity.ts';
import { PROVIDER_CRD, providerStatus, templateMetadata } from './cluster-api.ts';
import * as fields from './fields.ts';
import { harvesterLocation } from './harvester-cluster.ts';
import {
  machineVmNetworkConfig,
  networkConfig,
  networkConfigFields,
  vmNetworkConfigFields,
} from './harvester-network.ts';
import {
  ageColumn,
  column,
  messageColumn,
  wide,
  type Kind,
  type NamespacedObjectOf,
} from './kind.ts';
import { withRules, type Rule } from './rules.ts';

const reference = z.string().max(512);
/** A smaller amount is almost certainly a number whose unit was forgotten. */
const MIN_MEMORY = '64Mi';

const volume = z.strictObject({
  volumeType: z
    .string()
    .max(32)
    .describe('`image` for a disk that is made from an image, or `storageClass` for a blank disk.'),
  imageName: reference
    .optional()
    .describe('If `volumeType` is `image`: the display name or the name of the image.'),
  storageClass: reference
    .optional()
    .describe('If `volumeType` is `storageClass`: the storage class of the blank disk.'),
  volumeSize: z
    .union([z.int(), z.string()])
    .optional()
    .describe(
      'The size of the disk, such as `40Gi`. For an `image` volume, it defaults to the size of the image.',
    ),
  bootOrder: z
    .int()
    .min(0)
    .optional()
    .describe(
      'The position of the disk in the boot order. A lower number boots first, and 0 counts as unset. If no volume has a `bootOrder`, the order of the list is used.',
    ),
});

const NETWORK_CONFIG =
  'One fixed address for the VM, on its first network. It replaces the `vmNetworkConfig` of the cluster. A ClusterClaim cannot use it, because its machines share a template.';
const VM_NETWORK_CONFIG = {
  description:
    'Replaces the `vmNetworkConfig` of the [HarvesterCluster](#harvestercluster) for this machine, and has the same fields.',
  opaque: true,
};

/**
 * The fields without their rules. A template uses these, because it may leave a field empty for a
 * ClusterClass to fill in.
 */
export const harvesterMachineFields = z.strictObject({
  cpu: z.int().describe('The number of virtual CPUs.'),
  memory: z.string().max(64).describe('The amount of memory, such as `8Gi`.'),
  sshUser: z
    .string()
    .max(64)
    .describe(
      "A user to create on the VM, who gets the SSH key and sudo. If empty, only the image's own user gets the key.",
    ),
  sshKeyPair: reference.describe(
    "The KeyPair on Harvester that holds the SSH key, as `namespace/name`. For key pairs, networks and images, a name without a namespace is looked up in the cluster's `targetNamespace`.",
  ),
  networks: z
    .array(reference)
    .max(32)
    .describe('The VM networks to attach. The VM gets one interface for each.'),
  networkConfig: networkConfigFields.optional().describe(NETWORK_CONFIG),
  vmNetworkConfig: vmNetworkConfigFields.optional().meta(VM_NETWORK_CONFIG),
  volumes: z.array(volume).max(64).describe('The disks of the VM.'),
  firmware: z
    .strictObject({
      efi: z.boolean().optional().describe('Boots the VM with UEFI.'),
      secureBoot: z
        .boolean()
        .optional()
        .describe('Turns on Secure Boot. It needs `efi`, and an image with a signed boot loader.'),
    })
    .optional()
    .describe('The firmware of the VM. The default is BIOS.'),
  tpm: z
    .strictObject({
      enabled: z.boolean().optional().describe('Gives the VM the device.'),
      persistent: z
        .boolean()
        .optional()
        .describe("If `enabled` is true: keeps the device's state when the VM restarts."),
    })
    .optional()
    .describe('An emulated Trusted Platform Module.'),
  failureDomain: z
    .string()
    .max(256)
    .optional()
    .describe(
      'The Harvester zone in which the VM runs, or the name of a host if the hosts have no zones. The `failureDomain` of the owning Machine takes precedence.',
    ),
  nodeAffinity: nodeAffinity
    .optional()
    .describe(
      "Restricts the Harvester hosts on which the VM may run. It is written like a Pod's `nodeAffinity`.",
    ),
  workloadAffinity: podAffinity
    .optional()
    .describe(
      "The workloads that the VM should run next to. It is written like a Pod's `podAffinity`.",
    ),
  providerID: z
    .string()
    .max(512)
    .optional()
    .describe(
      'The provider ID, which Slipway writes: `harvester://` followed by the UID of the VM.',
    ),
});

const VM_FIELDS = ['cpu', 'memory', 'sshUser', 'sshKeyPair', 'networks', 'volumes'];
const isVmUnchanged = VM_FIELDS.map((field) => `self.${field} == oldSelf.${field}`).join(' && ');

const OPTIONAL_VM_FIELDS = ['networkConfig', 'vmNetworkConfig', 'firmware', 'tpm'];

const fixedWithVm = (field: string): Rule<unknown> => ({
  cel: `oldSelf.?providerID.orValue('') == '' || (has(self.${field}) ? has(oldSelf.${field}) && self.${field} == oldSelf.${field} : !has(oldSelf.${field}))`,
  message: `${field} cannot be changed once the VM exists; replace the machine instead`,
});

export const harvesterMachineSpec = withRules(
  harvesterMachineFields.extend({
    networkConfig: networkConfig.optional().describe(NETWORK_CONFIG),
    vmNetworkConfig: machineVmNetworkConfig.optional().meta(VM_NETWORK_CONFIG),
  }),
  { cel: 'self.cpu > 0', holds: ({ cpu }) => cpu > 0, message: 'cpu must be 1 or more' },
  {
    cel: `isQuantity(self.memory) && !quantity(self.memory).isLessThan(quantity('${MIN_MEMORY}'))`,
    holds: ({ memory }) => isAtLeast(memory, MIN_MEMORY),
    message: `memory must be a quantity with its unit, such as 8Gi, and at least ${MIN_MEMORY}`,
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
      'a volume must have either volumeType image and an imageName, or volumeType storageClass, a storageClass and a volumeSize',
  },
  {
    cel: 'self.volumes.all(v, v.?bootOrder.orValue(0) == 0 || self.volumes.exists_one(other, other.?bootOrder.orValue(0) == v.bootOrder))',
    holds({ volumes }) {
      const orders = volumes.map(({ bootOrder }) => bootOrder).filter(Boolean);
      return new Set(orders).size === orders.length;
    },
    message: 'two volumes have the same bootOrder; give each volume a different one',
  },
  {
    cel: '!has(self.networkConfig) || !has(self.vmNetworkConfig)',
    holds: (spec) => !spec.networkConfig || !spec.vmNetworkConfig,
    message: 'set networkConfig or vmNetworkConfig, not both',
  },
  {
    cel: '!self.?firmware.?secureBoot.orValue(false) || self.?firmware.?efi.orValue(false)',
    holds: ({ firmware }) => !firmware?.secureBoot || firmware.efi === true,
    message: 'firmware.secureBoot needs firmware.efi',
  },
  ...OPTIONAL_VM_FIELDS.map(fixedWithVm),
  {
    cel: `oldSelf.?providerID.orValue('') == '' || ${isVmUnchanged}`,
    message: `${VM_FIELDS.join(', ')} cannot be changed once the VM exists; replace the machine instead`,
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
    .describe('The addresses that the guest agent reports on the networks in `spec.networks`.'),
  allocatedIPAddress: z
    .string()
    .optional()
    .describe('The address that the machine holds in a pool.'),
  allocatedPoolRef: z.string().optional().describe('The name of that IPPool.'),
  failureDomain: z.string().optional().describe('The failure domain for which the VM was created.'),
  home: harvesterLocation,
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
              "The spec of a [HarvesterMachine](#harvestermachine). When a ClusterClaim uses the template, an `image` volume without an `imageName` gets the account's image. In a template, `providerID` is informational only.",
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
  ...PROVIDER_CRD,
  kind: 'HarvesterMachine',
  plural: 'harvestermachines',
  namespaced: true,
  description: 'A HarvesterMachine provides the VM for one Cluster API Machine.',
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
    ...PROVIDER_CRD,
    kind: 'HarvesterMachineTemplate',
    plural: 'harvestermachinetemplates',
    namespaced: true,
    description:
      'A HarvesterMachineTemplate holds the settings of a VM on Harvester. ClusterClaims and Cluster API refer to it.',
    columns: [ageColumn],
    schema: templateSchema,
  };
