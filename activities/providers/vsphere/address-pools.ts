// Which addresses an account's pools offer. Nothing here calls a server.
import type { CloudAccount } from '../../../src/api/cloud-account.ts';
import type { ProvisionedCluster } from '../../../src/api/provisioned-cluster.ts';
import type { AddressPool } from '../../../src/api/vsphere-account.ts';
import { policyOf } from '../../../src/clusters/accounts/operations.ts';
import type { ClusterSpec } from '../../../src/clusters/platform.ts';
import { boundsOf, groupsOf, poolOf } from '../../../src/clusters/pools/groups.ts';
import { isBuilt } from '../../../src/clusters/provisioned/state.ts';
import { addressAt, contains, endsOf, numberOf } from '../../../src/common/address-ranges.ts';
import { machinesNeeded } from '../capacity.ts';
import { vsphereSettings } from './settings.ts';

export const poolsOf = ({ spec }: CloudAccount): AddressPool[] => spec.vsphere?.addressPools ?? [];

/** A cluster's machines are on the subnet of its virtual address. Without a pool there, they use DHCP. */
export const poolFor = (
  spec: Pick<ClusterSpec, 'providerVsphereSpec'>,
  account: CloudAccount,
): AddressPool | undefined =>
  poolsOf(account).find(({ subnet }) => contains(subnet, vsphereSettings(spec).apiAddress));

export const prefixLengthOf = ({ subnet }: AddressPool): number => Number(subnet.split('/')[1]);

export const isInPool = ({ ranges }: AddressPool, address: string | undefined): boolean =>
  address !== undefined &&
  ranges.some(
    ({ start, end }) => numberOf(start) <= numberOf(address) && numberOf(address) <= numberOf(end),
  );

export const sharesAddresses = (first: AddressPool, second: AddressPool): boolean =>
  first.ranges.some(({ start }) => isInPool(second, start)) ||
  second.ranges.some(({ start }) => isInPool(first, start));

/** The addresses that belong to a pool's network itself, which no machine or cluster may have. */
export const networkAddressesOf = ({ subnet, gateway, dnsServers }: AddressPool): string[] => [
  ...endsOf(subnet),
  gateway,
  ...dnsServers,
];

/** The first `count` addresses of the pool that are not taken, or as many as there are. */
export function freeAddresses(
  { ranges }: AddressPool,
  taken: ReadonlySet<string>,
  count: number,
): string[] {
  const free = new Set<string>();
  for (const { start, end } of ranges) {
    const last = numberOf(end);
    for (let next = numberOf(start); next <= last && free.size < count; next++) {
      if (!taken.has(addressAt(next))) free.add(addressAt(next));
    }
  }
  return [...free];
}

/**
 * How many more addresses a build or a change needs. A new machine joins before the old one goes, so
 * some must stay free, or the cluster could never be upgraded and its masters never be renewed.
 */
export function addressesNeeded(
  blueprint: { cluster: ProvisionedCluster; account: CloudAccount },
  held: number,
): { machines: number; spare: number } {
  const { cluster } = blueprint;
  const { spec, status = {} } = cluster;
  const growth = [...groupsOf(spec), ...groupsOf(status)].map(
    (group) => boundsOf(spec, group).max - boundsOf(status, group).max,
  );
  const addsNothing = spec.version === status.version && growth.every((more) => more <= 0);
  if (addsNothing && growth.some((more) => more < 0)) return { machines: 0, spare: 0 };
  const wanted = groupsOf(spec).reduce((sum, group) => sum + machinesNeeded(cluster, group), 0);
  // A cluster that a failed repair has left short may take the last free addresses.
  const missing = wanted - (status.machines?.length ?? 0);
  if (addsNothing && missing > 0) return { machines: missing, spare: 0 };
  const isBuildUnderWay = !isBuilt(cluster) && held > 0;
  const surges = groupsOf(spec)
    .filter(({ role }) => role === 'worker')
    .map((group) =>
      Math.min(
        poolOf(spec, group)?.maxSurge ?? policyOf(blueprint).maxSurge,
        boundsOf(spec, group).max,
      ),
    );
  const surge = Math.max(...surges, 1);
  const surplus = Math.max(held - wanted, 0);
  return {
    machines: Math.max(wanted - held, 0),
    spare: isBuildUnderWay ? 0 : Math.max(surge - surplus, 0),
  };
}
