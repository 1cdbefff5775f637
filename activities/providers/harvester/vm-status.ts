import ipaddr from 'ipaddr.js';
import type { VirtualMachine, VirtualMachineInstance } from './resources.ts';

export const providerIdOf = ({ metadata }: VirtualMachine): string => `harvester://${metadata.uid}`;

/** `state` is also the reason that the VM's HarvesterMachine reports. */
export interface VmStatus {
  state: 'MachineNotFound' | 'VMStopped' | 'VMStarting' | 'NoAddress' | 'VMRunning';
  /** Completes a sentence that starts with "VM <name>". */
  description: string;
  addresses: string[];
}

const RUNNING_STRATEGIES = ['Always', 'RerunOnFailure', 'Once'];

const isRoutable = (address: string): boolean =>
  ipaddr.isValid(address) && ipaddr.parse(address).range() !== 'linkLocal';

export function vmStatusOf(
  vm: VirtualMachine | undefined,
  instance: VirtualMachineInstance | undefined,
): VmStatus {
  if (!vm || vm.metadata.deletionTimestamp) {
    return { state: 'MachineNotFound', description: 'was deleted on Harvester', addresses: [] };
  }
  const { running, runStrategy } = vm.spec;
  if (!running && !RUNNING_STRATEGIES.some((strategy) => strategy === runStrategy)) {
    return {
      state: 'VMStopped',
      description:
        "is stopped; start it on Harvester, which also stops VMs that exceed their namespace's quota",
      addresses: [],
    };
  }
  // The guest agent also reports the network plugin's interfaces, which have no name.
  const addresses = (instance?.status?.interfaces ?? [])
    .filter(({ name }) => name?.startsWith('nic-'))
    .flatMap(({ ipAddress }) => (ipAddress && isRoutable(ipAddress) ? [ipAddress] : []));
  if (addresses.length > 0) {
    return { state: 'VMRunning', description: `runs at ${addresses.join(', ')}`, addresses };
  }
  return instance?.status?.phase === 'Running'
    ? {
        state: 'NoAddress',
        description:
          'runs, but has reported no address; its image needs qemu-guest-agent, and its network DHCP or a vmNetworkConfig',
        addresses,
      }
    : {
        state: 'VMStarting',
        description: `has not started; Harvester says ${vm.status?.printableStatus ?? 'nothing yet'}`,
        addresses,
      };
}
