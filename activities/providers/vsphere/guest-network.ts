// How a guest configures its network card, and what can go wrong with that later.
import { z } from 'zod';
import type { NetworkCard } from '../../../src/clusters/kubeadm/network-config.ts';
import { required } from '../../../src/common/failures.ts';
import { parseStoredJson } from '../../../src/common/stored-json.ts';
import type { MachineIdentity } from '../contract.ts';
import { poolFor, prefixLengthOf } from './address-pools.ts';
import { CONFIG_KEYS } from './config-keys.ts';
import { fetchHardware } from './hardware.ts';
import { findVm, type OwnVm } from './marks.ts';
import type { VsphereSession } from './session.ts';

const storedSubnet = z.object({
  prefixLength: z.int(),
  gateway: z.string(),
  dnsServers: z.array(z.string()),
  searchDomains: z.array(z.string()).optional(),
});

/** The advanced settings of a new VM. An empty value removes what the template has. */
export function networkSettingsFor(
  { cluster, account, settings }: VsphereSession,
  { name, address }: MachineIdentity,
): Record<string, string> {
  const pool = poolFor(cluster.spec, account);
  const subnet: z.input<typeof storedSubnet> | undefined = pool && {
    prefixLength: prefixLengthOf(pool),
    gateway: pool.gateway,
    dnsServers: pool.dnsServers,
    searchDomains: pool.searchDomains,
  };
  return {
    [CONFIG_KEYS.apiAddress]: settings.apiAddress,
    [CONFIG_KEYS.address]: pool ? required(address, `the address of machine ${name}`) : '',
    [CONFIG_KEYS.subnet]: subnet ? JSON.stringify(subnet) : '',
  };
}

export async function fetchCard(vsphere: VsphereSession, vm: OwnVm): Promise<NetworkCard> {
  const macAddress = await fetchMacAddress(vsphere, vm);
  const address = vm.settings[CONFIG_KEYS.address];
  if (!address) return { macAddress, keepsLease: vm.instance.role === 'master' };
  const { prefixLength, gateway, ...dns } = parseStoredJson(
    vm.settings[CONFIG_KEYS.subnet] ?? '',
    storedSubnet,
    {
      source: `the advanced setting ${CONFIG_KEYS.subnet} of VM ${vm.instance.nodeName}`,
      remedy: 'delete the VM, then run "slipway retry"',
    },
  );
  return { macAddress, static: { address, prefixLength, gateway }, ...dns };
}

async function fetchMacAddress(vsphere: VsphereSession, vm: OwnVm): Promise<string> {
  const { cards } = await fetchHardware(vsphere, vm.ref);
  const macAddress = cards[0]?.macAddress;
  if (typeof macAddress === 'string') return macAddress;
  throw new Error(`VM ${vm.instance.nodeName} has no network card with a MAC address`);
}

/** etcd and the certificates know a master only by the address that it joined with. */
export async function describeMovedMasters(vsphere: VsphereSession): Promise<string | undefined> {
  const { cluster, settings } = vsphere;
  const remedies = [];
  for (const master of cluster.status?.machines?.filter(({ role }) => role === 'master') ?? []) {
    const { address } = master;
    if (!address || address === settings.apiAddress) continue;
    const vm = await findVm(vsphere, master);
    if (!vm || vm.settings[CONFIG_KEYS.address]) continue;
    const [leased] = vm.ownAddresses;
    if (!leased || vm.ownAddresses.includes(address)) continue;
    remedies.push(
      `${address} for ${await fetchMacAddress(vsphere, vm)} (VM ${vm.instance.nodeName}, now at ${leased})`,
    );
  }
  if (remedies.length === 0) return undefined;
  return `A master works only at the address that it joined with, and DHCP has changed that address; reserve ${remedies.join(', ')} in the DHCP server, then restart each such VM`;
}
