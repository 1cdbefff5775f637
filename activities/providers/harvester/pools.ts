import { isDeepStrictEqual } from 'node:util';
import { inlinePoolOf, type HarvesterClusterSpec } from '../../../src/api/harvester-cluster.ts';
import { belongsTo, labels, markOf } from '../../../src/api/names.ts';
import { required, Stalled } from '../../../src/common/failures.ts';
import { omit } from '../../../src/common/json.ts';
import { ignoring } from '../../../src/kube/errors.ts';
import { candidateNamesOf, nameTaken, type GuestCluster } from './marks.ts';
import { findNetwork } from './resolve.ts';
import { ipPools, type IpPool } from './resources.ts';
import { waitForHarvester, type HarvesterSession } from './session.ts';

async function findOwnPool(
  { client }: HarvesterSession,
  guest: GuestCluster,
): Promise<{ pool?: IpPool; freeName: string }> {
  const { plain, unique, fits } = candidateNamesOf(guest, 'ippool');
  const first = await client.get(ipPools, { name: plain });
  const second = await client.get(ipPools, { name: unique });
  if (second && !belongsTo(guest, second)) throw nameTaken(second, 'IPPool');
  return {
    pool: [first, second].find((pool) => belongsTo(guest, pool)),
    freeName: fits && !first ? plain : unique,
  };
}

/** Checks that the referenced pool, or the inline pool's network, exists. */
export async function checkPool(
  harvester: HarvesterSession,
  spec: HarvesterClusterSpec,
): Promise<void> {
  const { ipamType, ipPoolRef, ipPool } = spec.loadBalancerConfig;
  if (ipamType === 'dhcp') return;
  if (!ipPoolRef) {
    await findNetwork(harvester, required(ipPool, 'loadBalancerConfig.ipPool').vmNetwork);
    return;
  }
  if (await harvester.client.get(ipPools, { name: ipPoolRef })) return;
  throw new Stalled(
    'PoolNotFound',
    `Harvester has no IPPool ${ipPoolRef}; correct loadBalancerConfig.ipPoolRef, or create it and run "slipway retry"`,
  );
}

/** Returns the name of the pool that the address comes from. Undefined with DHCP. */
export async function ensurePool(
  harvester: HarvesterSession,
  guest: GuestCluster,
  spec: HarvesterClusterSpec,
): Promise<string | undefined> {
  const inline = inlinePoolOf(spec);
  if (!inline) {
    await checkPool(harvester, spec);
    await markIfInherited(harvester, guest, spec);
    return spec.loadBalancerConfig.ipamType === 'dhcp'
      ? undefined
      : spec.loadBalancerConfig.ipPoolRef;
  }
  const { vmNetwork, ...bounds } = inline;
  const range = {
    subnet: bounds.subnet,
    ...Object.fromEntries(Object.entries(bounds).filter(([, value]) => value)),
  };
  const wanted = {
    description: poolDescriptionOf(guest),
    ranges: [range],
    selector: { network: await findNetwork(harvester, vmNetwork) },
  };
  const { pool, freeName } = await findOwnPool(harvester, guest);
  if (!pool) {
    await harvester.client.create(ipPools, {
      metadata: { name: freeName, labels: markOf(guest) },
      spec: wanted,
    });
  } else if (!isDeepStrictEqual(pool.spec, wanted)) {
    await harvester.client.patch(ipPools, pool.metadata, { spec: wanted });
  }
  return pool?.metadata.name ?? freeName;
}

const poolDescriptionOf = ({ name }: GuestCluster): string =>
  `IP Pool for the control plane's LB of cluster ${name}`;

/**
 * The original provider wrote the name of the pool that it made into `ipPoolRef`, and kept `ipPool`
 * too. Slipway marks such a pool as its own.
 */
async function markIfInherited(
  { client }: HarvesterSession,
  guest: GuestCluster,
  { loadBalancerConfig: { ipPool, ipPoolRef } }: HarvesterClusterSpec,
): Promise<void> {
  if (!ipPool || ipPoolRef !== candidateNamesOf(guest, 'ippool').plain) return;
  const pool = await client.get(ipPools, { name: ipPoolRef });
  if (
    pool?.spec.description !== poolDescriptionOf(guest) ||
    pool.metadata.labels?.[labels.clusterId]
  ) {
    return;
  }
  await client.patch(ipPools, pool.metadata, { metadata: { labels: markOf(guest) } });
}

/** Frees an address that the original provider took for a placeholder, as Harvester itself would. */
export async function releaseAddress(
  { client }: HarvesterSession,
  name: string,
  holder: string,
): Promise<void> {
  const pool = await client.get(ipPools, { name });
  const [address] =
    Object.entries(pool?.status?.allocated ?? {}).find(([, each]) => each === holder) ?? [];
  if (!pool?.status || !address) return;
  const { allocated = {}, allocatedHistory, available } = pool.status;
  const status = {
    ...pool.status,
    available: available + 1,
    allocated: omit(allocated, address),
    allocatedHistory: { ...allocatedHistory, [address]: holder },
  };
  await client.replace(ipPools, { ...pool, status });
}

/** This runs even if the spec names no pool, because the spec may have been edited. */
export async function removePool(harvester: HarvesterSession, guest: GuestCluster): Promise<void> {
  const { client } = harvester;
  const { pool } = (await findOwnPool(harvester, guest).catch(ignoring(403))) ?? {};
  if (!pool) return;
  let holders: string[] = [];
  const deleteIfUnused = async (): Promise<boolean> => {
    const live = await client.get(ipPools, pool.metadata);
    holders = Object.values(live?.status?.allocated ?? {});
    if (live && holders.length === 0) await client.delete(ipPools, pool.metadata);
    return !live;
  };
  await waitForHarvester(
    harvester,
    () =>
      `IPPool ${pool.metadata.name} to go${holders.length > 0 ? `; ${holders.join(', ')} must give up its address` : ''}`,
    deleteIfUnused,
  );
}
