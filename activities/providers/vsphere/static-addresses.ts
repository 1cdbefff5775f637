// Gives machines addresses from a pool. An address is taken from the moment that `status.machines` of any
// cluster records it, which is before the VM is made, until that entry goes, which is after the VM has.
// So there is nothing to release. Each VM carries its address too, for the times when no status does:
// after a restore of the hub, and after a cluster has been detached.
import { cloudAccounts, type CloudAccount } from '../../../src/api/cloud-account.ts';
import type { Machine, ProvisionedCluster } from '../../../src/api/provisioned-cluster.ts';
import type { AddressPool } from '../../../src/api/vsphere-account.ts';
import { required, Stalled } from '../../../src/common/failures.ts';
import { withLease } from '../../runtime/lease.ts';
import type { MachineIdentity, RecordAddresses } from '../contract.ts';
import {
  addressesNeeded,
  freeAddresses,
  isInPool,
  networkAddressesOf,
  poolFor,
  poolsOf,
  sharesAddresses,
} from './address-pools.ts';
import { listVsphereClusters } from './api-address.ts';
import { findVm, instanceUuidOf } from './marks.ts';
import { logIn, translateVcenterError, type VsphereSession } from './session.ts';
import { vsphereSettings } from './settings.ts';
import { listVmAddresses } from './vm-addresses.ts';

/** One Lease serves the whole hub, because the pools of any two accounts may overlap. */
const LEASE = 'vsphere-addresses';

/** Also reserves for the cluster's other Planned machines, so that none is made unless all can be. */
export async function reserveAddress(
  vsphere: VsphereSession,
  machine: MachineIdentity,
  record: RecordAddresses,
): Promise<string | undefined> {
  const { hub, cluster, account, signal } = vsphere;
  const pool = poolFor(cluster.spec, account);
  if (!pool || (await findVm(vsphere, machine))) return undefined;
  // This is slow on a large vCenter, and needs no Lease: every new address is in a status first.
  const unavailable = await fetchUnavailable(vsphere, pool, machine);
  const reserved = await withLease(hub, LEASE, signal, async (held) => {
    const clusters = await listVsphereClusters(hub);
    const latest = clusters.find(({ spec }) => spec.id === cluster.spec.id) ?? cluster;
    const taken = unavailable.union(recordedAddresses(clusters, cluster, machine));
    const machines = latest.status?.machines ?? [];

    // The record may come from a backup, or from before an edit of the pool, so it is checked again.
    const recorded = machines.find(({ name }) => name === machine.name)?.address;
    if (recorded && isInPool(pool, recorded) && !taken.has(recorded)) return recorded;

    const waiting = machines.filter(
      ({ name, phase, address }) => name !== machine.name && phase === 'Planned' && !address,
    );
    const names = [machine, ...waiting].map(({ name }) => name);
    const free = freeAddresses(pool, taken, names.length);
    if (free.length < names.length) {
      throw exhausted(vsphere, pool, free.length, { machines: names.length, spare: 0 });
    }
    held.throwIfAborted();
    await record(new Map(names.map((name, index) => [name, free[index]])));
    return required(free[0], `a free address for machine ${machine.name}`);
  });
  // A worker that stood still may have written after it lost the Lease. The later of two writers sees both.
  if (recordedAddresses(await listVsphereClusters(hub), cluster, machine).has(reserved)) {
    throw new Error(
      `the address ${reserved} of machine ${machine.name} has just been given to another machine too, so Slipway will choose again`,
    );
  }
  return reserved;
}

/** Stalls unless the pool has enough free addresses for the cluster that the spec describes. */
export async function checkPoolHasRoom(vsphere: VsphereSession): Promise<void> {
  const pool = poolFor(vsphere.cluster.spec, vsphere.account);
  if (!pool) return;
  const { length: held } = machinesOf(vsphere.cluster).filter(({ address }) =>
    isInPool(pool, address),
  );
  await checkFree(vsphere, pool, addressesNeeded(vsphere, held));
}

/** A repair removes the broken machine first. That frees an address, unless the machine's came from elsewhere. */
export async function checkPoolAllowsRepair(vsphere: VsphereSession): Promise<void> {
  const pool = poolFor(vsphere.cluster.spec, vsphere.account);
  if (!pool) return;
  const hasOtherAddresses = machinesOf(vsphere.cluster).some(
    ({ phase, address }) => phase !== 'Planned' && !isInPool(pool, address),
  );
  if (hasOtherAddresses) return checkFree(vsphere, pool, { machines: 1, spare: 0 });
  // The replacement gets no address, not even a free one, unless every listing can be had.
  await fetchUnavailable(vsphere, pool);
}

