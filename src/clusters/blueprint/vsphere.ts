import ipaddr from 'ipaddr.js';
import type { CloudAccount } from '../../api/cloud-account.ts';
import type { ClaimSpec } from '../../api/cluster-claim.ts';
import { overlaps } from '../../common/address-ranges.ts';
import { Stalled } from '../../common/failures.ts';

type Block = NonNullable<ClaimSpec['providerVsphereSpec']>;

export const VSPHERE_BLOCK = 'spec.providerVsphereSpec';

const UNREACHABLE_RANGES = ['unspecified', 'loopback', 'linkLocal', 'multicast', 'broadcast'];

/** The vSphere block with its defaults. An empty string means unset, as in the original API. */
export function vsphereSettings({ providerVsphereSpec: block = {} }: ClaimSpec) {
  return {
    podCIDR: block.podCidr ?? '10.0.0.0/16',
    thumbprint: block.vcenterThumbprint ? plainDigest(block.vcenterThumbprint) : undefined,
    apiAddress: block.vcenterKcpIp ?? '',
    datacenter: block.vcenterDataCenter ?? '',
    datastore: block.vcenterDataStore ?? '',
    resourcePool: block.vcenterResourcePool ?? '',
    folder: block.vcenterFolder || 'vm',
    network: block.vcenterNetwork || 'VM Network',
    cpus: block.vcenterCpuNum ?? 2,
    memoryMiB: block.vcenterMemSize ?? 4096,
    diskGiB: block.vcenterDiskSize,
  };
}

export const plainDigest = (thumbprint: string): string =>
  thumbprint.replaceAll(/[:\s]/g, '').toUpperCase();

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

/** The claim's block with the account's defaults and without the password, once it makes sense. */
export function settleVsphereBlock(
  spec: ClaimSpec,
  { metadata, spec: { vsphere } }: CloudAccount,
): Block {
  const { vmPassword, ...given } = spec.providerVsphereSpec ?? {};
  const block = {
    ...given,
    vcenterDataCenter: given.vcenterDataCenter || vsphere?.datacenter,
    vcenterDataStore: given.vcenterDataStore || vsphere?.datastore,
    vcenterResourcePool: given.vcenterResourcePool || vsphere?.resourcePool,
  };
  const invalid = (field: keyof Block, fault: string): Stalled =>
    new Stalled('InvalidClaim', `${VSPHERE_BLOCK}.${field} ${fault}`);

  for (const field of ['vcenterDataCenter', 'vcenterDataStore', 'vcenterResourcePool'] as const) {
    if (!block[field]) {
      throw invalid(field, `is not set, and CloudAccount ${metadata.name} has no default; set it`);
    }
  }
  const { thumbprint, apiAddress, podCIDR } = vsphereSettings(spec);
  if (thumbprint !== undefined && !/^([\dA-F]{40}|[\dA-F]{64})$/.test(thumbprint)) {
    throw invalid(
      'vcenterThumbprint',
      'is not a digest; give 64 hexadecimal digits (SHA-256) or 40 (SHA-1), or leave it out',
    );
  }
  if (/\p{Cc}/u.test(vmPassword ?? '')) {
    throw invalid(
      'vmPassword',
      'holds a line break or another character that cannot be typed at a login; take it out',
    );
  }
  if (!ipaddr.IPv4.isValidFourPartDecimal(apiAddress)) {
    throw invalid(
      'vcenterKcpIp',
      `must be an IPv4 address, not ${JSON.stringify(apiAddress)}; give a free one on the machines' subnet, outside DHCP`,
    );
  }
  const isIn = (range: string): boolean => overlaps(`${apiAddress}/32`, range);
  const { apiAddressRanges: ranges, serviceCIDR = '', server = '' } = vsphere ?? {};
  if (ranges && !ranges.some(isIn)) {
    throw invalid(
      'vcenterKcpIp',
      `is ${apiAddress}, which CloudAccount ${metadata.name} does not allow; choose one in ${ranges.join(', ')}`,
    );
  }
  if (namesServer(apiAddress, server)) {
    throw invalid('vcenterKcpIp', "is vCenter's own address; choose a free one");
  }
  if (UNREACHABLE_RANGES.includes(ipaddr.IPv4.parse(apiAddress).range())) {
    throw invalid(
      'vcenterKcpIp',
      `is ${apiAddress}, at which no machine can be reached; give a free address on the machines' subnet`,
    );
  }
  if (overlaps(podCIDR, serviceCIDR)) {
    throw invalid(
      'podCidr',
      `is ${podCIDR}, which overlaps the Services' range ${serviceCIDR}; choose another`,
    );
  }
  if (isIn(podCIDR)) {
    throw invalid(
      'podCidr',
      `is ${podCIDR}, which holds the API address ${apiAddress}; choose a range that the machines do not use`,
    );
  }
  if (isIn(serviceCIDR)) {
    throw invalid(
      'vcenterKcpIp',
      `is in the Services' range ${serviceCIDR}; choose another, or ask an administrator to change vsphere.serviceCIDR of CloudAccount ${metadata.name}`,
    );
  }
  return block;
}
