import type { NodeAffinity } from '../../../src/api/affinity.ts';
import type { HarvesterMachineSpec } from '../../../src/api/harvester-machine.ts';
import { annotations, labels, markOf } from '../../../src/api/names.ts';
import { digest } from '../../../src/common/digest.ts';
import { MACHINE_TYPE_LABEL, machineTypeOf, ROLE_LABEL, type GuestCluster } from './marks.ts';
import { HOST_LABEL, type ResolvedMachine } from './resolve.ts';
import { vmAnnotations, type VirtualMachine } from './resources.ts';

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
    spec: { cpu, memory, nodeAffinity, workloadAffinity },
  } = request;
  const peers = { ...markOf(guest), [ROLE_LABEL]: role };
  const vmLabels = {
    'harvesterhci.io/creator': 'harvester',
    'harvesterhci.io/vmName': name,
    'harvesterhci.io/vmNamePrefix': name,
    ...(role === 'master' && { [MACHINE_TYPE_LABEL]: machineTypeOf(guest) }),
    ...peers,
    ...vmOwnerMarkOf(request),
  };
  const disks = resolved.disks.map((disk, index) => ({
    ...disk,
    name: `disk-${index}`,
    claimName: volumeClaimNameOf(request, index),
  }));
  const claims = disks.map(({ claimName, image, size, storageClass }) => ({
    metadata: {
      name: claimName,
      namespace,
      annotations: image ? { [vmAnnotations.imageId]: image } : undefined,
    },
    spec: {
      accessModes: ['ReadWriteMany'],
      volumeMode: 'Block',
      resources: { requests: { storage: size } },
      storageClassName: storageClass,
    },
  }));
  const nics = resolved.networks.map((networkName, index) => ({
    name: `nic-${index + 1}`,
    multus: { networkName },
  }));
  const userData = {
    name: 'cloudinitdisk',
    [request.usesIgnition ? 'cloudInitConfigDrive' : 'cloudInitNoCloud']: {
      secretRef: { name: userDataSecretOf(request) },
    },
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
          domain: {
            // The number of CPUs is the product of these three.
            cpu: { cores: cpu, sockets: 1, threads: 1 },
            memory: { guest: memory },
            resources: { requests: { memory }, limits: { memory, cpu: String(cpu) } },
            devices: {
              disks: [
                ...disks.map((disk) => ({
                  name: disk.name,
                  ...onVirtio,
                  bootOrder: disk.bootOrder,
                })),
                { name: userData.name, ...onVirtio },
              ],
              interfaces: nics.map((nic) => ({ name: nic.name, model: 'virtio', bridge: {} })),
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
          affinity: {
            nodeAffinity: confinedTo(resolved.domain, nodeAffinity),
            podAffinity: workloadAffinity,
            podAntiAffinity: {
              preferredDuringSchedulingIgnoredDuringExecution: [
                {
                  weight: 1,
                  podAffinityTerm: {
                    topologyKey: HOST_LABEL,
                    labelSelector: { matchLabels: peers },
                  },
                },
              ],
            },
          },
        },
      },
    },
  };
}

/** A host needs to match only one term, so every term must require the domain. */
function confinedTo(
  domain: ResolvedMachine['domain'],
  affinity: NodeAffinity | undefined,
): NodeAffinity | undefined {
  if (!domain) return affinity;
  const given = affinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? [];
  const nodeSelectorTerms = (given.length > 0 ? given : [{}]).map(
    (term: (typeof given)[number]) => ({
      ...term,
      matchExpressions: [
        ...(term.matchExpressions ?? []),
        { key: domain.key, operator: 'In', values: [domain.value] },
      ],
    }),
  );
  return { ...affinity, requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } };
}
