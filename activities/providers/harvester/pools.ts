// The IPPools that a cluster's spec names, and those that Slipway makes from it.
import { isDeepStrictEqual } from 'node:util';
import ipaddr from 'ipaddr.js';
import {
  inlinePoolOf,
  inlineVmPoolOf,
  type HarvesterClusterSpec,
} from '../../../src/api/harvester-cluster.ts';
import {
  poolReferencesOf,
  type InlinePool,
  type VmNetworkConfig,
} from '../../../src/api/harvester-network.ts';
import { isObjectKey } from '../../../src/api/fields.ts';
import { belongsTo, labels, markOf } from '../../../src/api/names.ts';
import { contains } from '../../../src/common/address-ranges.ts';
import { required, Stalled } from '../../../src/common/failures.ts';
import { formatList } from '../../../src/common/text.ts';
import { nodes } from '../../../src/kube/builtin.ts';
import { ignoring } from '../../../src/kube/errors.ts';
import { candidateNamesOf, nameTaken, type GuestCluster } from './marks.ts';
import { findNetwork } from './resolve.ts';
import { ipPools, type IpPool } from './resources.ts';
import { waitForHarvester, type HarvesterSession } from './session.ts';

/** What an inline pool is for. Its name and description are those that the original provider gives it. */
interface PoolUse {
  suffix: string;
  describe(guest: GuestCluster): string;
}

const FOR_BALANCER: PoolUse = {
  suffix: 'ippool',
  describe: ({ name }) => `IP Pool for the control plane's LB of cluster ${name}`,
};
const FOR_VMS: PoolUse = {
  suffix: 'vm-ippool',
  describe: ({ namespace, name }) => `VM IP Pool for cluster ${namespace}/${name}`,
};

async function findOwnPool(
  { client }: HarvesterSession,
  guest: GuestCluster,
  { suffix }: PoolUse,
): Promise<{ pool?: IpPool; freeName: string }> {
  const { plain, unique, fits } = candidateNamesOf(guest, suffix);
  const first = await client.get(ipPools, { name: plain });
  const second = await client.get(ipPools, { name: unique });
  if (second && !belongsTo(guest, second)) throw nameTaken(second, 'IPPool');
  return {
    pool: [first, second].find((pool) => belongsTo(guest, pool)),
    freeName: fits && !first ? plain : unique,
  };
}

async function fetchReferencedPool(
  { client }: HarvesterSession,
  name: string,
  field: string,
): Promise<IpPool> {
  const pool = isObjectKey({ name }) && (await client.get(ipPools, { name }));
  if (pool) return pool;
  throw new Stalled(
    'PoolNotFound',
    `Harvester has no IPPool ${name}; correct ${field}, or create it and run "slipway retry"`,
  );
}

/** The cluster's own pool, as it should be. It has no UID if it is yet to be created. */
async function planOwnPool(
  harvester: HarvesterSession,
  guest: GuestCluster,
  use: PoolUse,
  { vmNetwork, ...bounds }: InlinePool,
): Promise<{ pool: IpPool; isCurrent: boolean }> {
  const range = {
    subnet: bounds.subnet,
    ...Object.fromEntries(Object.entries(bounds).filter(([, value]) => value)),
  };
  const spec = {
    description: use.describe(guest),
    ranges: [range],
    selector: { network: await findNetwork(harvester, vmNetwork) },
  };
  const { pool, freeName } = await findOwnPool(harvester, guest, use);
  return {
    pool: { metadata: { name: freeName, labels: markOf(guest) }, ...pool, spec },
    isCurrent: isDeepStrictEqual(pool?.spec, spec),
  };
}

async function ensureOwnPool(
  harvester: HarvesterSession,
  guest: GuestCluster,
  use: PoolUse,
  inline: InlinePool,
): Promise<string> {
  const { pool, isCurrent } = await planOwnPool(harvester, guest, use, inline);
  if (!pool.metadata.uid) await harvester.client.create(ipPools, pool);
  else if (!isCurrent) await harvester.client.patch(ipPools, pool.metadata, { spec: pool.spec });
  return pool.metadata.name;
}

/** Checks that the balancer's referenced pool, or its inline pool's network, exists. */
export async function checkBalancerPool(
  harvester: HarvesterSession,
  spec: HarvesterClusterSpec,
): Promise<void> {
  const { ipamType, ipPoolRef, ipPool } = spec.loadBalancerConfig;
  if (ipamType === 'dhcp') return;
  if (ipPoolRef) await fetchReferencedPool(harvester, ipPoolRef, 'loadBalancerConfig.ipPoolRef');
  else await findNetwork(harvester, required(ipPool, 'loadBalancerConfig.ipPool').vmNetwork);
}

