// The part of an Infrastructure that differs between its fifteen platforms.
import { isIP } from 'node:net';
import { z } from 'zod';
import { PLATFORMS } from './constants.ts';
import { matching, withRules } from './rules.ts';

export const platformType = z.enum(['', ...PLATFORMS]);

const text = z.string().optional();
const emptyObject = z.strictObject({}).optional();
const informational = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.strictObject(shape).optional();

/** A list in which no two items have the same value of `key`. */
const keyedBy = <Key extends string, Item extends z.ZodType<Record<Key, string>>>(
  key: Key,
  list: z.ZodArray<Item>,
) =>
  list
    .refine(
      (items) => new Set(items.map((item) => item[key])).size === items.length,
      `each ${key} may occur only once`,
    )
    .meta({ 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': [key] });

const serviceName = z.string().regex(/^[a-z0-9-]+$/);
const httpsURL = z.string().regex(/^https:\/\//);
const awsEndpoints = z
  .array(z.strictObject({ name: serviceName.optional(), url: httpsURL.optional() }))
  .optional();
const powerVSEndpoints = z.array(
  z.strictObject({
    name: serviceName,
    url: httpsURL.refine((url) => URL.canParse(url), 'must be a URL').meta({ format: 'uri' }),
  }),
);

const awsTagText = (length: number): z.ZodString =>
  z
    .string()
    .min(1)
    .max(length)
    .regex(/^[0-9A-Za-z_.:/=+-@]+$/);
const alibabaTagText = z.string().min(1).max(128);

const prismEndpoint = z.strictObject({
  address: z.string().max(256),
  port: z.int().min(1).max(65_535),
});

const address = withRules(z.string().max(45), {
  cel: "self == '' || isIP(self)",
  holds: (value) => value === '' || isIP(value) > 0,
  message: 'must be an IP address',
}).optional();

const addresses = withRules(z.array(z.string().max(45)).max(2), {
  cel: 'self.all(item, isIP(item)) && (size(self) < 2 || ip(self[0]).family() != ip(self[1]).family())',
  holds: (items) => items.every(isIP) && new Set(items.map(isIP)).size === items.length,
  message: 'must hold IP addresses, at most one of each family',
}).optional();

const singleAddresses = { apiServerInternalIP: address, ingressIP: address };
const virtualAddresses = {
  ...singleAddresses,
  apiServerInternalIPs: addresses,
  ingressIPs: addresses,
};

const onPremises = <Shape extends z.ZodRawShape>(more: Shape) =>
  z
    .strictObject({ ...virtualAddresses, ...more })
    .optional()
    .describe(
      "The cluster's virtual addresses. Slipway keeps `apiServerInternalIP` and `ingressIP` consistent with the lists `apiServerInternalIPs` and `ingressIPs`. The other fields are informational only.",
    );

export const platformSpec = z.strictObject({
  type: platformType
    .optional()
    .describe(
      'The platform. On AWS it must be `AWS` or empty. On any other platform it is informational only, as are the blocks for the other platforms in `platformSpec`.',
    ),
  aws: z
    .strictObject({
      serviceEndpoints: awsEndpoints.describe(
        'Custom endpoints of AWS services, each with a `name` and an https `url`. Slipway validates them, sorts them and copies them to status.',
      ),
    })
    .optional(),
  nutanix: informational({
    prismCentral: prismEndpoint,
    prismElements: keyedBy(
      'name',
      z.array(z.strictObject({ name: z.string().max(256), endpoint: prismEndpoint })),
    ),
  }),
  powervs: informational({ serviceEndpoints: keyedBy('name', powerVSEndpoints).optional() }),
  alibabaCloud: emptyObject,
  azure: emptyObject,
  baremetal: emptyObject,
  equinixMetal: emptyObject,
  gcp: emptyObject,
  ibmcloud: emptyObject,
  kubevirt: emptyObject,
  openstack: emptyObject,
  ovirt: emptyObject,
  vsphere: emptyObject,
});

export const platformStatus = z.strictObject({
  type: platformType
    .optional()
    .describe(
      'The platform. If it is empty, Slipway fills it in from `status.platform`. It cannot be changed once it is set. The blocks of platforms that this reference does not list are informational only.',
    ),
  aws: z
    .strictObject({
      region: z
        .string()
        .max(64)
        .optional()
        .describe(
          "The AWS region. If it is empty, Slipway fills it in from OpenShift's install config. It cannot be changed once it is set.",
        ),
      serviceEndpoints: awsEndpoints.describe(
        'The endpoints that Slipway uses for the clusters that it builds in this region.',
      ),
      resourceTags: z
        .array(z.strictObject({ key: awsTagText(128), value: awsTagText(256) }))
        .max(25)
        .optional()
        .describe(
          'Tags, each with a `key` and a `value`. Slipway puts them on every resource that it creates on AWS.',
        ),
    })
    .optional(),
  azure: z
    .strictObject({
      cloudName: z
        .enum([
          '',
          'AzurePublicCloud',
          'AzureUSGovernmentCloud',
          'AzureChinaCloud',
          'AzureGermanCloud',
          'AzureStackCloud',
        ])
        .optional()
        .describe(
          'The Azure cloud, which Slipway writes to the field `cloud` of the cloud config. An empty value means the public cloud.',
        ),
      resourceGroupName: text,
      networkResourceGroupName: text,
      armEndpoint: text,
    })
    .optional(),
  baremetal: onPremises({ nodeDNSIP: text }),
  nutanix: onPremises({}),
  openstack: onPremises({ nodeDNSIP: text, cloudName: text }),
  ovirt: onPremises({ nodeDNSIP: text }),
  vsphere: onPremises({ nodeDNSIP: text }),
  alibabaCloud: informational({
    region: matching(/^[0-9A-Za-z-]+$/, 256, 'must be a region, such as cn-hangzhou'),
    resourceGroupID: z
      .string()
      .regex(/^(rg-[0-9A-Za-z]+)?$/)
      .optional(),
    resourceTags: keyedBy(
      'key',
      z.array(z.strictObject({ key: alibabaTagText, value: alibabaTagText })).max(20),
    ).optional(),
  }),
  equinixMetal: informational(singleAddresses),
  gcp: informational({ projectID: text, region: text }),
  ibmcloud: informational({
    location: text,
    resourceGroupName: text,
    providerType: text,
    cisInstanceCRN: text,
    dnsInstanceCRN: text,
  }),
  kubevirt: informational(singleAddresses),
  powervs: informational({
    region: text,
    zone: text,
    serviceEndpoints: powerVSEndpoints.optional(),
    cisInstanceCRN: text,
    dnsInstanceCRN: text,
  }),
});
