// Reserves a VM's static address, before the VM can use it.
import ipaddr from 'ipaddr.js';
import type { z } from 'zod';
import {
  clusterVmNetworkConfig,
  networkConfig,
  type GatewayAndDns,
  type NetworkConfig,
  type VmNetworkConfig,
} from '../../../src/api/harvester-network.ts';
import { annotations } from '../../../src/api/names.ts';
import { addressAt, contains, endsOf } from '../../../src/common/address-ranges.ts';
import { digest } from '../../../src/common/digest.ts';
import { required, Stalled } from '../../../src/common/failures.ts';
import { problemsOf } from '../../../src/common/schema-errors.ts';
import { formatList } from '../../../src/common/text.ts';
import { secrets } from '../../../src/kube/builtin.ts';
import { ignoring } from '../../../src/kube/errors.ts';
import { keyText, metadataOf } from '../../../src/kube/objects.ts';
import { FIXED_ADDRESS_LABEL } from './marks.ts';
import { addressHeldBy, allocate, holderOf } from './pool-ledger.ts';
import { nextFreeAddress, rangeWith } from './pool-ranges.ts';
import { fetchVmPools } from './pools.ts';
import { vmInstances, type IpPool } from './resources.ts';
import { parseReference, type HarvesterSession } from './session.ts';
import { vmOwnerMarkOf, type VmRequest } from './vm-manifest.ts';
import type { VmAddress } from './vm-network.ts';

export type AddressRequest = Pick<VmRequest, 'guest' | 'cluster' | 'spec'>;

/** What the original provider assumes for an address that has no mask. */
const DEFAULT_PREFIX_LENGTH = 16;

export class PoolExhausted extends Stalled {
  /** The cause, without the way out. */
  readonly shortage: string;

  constructor(shortage: string) {
    super('PoolExhausted', `${shortage}; add a range on Harvester, then run "slipway retry"`);
    this.shortage = shortage;
  }
}

const networksOf = (harvester: HarvesterSession, { spec }: AddressRequest): string[] =>
  spec.networks.map((network) => keyText(parseReference(harvester, network)));

/**
 * The position in `networks` of the card that gets an address from this pool, or -1 if there is none.
 * The original provider may have written the pool's network without a namespace.
 */
function cardFor({ spec: { selector } }: IpPool, networks: string[]): number {
  const wanted = selector?.network;
  if (!wanted) return 0;
  return networks.findIndex((network) => network === wanted || network.endsWith(`/${wanted}`));
}

const prefixLengthOf = ({ subnetMask }: VmNetworkConfig): number =>
  required(ipaddr.IPv4.parse(subnetMask).prefixLengthFromSubnetMask(), 'the prefix length');

/** The hub does not validate a ProvisionedCluster's templates. */
function checked<T>(schema: z.ZodType<T>, config: T | undefined, field: string): T | undefined {
  const error = config && schema.safeParse(config).error;
  if (!error) return config;
  throw new Stalled(
    'InvalidNetwork',
    `${field} is invalid (${problemsOf(error).join('; ')}); correct it`,
  );
}

const poolConfigOf = ({ spec, cluster }: AddressRequest): VmNetworkConfig | undefined =>
  checked(
    clusterVmNetworkConfig,
    spec.vmNetworkConfig ?? cluster.vmNetworkConfig,
    'vmNetworkConfig',
  );

/** The pools from which the machine may get an address, in order. It is empty only if the machine needs none. */
export async function fetchUsablePools(
  harvester: HarvesterSession,
  request: AddressRequest,
): Promise<IpPool[]> {
  const config = poolConfigOf(request);
  if (!config || request.spec.networkConfig) return [];
  const networks = networksOf(harvester, request);
  const pools = await fetchVmPools(harvester, request.guest, config);
  const usable = pools.filter((pool) => cardFor(pool, networks) >= 0);
  if (usable.length > 0) return usable;
  throw new Stalled(
    'PoolNotFound',
    `no pool in vmNetworkConfig (${namesOf(pools)}) is for the machine's networks (${formatList(networks)}); add a pool whose selector.network is one of them`,
  );
}

export const namesOf = (pools: IpPool[]): string =>
  formatList(pools.map(({ metadata }) => metadata.name));

/** Undefined if the VM uses DHCP. A repeated call returns the same address. */
export async function ensureAddress(
  harvester: HarvesterSession,
  request: VmRequest,
): Promise<VmAddress | undefined> {
  const fixed = checked(networkConfig, request.spec.networkConfig, 'networkConfig');
  const config = poolConfigOf(request);
  if (request.usesIgnition && (fixed ?? config)) {
    throw new Stalled(
      'InvalidNetwork',
      `VM ${request.name} boots with Ignition, which cannot be given a static address this way; remove networkConfig and vmNetworkConfig, or use bootstrap data for cloud-init`,
    );
  }
  if (fixed) return reserveFixedAddress(harvester, request, fixed, config);
  return config && reserveFromPools(harvester, request, config);
}

