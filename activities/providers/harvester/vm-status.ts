import ipaddr from 'ipaddr.js';
import type { VirtualMachine, VirtualMachineInstance } from './resources.ts';

export const providerIdOf = ({ metadata }: VirtualMachine): string => `harvester://${metadata.uid}`;

/** How a VM is doing. `state` is also the reason that its HarvesterMachine reports. */
export interface VmStatus {
  state: 'MachineNotFound' | 'VMStopped' | 'VMStarting' | 'NoAddress' | 'VMRunning';
  /** Completes "VM x …". */
  description: string;
  addresses: string[];
}

export function vmStatusOf(
  vm: VirtualMachine | undefined,
  instance: VirtualMachineInstance | undefined,
): VmStatus {
  if (!vm || vm.metadata.deletionTimestamp) {
    return { state: 'MachineNotFound', description: 'was deleted on Harvester', addresses: [] };
  }
  const { running, runStrategy = '' } = vm.spec;
  if (!running && !['Always', 'RerunOnFailure', 'Once'].includes(runStrategy)) {
    return {
      state: 'VMStopped',
      description:
        "is stopped; start it on Harvester, which also stops VMs that exceed their namespace's quota",
      addresses: [],
    };
  }
  // The guest agent also reports the network plugin's interfaces, which have no name.
  const addresses = (instance?.status?.interfaces ?? []).flatMap(({ name, ipAddress = '' }) =>
    name?.startsWith('nic-') &&
    ipaddr.isValid(ipAddress) &&
    ipaddr.parse(ipAddress).range() !== 'linkLocal'
      ? ipAddress
      : [],
  );
  if (addresses.length > 0) {
    return { state: 'VMRunning', description: `runs at ${addresses.join(', ')}`, addresses };
  }
  return instance?.status?.phase === 'Running'
    ? {
        state: 'NoAddress',
        description:
          'runs, but has reported no address; its image needs qemu-guest-agent, and its network DHCP',
        addresses,
      }
    : {
        state: 'VMStarting',
        description: `has not started; Harvester says ${vm.status?.printableStatus ?? 'nothing yet'}`,
        addresses,
      };
}
