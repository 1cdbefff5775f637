// Takes over the VM and the address that the original provider gave a HarvesterMachine. The evidence is
// in the machine's status, which only a controller writes, or in its provider id.
import type { HarvesterMachine } from '../../src/api/harvester-machine.ts';
import { keyText } from '../../src/kube/objects.ts';
import {
  addressHeldBy,
  allocate,
  fetchAllPools,
  holderOf,
} from '../providers/harvester/pool-ledger.ts';
import { rangeWith } from '../providers/harvester/pool-ranges.ts';
import {
  virtualMachines,
  vmInstances,
  type IpPool,
  type VirtualMachine,
} from '../providers/harvester/resources.ts';
import type { HarvesterSession } from '../providers/harvester/session.ts';
import { vmOwnerMarkOf } from '../providers/harvester/vm-manifest.ts';
import { vmStatusOf } from '../providers/harvester/vm-status.ts';
import { isUnmarked, isVmOf } from '../providers/harvester/vms.ts';
import { hasForeignProviderId, vmIdentityOf } from './identities.ts';

export type HeldAddress = Pick<
  NonNullable<HarvesterMachine['status']>,
  'allocatedIPAddress' | 'allocatedPoolRef'
>;

/** Slipway writes this condition only after the provider id. The original provider writes it first. */
export const wasLeftStarting = ({ spec, status }: HarvesterMachine): boolean =>
  !spec.providerID &&
  (status?.conditions ?? []).some(
    (condition) => condition.type === 'MachineCreated' && condition.status === 'True',
  );

/**
 * Returns the address that the machine now holds in a pool, if any. `poolNames` are the pools that its
 * spec and its cluster's spec name.
 */
export async function inherit(
  harvester: HarvesterSession,
  machine: HarvesterMachine,
  poolNames: string[],
): Promise<HeldAddress> {
  const vm = await inheritVm(harvester, machine);
  if (poolNames.length === 0) return {};
  const holder = holderOf(harvester, vmIdentityOf(machine));
  for (const pool of await fetchAllPools(harvester, poolNames)) {
    const choose = (live: IpPool): string | undefined =>
      addressHeldBy(holder, live) ?? inheritedAddressIn(live, machine, vm, poolNames);
    const address = choose(pool) && (await allocate(harvester, pool.metadata.name, holder, choose));
    if (address) return { allocatedIPAddress: address, allocatedPoolRef: pool.metadata.name };
  }
  return {};
}

/** Returns the machine's VM as it was found. One that the provider id does not identify gets the machine's mark. */
async function inheritVm(
  { client, target: namespace }: HarvesterSession,
  machine: HarvesterMachine,
): Promise<VirtualMachine | undefined> {
  const identity = vmIdentityOf(machine);
  const vm = await client.get(virtualMachines, { namespace, name: identity.name });
  if (!vm || isVmOf(identity, vm)) return vm;
  if (!isUnmarked(vm)) return undefined;
  const checkHasRecordedAddress = async (): Promise<boolean> => {
    const { addresses } = vmStatusOf(vm, await client.get(vmInstances, vm.metadata));
    return (machine.status?.addresses ?? []).some(({ address }) => addresses.includes(address));
  };
  const isInherited = hasForeignProviderId(machine)
    ? await checkHasRecordedAddress()
    : wasLeftStarting(machine);
  if (!isInherited) return undefined;
  await client.patch(virtualMachines, vm.metadata, {
    metadata: { uid: vm.metadata.uid, labels: vmOwnerMarkOf(identity) },
  });
  return vm;
}

function inheritedAddressIn(
  pool: IpPool,
  { metadata, status }: HarvesterMachine,
  vm: VirtualMachine | undefined,
  poolNames: string[],
): string | undefined {
  const recorded = status?.allocatedIPAddress;
  // A load balancer has this form of name in a pool too, so the name alone is not enough.
  const given = addressHeldBy(keyText(metadata), pool);
  if (given && (given === recorded || (vm && isUnmarked(vm)))) return given;
  // Early releases left `allocated` empty, and did not note the pool in the machine's status either.
  if (!vm || !recorded || pool.status?.allocated?.[recorded]) return undefined;
  return poolNames.includes(pool.metadata.name) && rangeWith(pool, recorded) ? recorded : undefined;
}
