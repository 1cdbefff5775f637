// A VM's devices and settings, and the changes that a clone needs.
import { z } from 'zod';
import { Stalled } from '../../../src/common/failures.ts';
import { unescapeName } from './inventory.ts';
import type { VsphereSession } from './session.ts';
import { DEFAULT_DISK_GIB, type VmSize } from './settings.ts';
import { integer, many, ref } from './vcenter/shapes.ts';
import type { Ref, Struct } from './vcenter/soap.ts';

/** A device keeps all its fields in their order, because an edit sends it back to vCenter. */
const device = z.custom<Struct>((value) => typeof value === 'object');

const hardware = z.object({
  'config.hardware.numCPU': integer,
  'config.hardware.memoryMB': integer,
  'config.hardware.device': many(device),
});

export interface Hardware {
  cpus: number;
  memoryMiB: number;
  disks: Struct[];
  cards: Struct[];
}

const KIB_PER_GIB = 1024 ** 2;

export async function fetchHardware(
  { vcenter }: Pick<VsphereSession, 'vcenter'>,
  vm: Ref,
): Promise<Hardware> {
  const found = await vcenter.read(vm, hardware);
  const devices = found['config.hardware.device'];
  return {
    cpus: found['config.hardware.numCPU'],
    memoryMiB: found['config.hardware.memoryMB'],
    disks: devices.filter(({ $type }) => $type === 'VirtualDisk'),
    cards: devices.filter((each) => 'addressType' in each || 'macAddress' in each),
  };
}

/** A disk can grow but not shrink, so this stalls for a size below the template's. */
export function chooseDiskSizeKiB(
  { diskGiB, diskField }: VmSize,
  { disks: [disk] }: Hardware,
  template: string,
): number {
  if (!disk) throw new Stalled('ImageNotFound', `template ${template} has no disk; choose another`);
  const present = Number(disk.capacityInKB);
  if (diskGiB === undefined) return Math.max(present, DEFAULT_DISK_GIB * KIB_PER_GIB);
  if (diskGiB * KIB_PER_GIB >= present) return diskGiB * KIB_PER_GIB;
  throw new Stalled(
    'DiskTooSmall',
    `template ${template} does not fit on ${diskGiB} GiB; set ${diskField} to ${Math.ceil(present / KIB_PER_GIB)} or more`,
  );
}

/** The settings that give a clone the claimed size. Undefined if it has that size already. */
export function resizeSpecFor(
  size: VmSize,
  present: Hardware,
  template: string,
): Struct | undefined {
  const { cpus, memoryMiB } = size;
  const capacityInKB = chooseDiskSizeKiB(size, present, template);
  const [disk = {}] = present.disks;
  const mustGrow = capacityInKB !== Number(disk.capacityInKB);
  if (!mustGrow && present.cpus === cpus && present.memoryMiB === memoryMiB) return undefined;
  const grown = {
    ...disk,
    capacityInKB,
    ...('capacityInBytes' in disk && { capacityInBytes: capacityInKB * 1024 }),
  };
  return {
    numCPUs: cpus,
    numCoresPerSocket: cpus,
    memoryMB: memoryMiB,
    deviceChange: mustGrow ? { operation: 'edit', device: grown } : undefined,
  };
}

/** Without a file operation, the removal of a disk only detaches it. */
export const removalOf = (devices: Struct[]): Struct[] =>
  devices.map((each) => ({ operation: 'remove', device: each }));

export async function buildCardChange(vsphere: VsphereSession, network: Ref): Promise<Struct> {
  const card = {
    $type: 'VirtualVmxnet3',
    key: -1,
    backing: await fetchBacking(vsphere, network),
    connectable: { startConnected: true, allowGuestControl: true, connected: false },
    addressType: 'generated',
  };
  return { operation: 'add', device: card };
}

async function fetchBacking({ vcenter }: VsphereSession, network: Ref): Promise<Struct> {
  if (network.type === 'DistributedVirtualPortgroup') {
    const group = await vcenter.read(
      network,
      z.object({ key: z.string(), 'config.distributedVirtualSwitch': ref }),
    );
    const { uuid } = await vcenter.read(
      group['config.distributedVirtualSwitch'],
      z.object({ uuid: z.string() }),
    );
    return {
      $type: 'VirtualEthernetCardDistributedVirtualPortBackingInfo',
      port: { switchUuid: uuid, portgroupKey: group.key },
    };
  }
  if (network.type === 'OpaqueNetwork') {
    const identity = z.object({ opaqueNetworkId: z.string(), opaqueNetworkType: z.string() });
    const { summary } = await vcenter.read(network, z.object({ summary: identity }));
    return { $type: 'VirtualEthernetCardOpaqueNetworkBackingInfo', ...summary };
  }
  const { name } = await vcenter.read(network, z.object({ name: z.string() }));
  return {
    $type: 'VirtualEthernetCardNetworkBackingInfo',
    deviceName: unescapeName(name),
    network,
  };
}
