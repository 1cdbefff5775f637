// The addresses that VMs have: those that Slipway gave them, and those that their guests report.
import { isIPv4 } from 'node:net';
import { z } from 'zod';
import { CONFIG_KEYS } from './config-keys.ts';
import type { Vcenter } from './vcenter/client.ts';
import { extraConfigShape } from './vcenter/extra-config.ts';
import { integer, many } from './vcenter/shapes.ts';

export const guestAddressShape = z.object({
  'guest.ipAddress': z.string().optional(),
  'guest.net': many(z.object({ deviceConfigId: integer, ipAddress: many(z.string()) })),
});

/** The IPv4 addresses on the VM's cards. A device without a key exists only inside the guest, like a Pod's. */
export function reportedAddressesOf(vm: z.output<typeof guestAddressShape>): string[] {
  const onCards = vm['guest.net']
    .filter(({ deviceConfigId }) => deviceConfigId >= 0)
    .flatMap(({ ipAddress }) => ipAddress);
  const reported = onCards.length > 0 ? onCards : [vm['guest.ipAddress'] ?? ''];
  return reported.filter((address) => isIPv4(address) && !address.startsWith('169.254.'));
}

interface VmAddresses {
  instanceUuid?: string;
  addresses: string[];
}

const listed = guestAddressShape.extend({
  'summary.config.instanceUuid': z.string().optional(),
  'config.extraConfig': extraConfigShape,
});

const runningListings = new WeakMap<Vcenter, Promise<VmAddresses[]>>();

/** Lists every VM that the user may see. The answer can be large, so machines that start together share one. */
export function listVmAddresses(vcenter: Vcenter): Promise<VmAddresses[]> {
  const listing =
    runningListings.get(vcenter) ??
    fetchVmAddresses(vcenter).finally(() => runningListings.delete(vcenter));
  runningListings.set(vcenter, listing);
  return listing;
}

async function fetchVmAddresses(vcenter: Vcenter): Promise<VmAddresses[]> {
  const vms = await vcenter.list('VirtualMachine', listed);
  return vms.map((vm) => ({
    instanceUuid: vm['summary.config.instanceUuid'],
    addresses: [
      ...[CONFIG_KEYS.address, CONFIG_KEYS.apiAddress].flatMap(
        (key) => vm['config.extraConfig'][key] || [],
      ),
      ...reportedAddressesOf(vm),
    ],
  }));
}