/** Returns the name of the pool that the balancer's address comes from. Undefined with DHCP. */
export async function ensureBalancerPool(
  harvester: HarvesterSession,
  guest: GuestCluster,
  spec: HarvesterClusterSpec,
): Promise<string | undefined> {
  const inline = inlinePoolOf(spec);
  if (inline) return ensureOwnPool(harvester, guest, FOR_BALANCER, inline);
  const { loadBalancerConfig: config } = spec;
  await checkBalancerPool(harvester, spec);
  await markIfInherited(harvester, guest, FOR_BALANCER, config);
  return config.ipamType === 'dhcp' ? undefined : config.ipPoolRef;
}

/** Makes the VMs' inline pool, or checks that their referenced pools exist. */
export async function ensureVmPools(
  harvester: HarvesterSession,
  guest: GuestCluster,
  spec: HarvesterClusterSpec,
): Promise<void> {
  const inline = inlineVmPoolOf(spec);
  if (inline) {
    await ensureOwnPool(harvester, guest, FOR_VMS, inline);
  } else if (spec.vmNetworkConfig) {
    await fetchVmPools(harvester, guest, spec.vmNetworkConfig);
    await markIfInherited(harvester, guest, FOR_VMS, spec.vmNetworkConfig);
  }
}

/** The pools of this block, in order. An inline pool need not have been created yet. */
export async function fetchVmPools(
  harvester: HarvesterSession,
  guest: GuestCluster,
  config: VmNetworkConfig,
): Promise<IpPool[]> {
  const names = poolReferencesOf(config);
  if (names.length === 0 && config.ipPool) {
    return [(await planOwnPool(harvester, guest, FOR_VMS, config.ipPool)).pool];
  }
  return Promise.all(names.map((name) => fetchReferencedPool(harvester, name, 'vmNetworkConfig')));
}

/** The names that the pools of these blocks may have. */
export function vmPoolNamesOf(
  guest: GuestCluster | undefined,
  ...configs: (VmNetworkConfig | undefined)[]
): string[] {
  const own = guest && candidateNamesOf(guest, FOR_VMS.suffix);
  return configs.flatMap((config) => [
    ...(config ? poolReferencesOf(config) : []),
    ...(config?.ipPool && own ? [own.plain, own.unique] : []),
  ]);
}

/**
 * The original provider wrote the name of the pool that it made into `ipPoolRef`, and kept `ipPool`
 * too. Slipway marks such a pool as its own.
 */
async function markIfInherited(
  { client }: HarvesterSession,
  guest: GuestCluster,
  use: PoolUse,
  { ipPool, ipPoolRef }: { ipPool?: InlinePool; ipPoolRef?: string },
): Promise<void> {
  if (!ipPool || ipPoolRef !== candidateNamesOf(guest, use.suffix).plain) return;
  const pool = await client.get(ipPools, { name: ipPoolRef });
  if (pool?.spec.description !== use.describe(guest) || pool.metadata.labels?.[labels.clusterId]) {
    return;
  }
  await client.patch(ipPools, pool.metadata, { metadata: { labels: markOf(guest) } });
}

/**
 * A host answers for a balancer's address, so an address from another network is reached only by a route
 * that someone has added. Returns a sentence that says so, if no host is in the pool's subnets.
 */
export async function describeDistantPool(
  harvester: HarvesterSession,
  { loadBalancerConfig: { ipamType, ipPoolRef, ipPool } }: HarvesterClusterSpec,
): Promise<string | undefined> {
  if (ipamType === 'dhcp') return undefined;
  const { client } = harvester;
  const ranges = ipPoolRef
    ? (await client.get(ipPools, { name: ipPoolRef }))?.spec.ranges
    : ipPool && [ipPool];
  const subnets = (ranges ?? [])
    .map(({ subnet }) => subnet)
    .filter((subnet) => ipaddr.IPv4.isValidCIDR(subnet));
  const hosts = ((await client.list(nodes).catch(ignoring(403))) ?? [])
    .flatMap(({ status }) => status?.addresses ?? [])
    .flatMap(({ type, address }) => (type === 'InternalIP' ? address : []));
  const isNearHost = (subnet: string): boolean => hosts.some((host) => contains(subnet, host));
  if (hosts.length === 0 || subnets.length === 0 || subnets.some(isNearHost)) return undefined;
  return `the load balancer's pool (${formatList(subnets)}) is not on the network of Harvester's hosts (${formatList(hosts, 3)}), so its address can be reached only if your network routes it to them`;
}

/** This runs even if the spec names no pool, because the spec may have been edited. */
export async function removePools(harvester: HarvesterSession, guest: GuestCluster): Promise<void> {
  for (const use of [FOR_BALANCER, FOR_VMS]) {
    const { pool } = (await findOwnPool(harvester, guest, use).catch(ignoring(403))) ?? {};
    if (pool) await removePool(harvester, pool);
  }
}

async function removePool(harvester: HarvesterSession, pool: IpPool): Promise<void> {
  const { client } = harvester;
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
