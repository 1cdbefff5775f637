import { z } from 'zod';
import * as fields from './fields.ts';
import { matching, withRules } from './rules.ts';

const subnetIDs = z
  .array(matching(/^subnet-[0-9a-f]+$/, 32, 'must be a subnet id, such as subnet-0a1b2c3d'))
  .max(6);

const existingVPC = z.strictObject({
  id: matching(/^vpc-[0-9a-f]+$/, 32, 'must be a VPC id, such as vpc-0a1b2c3d').describe(
    'The id of the VPC.',
  ),
  privateSubnetIDs: subnetIDs
    .min(1)
    .describe(
      'The subnets in which machines run, one in each availability zone. Each subnet needs a route to the internet.',
    ),
  publicSubnetIDs: subnetIDs
    .optional()
    .describe(
      'The subnets of an internet-facing load balancer. They must be in the same zones as the private subnets.',
    ),
});

/** These settings must not change under a cluster, so approval copies them into its spec. */
export const awsNetwork = withRules(
  z.strictObject({
    existingVPC: existingVPC
      .optional()
      .describe(
        'An existing VPC to build clusters in. Slipway never changes or deletes it. If this is set, `cidr` and `natGateways` are not used.',
      ),
    cidr: fields.cidr
      .default('10.0.0.0/16')
      .describe(
        'The address range of the VPC that Slipway creates for each cluster. Its size must be between /16 and /23.',
      ),
    natGateways: z
      .int()
      .min(1)
      .max(3)
      .default(1)
      .describe(
        'The number of NAT gateways for each cluster. Slipway creates at most one in each zone, and each uses an Elastic IP.',
      ),
    balancerScheme: z
      .enum(['internet-facing', 'internal'])
      .default('internet-facing')
      .describe(
        "Whether the API server's load balancer has public addresses (`internet-facing`) or only private ones (`internal`).",
      ),
    podCIDR: fields.cidr
      .default('192.168.0.0/16')
      .describe('The address range of the Pods in each cluster.'),
    serviceCIDR: fields.serviceCIDR,
  }),
  {
    cel: "!has(self.cidr) || self.cidr.matches('/(1[6-9]|2[0-3])$')",
    holds: ({ cidr }) => /\/(1[6-9]|2[0-3])$/.test(cidr),
    message: 'cidr must be between /16 and /23, to hold six subnets',
  },
  {
    cel: "!has(self.existingVPC) || self.balancerScheme == 'internal' || has(self.existingVPC.publicSubnetIDs) && size(self.existingVPC.publicSubnetIDs) > 0",
    holds: ({ existingVPC: vpc, balancerScheme }) =>
      !vpc || balancerScheme === 'internal' || Boolean(vpc.publicSubnetIDs?.length),
    message:
      'an internet-facing balancer needs existingVPC.publicSubnetIDs; list them, or set balancerScheme to internal',
  },
  {
    cel: "has(self.existingVPC) || !has(self.balancerScheme) || self.balancerScheme != 'internal'",
    holds: ({ existingVPC: vpc, balancerScheme }) =>
      vpc !== undefined || balancerScheme !== 'internal',
    message:
      'nothing could reach an internal balancer in a new VPC; set existingVPC to one that the hub or its proxy reaches',
  },
);

const ranges = z.array(fields.cidr).max(50);
const profile = z.string().min(1).max(128);

export const awsAccount = z.strictObject({
  roleARN: matching(/^arn:[a-z-]+:iam::[0-9]{12}:role\/.+$/, 2048, 'must be the ARN of an IAM role')
    .optional()
    .describe('The ARN of an IAM role that Slipway assumes for every call to AWS.'),
  externalID: z
    .string()
    .max(1224)
    .optional()
    .describe(
      'The external id that Slipway sends when it assumes `roleARN`, if the role requires one.',
    ),
  endpoint: fields.proxyURL
    .optional()
    .describe(
      'A URL to use instead of the endpoint of every AWS service. Both Slipway and booting machines use it.',
    ),
  network: awsNetwork
    .prefault({})
    .describe(
      'The network settings of new clusters. Slipway copies them into a cluster when its claim is approved, so later edits do not affect that cluster.',
    ),
  allowedCIDRs: ranges
    .default(['0.0.0.0/0'])
    .describe(
      'The address ranges that may reach the API server of a cluster, besides the nodes of that cluster. They must include the address of the hub, or of its proxy.',
    ),
  egressCIDRs: z
    .array(fields.cidr)
    .max(6)
    .optional()
    .describe(
      'The public addresses from which the nodes reach the internet, if they do not use a NAT gateway of their own VPC. The API server is opened to them. An `existingVPC` of that kind needs this field if its load balancer is internet-facing and `allowedCIDRs` is narrowed.',
    ),
  nodePortCIDRs: ranges
    .default([])
    .describe('The address ranges outside the cluster that may reach its NodePorts.'),
  sshCIDRs: ranges
    .default([])
    .describe('The address ranges that may reach the machines over SSH, on port 22.'),
  instanceProfiles: z
    .strictObject({
      master: profile
        .default('slipway-master')
        .describe('The name of the instance profile for masters.'),
      worker: profile
        .default('slipway-worker')
        .describe('The name of the instance profile for workers.'),
    })
    .prefault({})
    .describe(
      'The IAM instance profiles of the machines. They must already exist, and `slipway account init aws` prints a template that creates them. A machine uses its profile to fetch its boot data.',
    ),
});

export type AwsNetwork = z.output<typeof awsNetwork>;
