// Chooses the host of a new VM, so that the loss of one host costs a cluster as few masters as possible.
import { z } from 'zod';
import { ordinalOf } from '../../../src/clusters/maintenance/machines.ts';
import { Stalled } from '../../../src/common/failures.ts';
import type { MachineIdentity } from '../contract.ts';
import { locate } from './inventory.ts';
import { findMasters } from './marks.ts';
import type { VsphereSession } from './session.ts';
import { VSPHERE_BLOCK } from './settings.ts';
import { flag, many, ref } from './vcenter/shapes.ts';
import type { Ref } from './vcenter/soap.ts';
import { findZone } from './zones.ts';

/** What a VM needs of its host. */
export interface HostNeeds {
  datastores: Ref[];
  networks: Ref[];
}

export const drsShape = z.object({ drsConfig: z.object({ enabled: flag }) });

const hostShape = z.object({
  'runtime.connectionState': z.string(),
  'runtime.inMaintenanceMode': flag,
  datastore: many(ref),
  network: many(ref),
});

const includesAll = (present: Ref[], needed: Ref[]): boolean =>
  needed.every((each) => present.some(({ id }) => id === each.id));

/** The hosts of a vSphere cluster on which such a VM could start now. */
export async function listUsableHosts(
  { vcenter }: VsphereSession,
  computeCluster: Ref,
  { datastores, networks }: HostNeeds,
): Promise<Ref[]> {
  const hosts = (await vcenter.list('HostSystem', hostShape, computeCluster)).filter(
    (host) =>
      host['runtime.connectionState'] === 'connected' &&
      !host['runtime.inMaintenanceMode'] &&
      includesAll(host.datastore, datastores),
  );
  // If no host shows the network, vCenter is left to judge, and its fault names the cause.
  const connected = hosts.filter(({ network }) => includesAll(network, networks));
  return (connected.length > 0 ? connected : hosts)
    .map((host) => host.ref)
    .toSorted((a, b) => a.id.localeCompare(b.id, 'en', { numeric: true }));
}

export const fetchPoolOwner = async ({ vcenter }: VsphereSession, pool: Ref): Promise<Ref> =>
  (await vcenter.read(pool, z.object({ owner: ref }))).owner;

interface Location {
  pool: Ref;
  datastore: Ref;
  network: Ref;
}

/** Where a new VM goes: into its zone if it has one, or else where the claim says. */
export async function placeVm(
  vsphere: VsphereSession,
  machine: MachineIdentity,
): Promise<Location & { host?: Ref }> {
  const { settings, account } = vsphere;
  const zone = machine.zone ? findZone(account, machine.zone, machine.pool) : undefined;
  const origin =
    zone && `zone ${zone.name} in vsphere.zones of CloudAccount ${account.metadata.name}`;
  const { resourcePool, datastore = settings.datastore } = zone ?? settings;
  const location = {
    datastore: await locate(vsphere, 'datastore', datastore, zone?.datastore && origin),
    pool: await locate(vsphere, 'resource pool', resourcePool, origin),
    network: await locate(vsphere, 'network', settings.network),
  };
  const noHost = new Stalled(
    'DatastoreNotFound',
    `no working host of ${resourcePool} has datastore ${datastore}; correct ${origin ?? `${VSPHERE_BLOCK}.vcenterDataStore`}, or repair the hosts and run "slipway retry"`,
  );
  return { ...location, host: await chooseHost(vsphere, location, machine, noHost) };
}

/** Undefined if there is no choice, or if DRS is to make it. */
async function chooseHost(
  vsphere: VsphereSession,
  { pool, datastore, network }: Location,
  machine: MachineIdentity,
  noHost: Stalled,
): Promise<Ref | undefined> {
  const { vcenter } = vsphere;
  const owner = await fetchPoolOwner(vsphere, pool);
  if (owner.type !== 'ClusterComputeResource') return undefined;
  const { configurationEx } = await vcenter.read(owner, z.object({ configurationEx: drsShape }));
  const hasDrs = configurationEx.drsConfig.enabled;
  // A master is placed under DRS too, because DRS may be manual, or its rule may be refused.
  if (hasDrs && machine.role === 'worker') return undefined;
  const hosts = await listUsableHosts(vsphere, owner, {
    datastores: [datastore],
    networks: [network],
  });
  if (hosts.length === 0 && !hasDrs) throw noHost;
  if (machine.role === 'worker') return hosts[ordinalOf(machine) % hosts.length];
  const masters = await findMasters(vsphere);
  // Each cluster starts at another host, or the first host would have the first master of them all.
  const start = Number.parseInt(vsphere.cluster.spec.id.slice(-4), 36) % hosts.length;
  return hostForMaster(
    [...hosts.slice(start), ...hosts.slice(0, start)],
    masters.map(({ host }) => host),
  );
}

/**
 * The host with the fewest masters. Among equals it is the host of the oldest master, which is the next
 * to be retired, so that the masters are apart again when a surge is over.
 */
export function hostForMaster(
  hosts: readonly Ref[],
  hostsOfMastersOldestFirst: readonly (Ref | undefined)[],
): Ref | undefined {
  const occupied = hostsOfMastersOldestFirst.map((host) => host?.id);
  const mastersOn = ({ id }: Ref): number => occupied.filter((each) => each === id).length;
  return hosts.toSorted(
    (a, b) => mastersOn(a) - mastersOn(b) || occupied.indexOf(a.id) - occupied.indexOf(b.id),
  )[0];
}
