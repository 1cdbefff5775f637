// The part of an Infrastructure that differs between its fifteen platforms.
import { isIP } from 'node:net';
import { z } from 'zod';
import { PLATFORMS } from './constants.ts';
import { matching, withRules } from './rules.ts';

export const platformType = z.enum(['', ...PLATFORMS]);

const text = z.string().optional();
const nothing = z.strictObject({}).optional();
const descriptive = <Shape extends z.ZodRawShape>(shape: Shape) => z.strictObject(shape).optional();

/** A list in which `key` is unique. */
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
    .describe('Each single address and its list are kept in step. The rest is descriptive.');

export const platformSpec = z.strictObject({
  type: platformType
    .optional()
    .describe(
      'On AWS it must be `AWS` or empty. Otherwise descriptive, as are the other platforms here.',
    ),
  aws: z
    .strictObject({
      serviceEndpoints: awsEndpoints.describe(
        'A `name` and an https `url` for each service. Checked, sorted and copied to status.',
      ),
    })
    .optional(),
  nutanix: descriptive({
    prismCentral: prismEndpoint,
    prismElements: keyedBy(
      'name',
      z.array(z.strictObject({ name: z.string().max(256), endpoint: prismEndpoint })),
    ),
  }),
  powervs: descriptive({ serviceEndpoints: keyedBy('name', powerVSEndpoints).optional() }),
  alibabaCloud: nothing,
  azure: nothing,
  baremetal: nothing,
  equinixMetal: nothing,
  gcp: nothing,
  ibmcloud: nothing,
  kubevirt: nothing,
  openstack: nothing,
  ovirt: nothing,
  vsphere: nothing,
});

export const platformStatus = z.strictObject({
  type: platformType
    .optional()
    .describe(
      'The platform. Filled in from `status.platform`, and then fixed. Platforms not listed below are descriptive.',
    ),
  aws: z
    .strictObject({
      region: z
        .string()
        .max(64)
        .optional()
        .describe('Filled in from the install config if it is empty, and then fixed.'),
      serviceEndpoints: awsEndpoints.describe(
        'Slipway calls these for the clusters that it builds in this region.',
      ),
      resourceTags: z
        .array(z.strictObject({ key: awsTagText(128), value: awsTagText(256) }))
        .max(25)
        .optional()
        .describe('A `key` and a `value` each. Slipway puts them on what it creates on AWS.'),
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
        .describe("The cloud config's `cloud`. Empty means the public one."),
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
  alibabaCloud: descriptive({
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
  equinixMetal: descriptive(singleAddresses),
  gcp: descriptive({ projectID: text, region: text }),
  ibmcloud: descriptive({
    location: text,
    resourceGroupName: text,
    providerType: text,
    cisInstanceCRN: text,
    dnsInstanceCRN: text,
  }),
  kubevirt: descriptive(singleAddresses),
  powervs: descriptive({
    region: text,
    zone: text,
    serviceEndpoints: powerVSEndpoints.optional(),
    cisInstanceCRN: text,
    dnsInstanceCRN: text,
  }),
});
