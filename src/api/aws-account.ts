import { z } from 'zod';
import * as fields from './fields.ts';
import { matching, withRules } from './rules.ts';

const subnetIDs = z
  .array(matching(/^subnet-[0-9a-f]+$/, 32, 'must be a subnet id, such as subnet-0a1b2c3d'))
  .max(6);

const existingVPC = z.strictObject({
  id: matching(/^vpc-[0-9a-f]+$/, 32, 'must be a VPC id, such as vpc-0a1b2c3d').describe(
    "The VPC's id.",
  ),
  privateSubnetIDs: subnetIDs
    .min(1)
    .describe('Subnets for machines, one a zone, each with a way out to the internet.'),
  publicSubnetIDs: subnetIDs
    .optional()
    .describe('Subnets for an internet-facing balancer, in the same zones.'),
});

/** These settings must not change under a cluster, so approval copies them into its spec. */
export const awsNetwork = withRules(
  z.strictObject({
    existingVPC: existingVPC
      .optional()
      .describe(
        'Build in this VPC, which is never changed or deleted. `cidr` and `natGateways` are then not used.',
      ),
    cidr: fields.cidr
      .default('10.0.0.0/16')
      .describe('The range of the VPC made for each cluster: /16 to /23.'),
    natGateways: z
      .int()
      .min(1)
      .max(3)
      .default(1)
      .describe('NAT gateways for each cluster, at most one a zone. Each takes an Elastic IP.'),
    balancerScheme: z
      .enum(['internet-facing', 'internal'])
      .default('internet-facing')
      .describe("Whether the API server's balancer has public addresses."),
    podCIDR: fields.cidr.default('192.168.0.0/16').describe('The address range of pods.'),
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
    .describe('A role to assume for every call.'),
  externalID: z.string().max(1224).optional().describe('The external id that the role asks for.'),
  endpoint: fields.proxyURL
    .optional()
    .describe('Replaces the endpoint of every AWS service, for Slipway and for booting machines.'),
  network: awsNetwork
    .prefault({})
    .describe(
      'Copied into each cluster when it is approved. Later edits affect only new clusters.',
    ),
  allowedCIDRs: ranges
    .default(['0.0.0.0/0'])
    .describe(
      'Who may reach the API server, besides its own nodes. It must include the hub, or its proxy.',
    ),
  nodePortCIDRs: ranges.default([]).describe('Who may reach NodePorts from outside the cluster.'),
  sshCIDRs: ranges.default([]).describe('Who may reach port 22 of the machines.'),
  instanceProfiles: z
    .strictObject({
      master: profile.default('slipway-master').describe('The profile of masters.'),
      worker: profile.default('slipway-worker').describe('The profile of workers.'),
    })
    .prefault({})
    .describe(
      'IAM instance profiles, which must exist. A machine fetches its boot data with its profile.',
    ),
});

export type AwsNetwork = z.output<typeof awsNetwork>;
