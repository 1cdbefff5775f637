// An IPPool's `status.allocated` is the one record of who holds an address. Harvester's own controller
// writes it too. Every write is conditional on the version that was read, so no address is given twice.
import { omit } from '../../../src/common/json.ts';
import { ignoring, retryOnConflict } from '../../../src/kube/errors.ts';
import type { GuestCluster } from './marks.ts';
import { sizeOfPool } from './pool-ranges.ts';
import { ipPools, type IpPool } from './resources.ts';
import type { HarvesterSession } from './session.ts';
import type { VmIdentity } from './vm-manifest.ts';

/** The machine's name in a pool. It has a dot, so no load balancer has the same. */
export const holderOf = (
  { target }: HarvesterSession,
  { owner }: Pick<VmIdentity, 'owner'>,
): string => `${target}/${owner.replaceAll('/', '.')}`;

export const isHeldByCluster = (
  harvester: HarvesterSession,
  { id }: GuestCluster,
  holder: string,
): boolean => holder.startsWith(holderOf(harvester, { owner: `${id}/` }));

export const addressHeldBy = (holder: string, { status }: IpPool): string | undefined =>
  Object.entries(status?.allocated ?? {}).find(([, each]) => each === holder)?.[0];

/**
 * Records that `holder` has the address that `choose` picks from the live pool, and returns it. If
 * `choose` picks none, or the pool is gone, it writes nothing.
 */
export function allocate(
  harvester: HarvesterSession,
  name: string,
  holder: string,
  choose: (pool: IpPool) => string | undefined,
): Promise<string | undefined> {
  return retryOnConflict(async () => {
    const pool = await harvester.client.get(ipPools, { name });
    const address = pool && choose(pool);
    const { allocated = {}, allocatedHistory = {} } = pool?.status ?? {};
    if (!pool || !address || allocated[address] === holder) return address;
    await writeLedger(harvester, pool, {
      allocated: { ...allocated, [address]: holder },
      allocatedHistory: omit(allocatedHistory, address),
      lastAllocated: address,
    });
    return address;
  });
}

/** With `remembers`, the pool keeps the holder in its history, from which Harvester gives it the same address again. */
export function release(
  harvester: HarvesterSession,
  name: string,
  isReleased: (holder: string, address: string) => boolean,
  { remembers = false } = {},
): Promise<void> {
  return retryOnConflict(async () => {
    const pool = await harvester.client.get(ipPools, { name });
    const { allocated = {}, allocatedHistory, lastAllocated = '' } = pool?.status ?? {};
    const released = Object.entries(allocated).filter(([address, holder]) =>
      isReleased(holder, address),
    );
    if (!pool || released.length === 0) return;
    await writeLedger(harvester, pool, {
      allocated: omit(allocated, ...released.map(([address]) => address)),
      allocatedHistory: { ...allocatedHistory, ...(remembers && Object.fromEntries(released)) },
      lastAllocated,
    });
  });
}

/** Every pool on Harvester, or only those in `names` if the identity may not list them. */
export async function fetchAllPools(
  { client }: HarvesterSession,
  names: string[],
): Promise<IpPool[]> {
  const all = await client.list(ipPools).catch(ignoring(403));
  if (all) return all;
  const named = await Promise.all([...new Set(names)].map((name) => client.get(ipPools, { name })));
  return named.flatMap((pool) => pool ?? []);
}

type Ledger = Required<Omit<NonNullable<IpPool['status']>, 'total' | 'available'>>;

/** A new pool has no status until Harvester has seen it, so the counts are worked out here. */
async function writeLedger(
  { client }: HarvesterSession,
  pool: IpPool,
  ledger: Ledger,
): Promise<void> {
  const total = sizeOfPool(pool);
  const available = total - Object.keys(ledger.allocated).length;
  await client.replace(ipPools, {
    ...pool,
    status: { ...pool.status, ...ledger, total, available },
  });
}
