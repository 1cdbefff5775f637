import { z } from 'zod';
import * as fields from './fields.ts';
import { matching, withRules } from './rules.ts';

const place = (what: string): z.ZodOptional<z.ZodString> =>
  z.string().min(1).max(1024).optional().describe(`The ${what} of claims that name none.`);

export const vsphereAccount = withRules(
  z.strictObject({
    server: matching(
      /^[A-Za-z0-9]([-A-Za-z0-9.]*[A-Za-z0-9])?(:[0-9]{1,5})?$/,
      260,
      'must be a host name or an IPv4 address, with an optional port, such as vcenter.example',
    ).describe("The only vCenter to which this account's password is ever sent."),
    thumbprint: matching(
      /^([0-9A-Fa-f]{2}:?){20}(([0-9A-Fa-f]{2}:?){12})?$/,
      200,
      "must be the SHA-256 or SHA-1 digest of vCenter's certificate: hexadecimal digits and colons, and nothing else",
    )
      .optional()
      .describe('Trust only the certificate with this SHA-256 or SHA-1 digest.'),
    caBundle: z
      .string()
      .max(65_536)
      .optional()
      .describe(
        "Trust these authorities, in PEM. With neither this nor `thumbprint`, the worker's own are trusted.",
      ),
    datacenter: place('datacenter'),
    datastore: place('datastore'),
    resourcePool: place('resource pool'),
    apiAddressRanges: z
      .array(fields.cidr)
      .max(100)
      .optional()
      .describe(
        "The CIDR ranges in which a claim's `vcenterKcpIp` must lie: on the machines' subnet, and outside DHCP. Default: anywhere.",
      ),
    serviceCIDR: fields.serviceCIDR,
    kubeVipImage: z
      .string()
      .min(1)
      .max(512)
      .default('ghcr.io/kube-vip/kube-vip:v0.8.9')
      .describe("The image that holds the API server's address on the masters."),
  }),
  {
    cel: '!(has(self.thumbprint) && has(self.caBundle))',
    holds: ({ thumbprint, caBundle }) => thumbprint === undefined || caBundle === undefined,
    message: 'set thumbprint or caBundle, not both',
  },
);

export type VsphereAccount = z.output<typeof vsphereAccount>;
