import { z } from 'zod';
import * as fields from './fields.ts';
import { matching, withRules } from './rules.ts';

const place = (what: string): z.ZodOptional<z.ZodString> =>
  z
    .string()
    .min(1)
    .max(1024)
    .optional()
    .describe(`The ${what} that Slipway uses if a claim does not name one.`);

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
    apiAddressRanges: z
      .array(fields.cidr)
      .max(100)
      .optional()
      .describe(
        "The CIDR ranges in which a claim's `vcenterKcpIp` must lie. Choose ranges on the machines' subnet that DHCP does not hand out. If unset, any address is allowed.",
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

export type VsphereAccount = z.output<typeof vsphereAccount>;
