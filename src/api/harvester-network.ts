// The fields that give Harvester's VMs and load balancers their addresses.
import { z } from 'zod';
import { withRules, type Rule } from './rules.ts';

const address = z.string().max(64);
const poolName = z.string().max(253);

const isIPv4 = (text: string): boolean => z.ipv4().safeParse(text).success;
const isIPv4InCel = (field: string): string => `isIP(${field}) && ip(${field}).family() == 4`;

const SUBNET_MASK =
  /^(255\.(0|128|192|224|240|248|252|254)\.0\.0|255\.255\.(0|128|192|224|240|248|252|254)\.0|255\.255\.255\.(0|128|192|224|240|248|252))$/;
const DOMAIN = /^[A-Za-z0-9_][-A-Za-z0-9_.]*$/;

export const inlinePool = z.strictObject({
  vmNetwork: z
    .string()
    .describe(
      'The VM network of the pool, as `namespace/name`. A name without a namespace is looked up in `targetNamespace`.',
    ),
  subnet: z.string().describe('The IPv4 subnet of the pool, in CIDR notation.'),
  gateway: z.string().describe('The gateway of the subnet.'),
  rangeStart: z.string().optional().describe('The first address that the pool may assign.'),
  rangeEnd: z.string().optional().describe('The last address that the pool may assign.'),
});

const gatewayAndDns = z.strictObject({
  gateway: address.describe("The VM's default gateway."),
  dnsServers: z.array(address).max(16).optional().describe("The VM's DNS servers."),
  dnsSearch: z
    .array(z.string().max(253))
    .max(32)
    .optional()
    .describe("The VM's DNS search domains."),
});

export type GatewayAndDns = z.output<typeof gatewayAndDns>;

const GATEWAY_AND_DNS_RULES: Rule<GatewayAndDns>[] = [
  {
    cel: isIPv4InCel('self.gateway'),
    holds: ({ gateway }) => isIPv4(gateway),
    message: 'gateway must be an IPv4 address',
  },
  {
    cel: '!has(self.dnsServers) || self.dnsServers.all(server, isIP(server))',
    holds: ({ dnsServers = [] }) =>
      dnsServers.every((server) => isIPv4(server) || z.ipv6().safeParse(server).success),
    message: 'dnsServers must be IP addresses',
  },
  {
    cel: `!has(self.dnsSearch) || self.dnsSearch.all(domain, domain.matches(r'${DOMAIN.source}'))`,
    holds: ({ dnsSearch = [] }) => dnsSearch.every((domain) => DOMAIN.test(domain)),
    message: 'dnsSearch must be domain names, such as corp.example',
  },
];

/** The fields without their rules, for a template. */
export const vmNetworkConfigFields = gatewayAndDns.extend({
  subnetMask: address.describe("The mask of the VM's subnet, such as `255.255.255.0`."),
  ipPoolRef: poolName
    .optional()
    .describe('The name of an existing IPPool on Harvester, from which each VM gets an address.'),
  ipPoolRefs: z
    .array(poolName)
    .max(64)
    .optional()
    .describe(
      "Several IPPools, to use instead of `ipPoolRef`. A VM gets its address from the first that has a free one, and whose `selector.network` is unset or is one of the VM's networks.",
    ),
  ipPool: inlinePool.optional().meta({
    description:
      'If neither reference is set: an IPPool that Slipway creates for this cluster and deletes with it. It has the fields of `loadBalancerConfig.ipPool`. A machine cannot have one.',
    opaque: true,
  }),
});

export type VmNetworkConfig = z.output<typeof vmNetworkConfigFields>;
export type InlinePool = z.output<typeof inlinePool>;

/** The existing pools that the block names, in the order in which they are tried. */
export const poolReferencesOf = ({ ipPoolRef, ipPoolRefs = [] }: VmNetworkConfig): string[] =>
  ipPoolRefs.length > 0 ? ipPoolRefs : ipPoolRef ? [ipPoolRef] : [];

const HAS_REFERENCE =
  "self.?ipPoolRef.orValue('') != '' || has(self.ipPoolRefs) && size(self.ipPoolRefs) > 0";

const vmNetworkConfigWith = (poolRule: Rule<VmNetworkConfig>) =>
  withRules(vmNetworkConfigFields, poolRule, ...GATEWAY_AND_DNS_RULES, {
    cel: `self.subnetMask.matches(r'${SUBNET_MASK.source}')`,
    holds: ({ subnetMask }) => SUBNET_MASK.test(subnetMask),
    message: 'subnetMask must be a mask such as 255.255.255.0',
  });

export const clusterVmNetworkConfig = vmNetworkConfigWith({
  cel: `${HAS_REFERENCE} || has(self.ipPool)`,
  holds: (config) => poolReferencesOf(config).length > 0 || config.ipPool !== undefined,
  message: 'vmNetworkConfig needs ipPoolRef, ipPoolRefs or ipPool',
});

export const machineVmNetworkConfig = vmNetworkConfigWith({
  cel: `(${HAS_REFERENCE}) && !has(self.ipPool)`,
  holds: (config) => poolReferencesOf(config).length > 0 && config.ipPool === undefined,
  message: "a machine's vmNetworkConfig needs ipPoolRef or ipPoolRefs, and cannot have an ipPool",
});

/** The fields without their rules, for a template. */
export const networkConfigFields = gatewayAndDns.extend({
  address: address.describe(
    "An IPv4 address, such as `192.0.2.40` or `192.0.2.40/24`. Without a prefix length it has the `subnetMask` of the cluster's `vmNetworkConfig`, or else /16.",
  ),
});

export type NetworkConfig = z.output<typeof networkConfigFields>;

export const networkConfig = withRules(networkConfigFields, ...GATEWAY_AND_DNS_RULES, {
  cel: `${isIPv4InCel('self.address')} || isCIDR(self.address) && cidr(self.address).ip().family() == 4`,
  holds: (config) => isIPv4(config.address) || z.cidrv4().safeParse(config.address).success,
  message: 'address must be an IPv4 address, with or without a prefix length',
});
