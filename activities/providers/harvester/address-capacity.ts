// Whether the pools are large enough for a new cluster. Nothing here reserves an address.
import { fetchUsablePools, namesOf, PoolExhausted, type AddressRequest } from './addresses.ts';
import { candidateNamesOf } from './marks.ts';
import { isHeldByCluster } from './pool-ledger.ts';
import { sizeOfPool } from './pool-ranges.ts';
import type { IpPool } from './resources.ts';
import type { HarvesterSession } from './session.ts';

/** Stalls unless the pools have an address for each of the machines of a claim's new cluster. */
export async function checkEnoughAddresses(
  harvester: HarvesterSession,
  groups: { request: AddressRequest; count: number }[],
): Promise<void> {
  const planned = new Map<string, number>();
  for (const { request, count } of groups) {
    const pools = await fetchUsablePools(harvester, request);
    let missing = pools.length > 0 ? count : 0;
    for (const pool of pools) {
      const before = planned.get(pool.metadata.name) ?? 0;
      const taken = Math.min(missing, Math.max(0, roomIn(harvester, pool, request) - before));
      planned.set(pool.metadata.name, before + taken);
      missing -= taken;
    }
    if (missing > 0) {
      throw new PoolExhausted(
        `IPPool ${namesOf(pools)} has no address for ${missing} of the cluster's machines`,
      );
    }
  }
}

/** How many of the pool's addresses are left for the cluster's machines, including those that they hold. */
function roomIn(
  harvester: HarvesterSession,
  pool: IpPool,
  { guest, cluster }: AddressRequest,
): number {
  const { ipamType, ipPoolRef } = cluster.loadBalancerConfig;
  const holders = Object.values(pool.status?.allocated ?? {});
  const { plain, unique } = candidateNamesOf(guest, 'lb');
  const awaitsBalancer =
    ipamType !== 'dhcp' &&
    ipPoolRef === pool.metadata.name &&
    ![plain, unique].some((name) => holders.includes(`${harvester.target}/${name}`));
  const others = holders.filter((holder) => !isHeldByCluster(harvester, guest, holder));
  return sizeOfPool(pool) - others.length - (awaitsBalancer ? 1 : 0);
}