async function reserveFromPools(
  harvester: HarvesterSession,
  request: VmRequest,
  config: VmNetworkConfig,
): Promise<VmAddress> {
  const holder = holderOf(harvester, request);
  const pools = await fetchUsablePools(harvester, request);
  const holding = pools.find((pool) => addressHeldBy(holder, pool));
  const avoided = new Set([
    config.gateway,
    ...endsOf(`${config.gateway}/${prefixLengthOf(config)}`),
    ...(await fetchReportedAddresses(harvester)).map(({ address }) => address),
  ]);
  for (const pool of holding ? [holding] : pools) {
    const address = await allocate(
      harvester,
      pool.metadata.name,
      holder,
      (live) => addressHeldBy(holder, live) ?? nextFreeAddress(live, avoided),
    );
    if (!address) continue;
    const subnet = subnetOf(address, pool, config);
    return {
      ...dnsOf(config),
      ...subnet,
      address,
      card: cardFor(pool, networksOf(harvester, request)),
      pool: pool.metadata.name,
    };
  }
  throw new PoolExhausted(`IPPool ${namesOf(pools)} has no free address for VM ${request.name}`);
}

/** A VM may use an address that nothing records, because a person or the original provider set it. */
async function fetchReportedAddresses(
  harvester: HarvesterSession,
): Promise<{ vm: string; network: string; address: string }[]> {
  const instances = await harvester.client.list(vmInstances, { namespace: harvester.target });
  return instances.flatMap(({ metadata, spec, status }) =>
    (status?.interfaces ?? []).flatMap(({ name, ipAddress: address }) => {
      const reference = spec?.networks?.find((each) => each.name === name)?.multus?.networkName;
      if (!reference || !address) return [];
      return { vm: metadata.name, network: keyText(parseReference(harvester, reference)), address };
    }),
  );
}

const dnsOf = ({ dnsServers, dnsSearch }: GatewayAndDns) => ({ dnsServers, dnsSearch });

/** The block has one gateway, but its pools may be in several subnets. */
function subnetOf(
  address: string,
  pool: IpPool,
  config: VmNetworkConfig,
): Pick<VmAddress, 'gateway' | 'prefixLength'> {
  const given = { gateway: config.gateway, prefixLength: prefixLengthOf(config) };
  if (contains(`${given.gateway}/${given.prefixLength}`, address)) return given;
  const range = rangeWith(pool, address);
  if (!range?.gateway) throw unreachableGateway(`${address}/${given.prefixLength}`, given.gateway);
  return { gateway: addressAt(range.gateway), prefixLength: range.prefixLength };
}

const unreachableGateway = (address: string, gateway: string): Stalled =>
  new Stalled(
    'InvalidNetwork',
    `the gateway ${gateway} is not in the subnet of ${address}; correct the gateway or the mask`,
  );

/** A Secret stands for the address, because only one of two machines can create it. A template gives many the same. */
async function reserveFixedAddress(
  harvester: HarvesterSession,
  request: VmRequest,
  fixed: NetworkConfig,
  config: VmNetworkConfig | undefined,
): Promise<VmAddress> {
  const { client, target } = harvester;
  const [address = '', length] = fixed.address.split('/');
  const prefixLength = Number(length ?? (config ? prefixLengthOf(config) : DEFAULT_PREFIX_LENGTH));
  if (!contains(`${address}/${prefixLength}`, fixed.gateway)) {
    throw unreachableGateway(`${address}/${prefixLength}`, fixed.gateway);
  }
  const taken = (other: string): Stalled =>
    new Stalled(
      'AddressTaken',
      `${other} has the address ${address}; give each machine a networkConfig of its own or use a pool, or remove the other and run "slipway retry"`,
    );

  const [network] = networksOf(harvester, request);
  const key = { namespace: target, name: `address-${address}-${digest(network).slice(0, 8)}` };
  const mark = vmOwnerMarkOf(request);
  const metadata = {
    ...key,
    labels: { ...mark, [FIXED_ADDRESS_LABEL]: address },
    annotations: { [annotations.owner]: request.owner },
  };
  const reservation =
    (await client.create(secrets, { metadata }).catch(ignoring(409))) ??
    required(await client.get(metadataOf(secrets), key), `Secret ${keyText(key)}`);
  const owner = reservation.metadata.annotations?.[annotations.owner];
  if (owner !== request.owner) throw taken(owner ?? `Secret ${keyText(key)}`);
  const user = (await fetchReportedAddresses(harvester)).find(
    (each) => each.address === address && each.network === network && each.vm !== request.name,
  );
  if (user) throw taken(`VM ${user.vm}`);

  const pools = config ? await fetchVmPools(harvester, request.guest, config) : [];
  const pool = pools.find((each) => rangeWith(each, address))?.metadata.name;
  const holder = holderOf(harvester, request);
  if (pool) {
    await allocate(harvester, pool, holder, ({ status }) => {
      const other = status?.allocated?.[address] ?? holder;
      if (other !== holder) throw taken(`${other} in IPPool ${pool}`);
      return address;
    });
  }
  return { ...dnsOf(fixed), gateway: fixed.gateway, address, prefixLength, card: 0, pool };
}