type Need = ReturnType<typeof addressesNeeded>;

async function checkFree(vsphere: VsphereSession, pool: AddressPool, need: Need): Promise<void> {
  const count = need.machines + need.spare;
  if (count === 0) return;
  const recorded = recordedAddresses(await listVsphereClusters(vsphere.hub), vsphere.cluster);
  const taken = recorded.union(await fetchUnavailable(vsphere, pool));
  const { length } = freeAddresses(pool, taken, count);
  if (length < count) throw exhausted(vsphere, pool, length, need);
}

function exhausted(
  { account, cluster }: VsphereSession,
  { subnet }: AddressPool,
  free: number,
  { machines, spare }: Need,
): Stalled {
  const spares = spare > 0 ? ` (including ${spare} for replacing machines)` : '';
  return new Stalled(
    'AddressPoolExhausted',
    `cluster ${cluster.metadata.name} needs ${machines + spare} of the addresses in the pool for ${subnet}${spares}, and the pool has ${free} free; ask an administrator to add a range to vsphere.addressPools of CloudAccount ${account.metadata.name}, or remove other machines and run "slipway retry"`,
  );
}

const machinesOf = ({ status }: ProvisionedCluster): Machine[] => status?.machines ?? [];

/** Every cluster's virtual address, and the address of every machine but `except`, which is one of `own`. */
function recordedAddresses(
  clusters: readonly ProvisionedCluster[],
  own: ProvisionedCluster,
  except?: MachineIdentity,
): Set<string> {
  const isExcepted = ({ spec }: ProvisionedCluster, { name }: Machine): boolean =>
    spec.id === own.spec.id && name === except?.name;
  return new Set([
    ...[own, ...clusters].map(({ spec }) => vsphereSettings(spec).apiAddress),
    ...clusters.flatMap((cluster) =>
      machinesOf(cluster)
        .filter((machine) => !isExcepted(cluster, machine))
        .flatMap(({ address }) => address ?? []),
    ),
  ]);
}

/** The addresses of gateways, DNS servers and vCenters, and of every VM but that of `except`. */
async function fetchUnavailable(
  vsphere: VsphereSession,
  pool: AddressPool,
  except?: MachineIdentity,
): Promise<Set<string>> {
  const accounts = await vsphere.hub.list(cloudAccounts);
  // Another account may be on another vCenter, or its user may see VMs that this one's cannot.
  const sharing = accounts.filter(
    (other) =>
      other.metadata.name !== vsphere.account.metadata.name &&
      other.spec.provider === 'vSphere' &&
      poolsOf(other).some((each) => sharesAddresses(each, pool)),
  );
  const listings = await Promise.all([
    listVmAddresses(vsphere.vcenter),
    ...sharing.map((other) => listVmAddressesAs(vsphere, other)),
  ]);
  const ownUuid = except && instanceUuidOf(vsphere, except.name);
  return new Set([
    ...networkAddressesOf(pool),
    ...accounts.flatMap(poolsOf).flatMap(({ gateway, dnsServers }) => [gateway, ...dnsServers]),
    ...accounts.flatMap(({ spec }) => spec.vsphere?.server.replace(/:.*/, '') ?? []),
    ...listings
      .flat()
      .filter(({ instanceUuid }) => !ownUuid || instanceUuid !== ownUuid)
      .flatMap(({ addresses }) => addresses),
  ]);
}

async function listVmAddressesAs(
  { hub, signal, logins }: VsphereSession,
  account: CloudAccount,
): ReturnType<typeof listVmAddresses> {
  try {
    const { vcenter } = await logIn({ hub, account, signal }, logins);
    return await listVmAddresses(vcenter);
  } catch (error) {
    const failure = translateVcenterError(error, account);
    if (!(failure instanceof Stalled)) throw failure;
    // An edit of another account, or of its Secret, does not resume this cluster.
    throw new Stalled(
      failure.reason,
      `the address pool overlaps a pool of CloudAccount ${account.metadata.name}, whose VMs Slipway must list before it gives an address, so run "slipway retry" once this is fixed: ${failure.message}`,
    );
  }
}
