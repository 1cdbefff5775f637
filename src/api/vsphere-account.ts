import { z } from 'zod';
import { contains, numberOf } from '../common/address-ranges.ts';
import { labelValue } from './cluster-labels.ts';
import * as fields from './fields.ts';
import { matching, withRules } from './rules.ts';
import { keyedList } from './worker-pools.ts';

const place = (what: string): z.ZodOptional<z.ZodString> =>
  z
    .string()
    .min(1)
    .max(1024)
    .optional()
    .describe(`The ${what} that Slipway uses if a claim does not name one.`);

const ipv4 = withRules(z.string().max(15), {
  cel: 'isIP(self) && ip(self).family() == 4',
  holds: (value) => z.ipv4().safeParse(value).success,
  message: 'must be an IPv4 address, such as 192.0.2.10',
});

/** CEL cannot order addresses, so this makes a number of one. */
const celNumberOf = (address: string): string =>
  [0, 1, 2, 3]
    .map((part) => `int(${address}.split('.')[${part}]) * ${256 ** (3 - part)}`)
    .join(' + ');

const addressRange = withRules(
  z.strictObject({
    start: ipv4.describe('The first address of the range.'),
    end: ipv4.describe('The last address of the range.'),
  }),
  {
    cel: `!isIP(self.start) || !isIP(self.end) || ${celNumberOf('self.start')} <= ${celNumberOf('self.end')}`,
    holds: ({ start, end }) => !(numberOf(start) > numberOf(end)),
    message: 'start must not come after end',
  },
);

const isOnSubnet = (subnet: string, address: string): boolean =>
  fields.cidr.safeParse(subnet).success && contains(subnet, address);

const addressPool = withRules(
  z.strictObject({
    subnet: fields.cidr.describe(
      "The machines' subnet. A cluster uses the first pool whose subnet holds its `vcenterKcpIp`.",
    ),
    ranges: z
      .array(addressRange)
      .min(1)
      .max(20)
      .describe(
        'The addresses that Slipway may give to machines. DHCP must not hand them out, and no claim can have one as its `vcenterKcpIp`.',
      ),
    gateway: ipv4.describe("The machines' default gateway."),
    dnsServers: z.array(ipv4).min(1).max(3).describe("The machines' DNS servers."),
    searchDomains: z
      .array(
        matching(
          /^[A-Za-z0-9]([-A-Za-z0-9.]*[A-Za-z0-9])?$/,
          253,
          'must be a domain name, such as corp.example',
        ),
      )
      .max(6)
      .optional()
      .describe("The machines' DNS search domains."),
  }),
  {
    cel: 'isCIDR(self.subnet) && isIP(self.gateway) && cidr(self.subnet).containsIP(self.gateway)',
    holds: ({ subnet, gateway }) => isOnSubnet(subnet, gateway),
    message: 'gateway must be an address in subnet',
  },
  {
    cel: 'isCIDR(self.subnet) && self.ranges.all(r, isIP(r.start) && isIP(r.end) && cidr(self.subnet).containsIP(r.start) && cidr(self.subnet).containsIP(r.end))',
    holds: ({ subnet, ranges }) =>
      ranges.every(({ start, end }) => isOnSubnet(subnet, start) && isOnSubnet(subnet, end)),
    message: 'every range must lie in subnet',
  },
);

const inventoryPath = z.string().min(1).max(1024);

const zone = z.strictObject({
  name: labelValue
    .min(1)
    .describe(
      "The name by which a pool's `zones` choose it. If vCenter's tags give its hosts a zone, use the tag's name.",
    ),
  resourcePool: inventoryPath.describe(
    "The name or inventory path of the resource pool for the zone's VMs, in the cluster's datacenter.",
  ),
  datastore: inventoryPath
    .optional()
    .describe("The datastore for the zone's VMs. Defaults to the cluster's `vcenterDataStore`."),
});

export const vsphereAccount = withRules(
  z.strictObject({
    server: matching(
      /^[A-Za-z0-9]([-A-Za-z0-9.]*[A-Za-z0-9])?(:[0-9]{1,5})?$/,
      260,
      'must be a host name or an IPv4 address, with an optional port, such as vcenter.example',
    ).describe(
      "The host name or address of the vCenter, with an optional port. Slipway sends this account's password to no other server.",
    ),
    thumbprint: matching(
      /^([0-9A-Fa-f]{2}:?){20}(([0-9A-Fa-f]{2}:?){12})?$/,
      200,
      "must be the SHA-256 or SHA-1 digest of vCenter's certificate: hexadecimal digits and colons, and nothing else",
    )
      .optional()
      .describe(
        "The SHA-256 or SHA-1 digest of vCenter's certificate. If this is set, Slipway trusts only that certificate.",
      ),
    caBundle: z
      .string()
      .max(65_536)
      .optional()
      .describe(
        "The certificate authorities that Slipway trusts for vCenter, in PEM. If neither this nor `thumbprint` is set, Slipway uses the worker's own authorities.",
      ),
    datacenter: place('datacenter'),
    datastore: place('datastore'),
    resourcePool: place('resource pool'),
    zones: keyedList(z.array(zone).max(32), 'name')
      .optional()
      .describe(
        'The zones over which a worker pool can be spread. An edit affects only machines that are created later.',
      ),
    apiAddressRanges: z
      .array(fields.cidr)
      .max(100)
      .optional()
      .describe(
        "The CIDR ranges in which a claim's `vcenterKcpIp` must lie. Choose ranges on the machines' subnet that DHCP does not hand out. If unset, any address is allowed.",
      ),
    addressPools: z
      .array(addressPool)
      .max(20)
      .optional()
      .describe(
        'Static addresses for machines, with one pool for each subnet. If there is a pool, every new cluster must be on the subnet of one. If there is none, machines use DHCP. An edit affects only machines that are created later.',
      ),
    serviceCIDR: fields.serviceCIDR,
    kubeVipImage: z
      .string()
      .min(1)
      .max(512)
      .default('ghcr.io/kube-vip/kube-vip:v0.8.9')
      .describe(
        "The container image of kube-vip, which runs on the masters and holds the API server's virtual address.",
      ),
  }),
  {
    cel: '!(has(self.thumbprint) && has(self.caBundle))',
    holds: ({ thumbprint, caBundle }) => thumbprint === undefined || caBundle === undefined,
    message: 'set thumbprint or caBundle, not both',
  },
);

export type AddressPool = z.output<typeof addressPool>;
export type VsphereZone = z.output<typeof zone>;
export type VsphereAccount = z.output<typeof vsphereAccount>;
