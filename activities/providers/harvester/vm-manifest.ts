import type { HarvesterClusterSpec } from '../../../src/api/harvester-cluster.ts';
import type { HarvesterMachineSpec } from '../../../src/api/harvester-machine.ts';
import { annotations, labels, markOf } from '../../../src/api/names.ts';
import { digest } from '../../../src/common/digest.ts';
import { MACHINE_TYPE_LABEL, machineTypeOf, ROLE_LABEL, type GuestCluster } from './marks.ts';
import { affinityOf } from './placement.ts';
import type { ResolvedMachine } from './resolve.ts';
import { GUEST_CLUSTER_LABEL, vmAnnotations, type VirtualMachine } from './resources.ts';
import { macAddressesOf } from './vm-network.ts';

/** Enough to find a machine's VM, and to tell it from another VM with the same name. */
export interface VmIdentity {
  name: string;
  /** Names the machine on the hub. */
  owner: string;
  /** The provider id that the machine has recorded. It identifies a VM that the original provider made. */
  providerID?: string;
}

export interface VmRequest extends VmIdentity {
  guest: GuestCluster;
  /** The `--cluster-name` of the cluster's cloud provider. */
  cloudProviderName: string;
  cluster: HarvesterClusterSpec;
  role: 'master' | 'worker';
  spec: HarvesterMachineSpec;
  /** Ignition reads only a config drive. */
  usesIgnition?: boolean;
}

export const vmOwnerMarkOf = ({ owner }: VmIdentity): Record<string, string> => ({
  [labels.owner]: digest(owner),
});

export const userDataSecretOf = ({ name }: VmIdentity): string => `${name}-cloud-init`;

/** The suffix marks the disk as this machine's, and is the same on every attempt. */
export const volumeClaimNameOf = ({ name, owner }: VmIdentity, index: number): string =>
  `${name}-disk-${index}-${digest(owner).slice(0, 5)}`;

export function vmManifest(
  request: VmRequest,
  resolved: ResolvedMachine,
  namespace: string,
  runStrategy: 'Always' | 'Halted',
): VirtualMachine {
  const {
    name,
    owner,
    guest,
    role,
    spec: { cpu, memory, firmware, tpm },
  } = request;
  const vmLabels = {
    // Harvester and its cloud provider take only a VM with this creator for a node of a cluster.
    'harvesterhci.io/creator': 'docker-machine-driver-harvester',
    [GUEST_CLUSTER_LABEL]: request.cloudProviderName,
    'harvesterhci.io/vmName': name,
    'harvesterhci.io/vmNamePrefix': name,
    ...(role === 'master' && { [MACHINE_TYPE_LABEL]: machineTypeOf(guest) }),
    ...markOf(guest),
    [ROLE_LABEL]: role,
    ...vmOwnerMarkOf(request),
  };
  const disks = resolved.disks.map((disk, index) => ({
    ...disk,
    name: `disk-${index}`,
    claimName: volumeClaimNameOf(request, index),
  }));
  const claims = disks.map(({ claimName, image, size, storageClass, accessMode, volumeMode }) => ({
    metadata: {
      name: claimName,
      namespace,
      annotations: image ? { [vmAnnotations.imageId]: image } : undefined,
    },
    spec: {
      accessModes: [accessMode],
      volumeMode,
      resources: { requests: { storage: size } },
      storageClassName: storageClass,
    },
  }));
  const nics = resolved.networks.map((networkName, index) => ({
    name: `nic-${index + 1}`,
    multus: { networkName },
  }));
  const macAddresses = macAddressesOf(namespace, owner, nics.length);
  const secretRef = { name: userDataSecretOf(request) };
  const userData = {
    name: 'cloudinitdisk',
    ...(request.usesIgnition
      ? { cloudInitConfigDrive: { secretRef } }
      : { cloudInitNoCloud: { secretRef, networkDataSecretRef: secretRef } }),
  };
  const onVirtio = { disk: { bus: 'virtio' } };

  return {
    metadata: {
      name,
      namespace,
      labels: vmLabels,
      annotations: {
        [annotations.owner]: owner,
        [vmAnnotations.claimTemplates]: JSON.stringify(claims),
        'networks.harvesterhci.io/ips': '[]',
      },
    },
    spec: {
      runStrategy,
      template: {
        metadata: {
          labels: vmLabels,
          annotations: {
            'harvesterhci.io/diskNames': JSON.stringify(disks.map(({ claimName }) => claimName)),
            'harvesterhci.io/sshNames': JSON.stringify([resolved.keyPair.name]),
          },
        },
        spec: {
          hostname: name,
          // Without this, the maintenance of a host shuts the VM down.
          evictionStrategy: 'LiveMigrateIfPossible',
          domain: {
            // The number of CPUs is the product of these three.
            cpu: { cores: cpu, sockets: 1, threads: 1 },
            memory: { guest: memory },
            resources: { requests: { memory }, limits: { memory, cpu: String(cpu) } },
            ...firmwareOf(firmware),
            devices: {
              disks: [
                ...disks.map((disk) => ({
                  name: disk.name,
                  ...onVirtio,
                  bootOrder: disk.bootOrder,
                })),
                { name: userData.name, ...onVirtio },
              ],
              interfaces: nics.map((nic, card) => ({
                name: nic.name,
                model: 'virtio',
                macAddress: macAddresses[card],
                bridge: {},
              })),
              tpm: tpm?.enabled ? { persistent: tpm.persistent ?? false } : undefined,
              inputs: [{ name: 'tablet', type: 'tablet', bus: 'usb' }],
            },
          },
          networks: nics,
          volumes: [
            ...disks.map((disk) => ({
              name: disk.name,
              persistentVolumeClaim: { claimName: disk.claimName },
            })),
            userData,
          ],
          affinity: affinityOf(request, resolved),
        },
      },
    },
  };
}

function firmwareOf({ efi, secureBoot = false }: HarvesterMachineSpec['firmware'] = {}): object {
  if (!efi && !secureBoot) return {};
  return {
    // KubeVirt turns Secure Boot on unless it is told not to, and refuses it without SMM.
    firmware: { bootloader: { efi: { secureBoot } } },
    features: secureBoot ? { smm: { enabled: true } } : undefined,
  };
}
