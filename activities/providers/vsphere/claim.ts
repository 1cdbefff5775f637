// The checks of a claim on vSphere that need only the hub.
import ipaddr from 'ipaddr.js';
import type { ClaimSpec } from '../../../src/api/cluster-claim.ts';
import { checkImageVersion, chooseImage } from '../../../src/clusters/blueprint/images.ts';
import type { AccountFilter, ClaimScope, ClusterSpec } from '../../../src/clusters/platform.ts';
import { contains, overlaps } from '../../../src/common/address-ranges.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { formatList } from '../../../src/common/text.ts';
import { poolFor, poolsOf } from './address-pools.ts';
import { addressTaken, listAccountsUsing, listAddressHolders } from './api-address.ts';
import { VSPHERE_BLOCK, vsphereAccountOf, vsphereRangesOf, vsphereSettings } from './settings.ts';
import { checkZones } from './zones.ts';

type VsphereBlock = NonNullable<ClaimSpec['providerVsphereSpec']>;

const UNREACHABLE_RANGES = ['unspecified', 'loopback', 'linkLocal', 'multicast', 'broadcast'];

/** Whether a claim's `vcenterIp`, which may leave out the port, means an account's `server`. */
export function namesServer(claimed: string, server: string): boolean {
  const wanted = claimed
    .trim()
    .toLowerCase()
    .replace(/^https:\/\//, '')
    .replace(/\/(sdk)?$/, '');
  const [host, port = '443'] = server.toLowerCase().split(':');
  return wanted === host || wanted === `${host}:${port}`;
}

export function accountFilterOf(spec: ClaimSpec): AccountFilter | undefined {
  const claimed = spec.providerVsphereSpec?.vcenterIp;
  if (!claimed) return undefined;
  return {
    matches: (account) => namesServer(claimed, vsphereAccountOf(account).server),
    describeMismatch(accounts) {
      const servers = formatList(accounts.map((account) => vsphereAccountOf(account).server));
      return `no CloudAccount that this claim may use names the vCenter ${JSON.stringify(claimed)}; set ${VSPHERE_BLOCK}.vcenterIp to ${servers}, or leave it out`;
    },
  };
}

export async function planClaim(claim: ClaimScope): Promise<Partial<ClusterSpec>> {
  const { spec, account } = claim;
  const block = completeBlock(claim);
  checkCredentialFields(spec);
  checkApiAddress(claim);
  checkRanges(claim);
  checkZones(account, spec.workerPools ?? []);
  await checkAddressPools(claim);
  if (block.vcenterTemplate) checkImageVersion(account, spec.version, block.vcenterTemplate);
  else chooseImage(account, spec.version);
  await checkAddressIsFree(claim);
  return { providerVsphereSpec: block, ranges: vsphereRangesOf(spec, account) };
}

const invalidField = (field: keyof VsphereBlock, predicate: string): Stalled =>
  new Stalled('InvalidClaim', `${VSPHERE_BLOCK}.${field} ${predicate}`);

/** The claim's block, with the account's defaults and without the password. */
function completeBlock({ spec, account }: ClaimScope): VsphereBlock {
  const { vmPassword: _, ...claimed } = spec.providerVsphereSpec ?? {};
  const defaults = vsphereAccountOf(account);
  const block = {
    ...claimed,
    vcenterDataCenter: claimed.vcenterDataCenter || defaults.datacenter,
    vcenterDataStore: claimed.vcenterDataStore || defaults.datastore,
    vcenterResourcePool: claimed.vcenterResourcePool || defaults.resourcePool,
  };
  for (const field of ['vcenterDataCenter', 'vcenterDataStore', 'vcenterResourcePool'] as const) {
    if (block[field]) continue;
    throw invalidField(
      field,
      `is not set, and CloudAccount ${account.metadata.name} has no default; set it`,
    );
  }
  return block;
}

function checkCredentialFields(spec: ClaimSpec): void {
  const { thumbprint } = vsphereSettings(spec);
  if (thumbprint !== undefined && !/^([\dA-F]{40}|[\dA-F]{64})$/.test(thumbprint)) {
    throw invalidField(
      'vcenterThumbprint',
      'is not a digest; give 64 hexadecimal digits (SHA-256) or 40 (SHA-1), or leave it out',
    );
  }
  const password = spec.providerVsphereSpec?.vmPassword;
  if (password && /\p{Cc}/u.test(password)) {
    throw invalidField(
      'vmPassword',
      'holds a line break or another character that cannot be typed at a login; take it out',
    );
  }
}

function checkApiAddress({ spec, account }: ClaimScope): void {
  const { apiAddress } = vsphereSettings(spec);
  const { apiAddressRanges: allowed, server } = vsphereAccountOf(account);
  if (!ipaddr.IPv4.isValidFourPartDecimal(apiAddress)) {
    throw invalidField(
      'vcenterKcpIp',
      `must be an IPv4 address, not ${JSON.stringify(apiAddress)}; give a free one on the machines' subnet, outside DHCP`,
    );
  }
  if (allowed && !allowed.some((range) => contains(range, apiAddress))) {
    throw invalidField(
      'vcenterKcpIp',
      `is ${apiAddress}, which CloudAccount ${account.metadata.name} does not allow; choose one in ${allowed.join(', ')}`,
    );
  }
  if (namesServer(apiAddress, server)) {
    throw invalidField('vcenterKcpIp', "is vCenter's own address; choose a free one");
  }
  if (UNREACHABLE_RANGES.includes(ipaddr.IPv4.parse(apiAddress).range())) {
    throw invalidField(
      'vcenterKcpIp',
      `is ${apiAddress}, at which no machine can be reached; give a free address on the machines' subnet`,
    );
  }
}

function checkRanges({ spec, account }: ClaimScope): void {
  const { apiAddress } = vsphereSettings(spec);
  const { podCIDR, serviceCIDR } = vsphereRangesOf(spec, account);
  if (overlaps(podCIDR, serviceCIDR)) {
    throw invalidField(
      'podCidr',
      `is ${podCIDR}, which overlaps the Services' range ${serviceCIDR}; choose another`,
    );
  }
  if (contains(podCIDR, apiAddress)) {
    throw invalidField(
      'podCidr',
      `is ${podCIDR}, which holds the API address ${apiAddress}; choose a range that the machines do not use`,
    );
  }
  if (contains(serviceCIDR, apiAddress)) {
    throw invalidField(
      'vcenterKcpIp',
      `is in the Services' range ${serviceCIDR}; choose another, or ask an administrator to change vsphere.serviceCIDR of CloudAccount ${account.metadata.name}`,
    );
  }
}

async function checkAddressPools({ spec, account, hub }: ClaimScope): Promise<void> {
  const { apiAddress } = vsphereSettings(spec);
  const { name } = account.metadata;
  const users = await listAccountsUsing(hub, apiAddress);
  if (users.length > 0) {
    throw invalidField(
      'vcenterKcpIp',
      `is ${apiAddress}, which an address pool of ${users.includes(name) ? `CloudAccount ${name}` : 'another CloudAccount'} keeps for machines or for the network itself; choose a free address outside the pool's ranges`,
    );
  }
  const subnets = poolsOf(account).map(({ subnet }) => subnet);
  if (subnets.length === 0) return;
  // A mistyped address must not put the cluster on DHCP.
  const subnet = poolFor(spec, account)?.subnet;
  if (!subnet) {
    throw invalidField(
      'vcenterKcpIp',
      `is ${apiAddress}, and CloudAccount ${name} has no address pool on that subnet; choose an address in ${formatList(subnets)}`,
    );
  }
  const { podCIDR, serviceCIDR } = vsphereRangesOf(spec, account);
  if (overlaps(podCIDR, subnet)) {
    throw invalidField(
      'podCidr',
      `is ${podCIDR}, which overlaps the machines' subnet ${subnet}; choose another`,
    );
  }
  if (overlaps(serviceCIDR, subnet)) {
    throw invalidField(
      'vcenterKcpIp',
      `is on the subnet ${subnet}, which overlaps the Services' range ${serviceCIDR}; ask an administrator to change vsphere.serviceCIDR of CloudAccount ${name}`,
    );
  }
}

async function checkAddressIsFree({ namespace, spec, hub }: ClaimScope): Promise<void> {
  const { apiAddress } = vsphereSettings(spec);
  const [holder] = await listAddressHolders(hub, apiAddress);
  if (!holder) return;
  throw addressTaken(
    apiAddress,
    holder.metadata.namespace === namespace
      ? `cluster ${holder.metadata.name}`
      : 'a cluster of another namespace',
    'once approved this claim takes the address as soon as it is free',
  );
}
