// How Slipway marks its VMs, and finds them again. The mark is the instance UUID, because it survives a
// rename or a move, and a copy of the VM gets another.
import { z } from 'zod';
import { hostNameOf, ordinalOf } from '../../../src/clusters/maintenance/machines.ts';
import { digest } from '../../../src/common/digest.ts';
import type { Instance, MachineIdentity } from '../contract.ts';
import { CONFIG_KEYS } from './config-keys.ts';
import type { VsphereSession } from './session.ts';
import { extraConfigShape } from './vcenter/extra-config.ts';
import { many, ref, ignoringFaults } from './vcenter/shapes.ts';
import type { Ref } from './vcenter/soap.ts';
import { guestAddressShape, reportedAddressesOf } from './vm-addresses.ts';

const vmShape = guestAddressShape.extend({
  name: z.string(),
  'config.uuid': z.string().optional(),
  'config.extraConfig': extraConfigShape,
  'runtime.powerState': z.string(),
  'runtime.host': ref.optional(),
  resourcePool: ref.optional(),
  datastore: many(ref),
  network: many(ref),
});

export interface OwnVm {
  ref: Ref;
  instance: Instance;
  /** The VM's advanced settings. */
  settings: Partial<Record<string, string>>;
  isOff: boolean;
  /** The addresses that the guest reports, without the cluster's virtual address. */
  ownAddresses: string[];
  host?: Ref;
  pool?: Ref;
  datastores: Ref[];
  networks: Ref[];
}

/** The first half of the UUID identifies the cluster, and the second half the machine. */
export function instanceUuidOf({ cluster: { spec } }: VsphereSession, name: string): string {
  const digits = digest(spec.id).slice(0, 16) + digest([spec.id, name]).slice(0, 16);
  return digits.replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}

export async function findVm(
  vsphere: VsphereSession,
  { name }: MachineIdentity,
): Promise<OwnVm | undefined> {
  const query = { uuid: instanceUuidOf(vsphere, name), vmSearch: true, instanceUuid: true };
  const vm = await vsphere.vcenter.call('FindByUuid', 'searchIndex', query, ref.optional());
  return vm && readVm(vsphere, vm, name);
}

export async function findVms(vsphere: VsphereSession): Promise<OwnVm[]> {
  const clusterHalf = instanceUuidOf(vsphere, '').slice(0, 18);
  const all = await vsphere.vcenter.list(
    'VirtualMachine',
    z.object({ 'summary.config.instanceUuid': z.string().optional() }),
  );
  const own = all.filter((vm) => vm['summary.config.instanceUuid']?.startsWith(clusterHalf));
  const vms = await Promise.all(own.map((vm) => readVm(vsphere, vm.ref)));
  return vms.filter((vm) => vm !== undefined);
}

/** The oldest comes first. */
export const findMasters = async (vsphere: VsphereSession): Promise<OwnVm[]> =>
  (await findVms(vsphere))
    .filter(({ instance }) => instance.role === 'master')
    .toSorted((a, b) => ordinalOf(a.instance) - ordinalOf(b.instance));

/** Undefined if the VM is gone, or if the name of its machine is neither known nor stored on the VM. */
async function readVm(
  { vcenter, cluster, settings: { apiAddress } }: VsphereSession,
  vm: Ref,
  knownName?: string,
): Promise<OwnVm | undefined> {
  const found = await vcenter.read(vm, vmShape).catch(ignoringFaults('ManagedObjectNotFound'));
  if (!found) return undefined;
  if (!found['config.uuid']) {
    throw new Error(
      `vCenter cannot read the files of VM ${found.name}; it is still being made, or its host or datastore is unavailable`,
    );
  }
  const settings = found['config.extraConfig'];
  const name = knownName ?? settings[CONFIG_KEYS.machine];
  if (!name) return undefined;
  const machine: MachineIdentity = {
    name,
    role: settings[CONFIG_KEYS.role] === 'master' ? 'master' : 'worker',
  };
  const zone = settings[CONFIG_KEYS.zone];
  const ownAddresses = reportedAddressesOf(found).filter((address) => address !== apiAddress);
  const instance = {
    ...machine,
    // The BIOS UUID, which is what the guest and the cloud controller see.
    providerID: `vsphere://${found['config.uuid']}`,
    nodeName: hostNameOf(cluster.spec, machine),
    address: settings[CONFIG_KEYS.address] || ownAddresses[0],
    ...(zone && { zone }),
  };
  return {
    ref: vm,
    instance,
    settings,
    isOff: found['runtime.powerState'] === 'poweredOff',
    ownAddresses,
    host: found['runtime.host'],
    pool: found.resourcePool,
    datastores: found.datastore,
    networks: found.network,
  };
}
