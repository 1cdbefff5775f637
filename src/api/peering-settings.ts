import { z } from 'zod';
import * as fields from './fields.ts';
import { MAX_RESOURCE_NAMES } from './constants.ts';
import { LIQO_NAMESPACE, MAX_CLUSTER_ID_LENGTH, MAX_SLICE_NAME_LENGTH } from './liqo-names.ts';
import { ingressClass, loadBalancerClass, resources, storageClass } from './liqo.ts';
import { matching } from './rules.ts';

export const DEFAULT_LIFETIME_SECONDS = 7 * 24 * 3600;

export const KEY_TYPES = ['Ed25519', 'ECDSA', 'RSA'] as const;
export type KeyType = (typeof KEY_TYPES)[number];

export const dnsLabel = (maxLength: number): z.ZodString =>
  matching(
    /^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/,
    maxLength,
    'must be lower-case letters, digits and "-"',
  );

const consumerId = dnsLabel(MAX_CLUSTER_ID_LENGTH);
const texts = z.record(z.string(), z.string());

/** What a provider puts into a credential. A Peering's win over the Cluster's. */
export const credentialTerms = {
  certificateLifetimeSeconds: z
    .int()
    .min(600)
    .max(365 * 24 * 3600)
    .optional()
    .describe(
      "How long a certificate lasts, if the provider's signer allows. Absent means a week.",
    ),
  apiServer: matching(
    /^(https:\/\/)?[^\s@/]+(:[0-9]+)?(\/[^\s@/]+)*\/?$/,
    2048,
    'must be an address, such as https://api.example:6443',
  )
    .optional()
    .describe(
      "The provider's address as consumers reach it. Absent means the hub's address for it.",
    ),
  caData: fields.bytes.optional().describe('The CA at that address: PEM, in base64.'),
};

const sliceClass = z.strictObject({
  name: z.string().min(1).max(63).describe('`default` exists unless it is listed here.'),
  defaults: resources
    .optional()
    .describe(
      'For what a slice does not ask, over cpu 4, memory 8Gi, pods 110 and ephemeral-storage 20Gi.',
    ),
  max: resources.optional().describe('The most that one slice gets.'),
  nodeSelector: texts.optional().describe('The nodes that its pods must select.'),
});

const eks = z.strictObject({
  clusterName: matching(/^[0-9A-Za-z][-\w]*$/, 100, 'must be the name of an EKS cluster').describe(
    'Its name in EKS.',
  ),
  region: fields.awsRegion.describe('Its region.'),
  users: z
    .array(
      z.strictObject({
        consumer: consumerId.describe("The consumer's cluster ID."),
        slice: dnsLabel(MAX_SLICE_NAME_LENGTH)
          .optional()
          .describe('The slice. Absent means the control plane.'),
        arn: matching(
          /^arn:[-a-z]+:iam::[0-9]+:user\/\S+$/,
          2048,
          'must be the ARN of an IAM user',
        ).describe('The user.'),
        secretName: fields.objectName.describe(
          'A Secret in `slipway-system` with its `AWS_ACCESS_KEY_ID` and `AWS_SECRET_ACCESS_KEY`.',
        ),
      }),
    )
    .max(200)
    .optional()
    .describe('IAM users that you made and mapped into the cluster.'),
  createUsersWith: fields.objectName
    .optional()
    .describe('A CloudAccount with which Slipway makes an IAM user for any other identity.'),
});

export const peeringSettings = z.strictObject({
  enabled: z
    .boolean()
    .default(false)
    .describe(
      'Answer all nonces, Tenants, Identities, ResourceSlices and Renews here, and not only those of a Peering.',
    ),
  clusterID: consumerId
    .optional()
    .describe(
      'Its Liqo cluster ID, which can never change. Absent means the one it has, or else one made from its name.',
    ),
  namespace: dnsLabel(63)
    .default(LIQO_NAMESPACE)
    .describe('Where it keeps that ID, its keys and its grants.'),
  keyType: z.enum(KEY_TYPES).optional().describe('Of its first key. Absent means Ed25519.'),
  ...credentialTerms,
  trustedCA: z
    .boolean()
    .optional()
    .describe("Give consumers no CA, since the system's authorities vouch for that address."),
  trustedKeys: z
    .array(matching(/^sha256:[0-9a-f]{64}$/, 71, 'must be "sha256:" and 64 lower-case hex digits'))
    .max(1000)
    .optional()
    .describe(
      'If given, the only consumer keys that are accepted, by the SHA-256 of their DER form.',
    ),
  offer: resources
    .optional()
    .describe(
      `What all slices together may hold, for up to ${MAX_RESOURCE_NAMES} resources. For any other it is what the nodes have.`,
    ),
  classes: z.array(sliceClass).max(50).optional().describe('The classes of slice.'),
  enforceLimits: z
    .boolean()
    .optional()
    .describe("Hold the pods' CPU and memory limits to the grant, as well as their requests."),
  nodeLabels: texts.optional().describe('Reported in each slice.'),
  storageClasses: z
    .array(storageClass)
    .max(100)
    .optional()
    .describe('Those to offer. Absent means all, to a slice that is granted `storage`.'),
  ingressClasses: z
    .array(ingressClass)
    .max(100)
    .optional()
    .describe('Those to offer. Without any, slices get no Ingress.'),
  loadBalancerClasses: z
    .array(loadBalancerClass)
    .max(100)
    .optional()
    .describe('Those to offer. Without any, slices get no load balancer and no node port.'),
  eks: eks.optional().describe('Issue IAM access keys, since EKS signs no client certificates.'),
});

export type PeeringSettings = z.output<typeof peeringSettings>;
export type EksSettings = z.output<typeof eks>;

export const peer = z.strictObject({
  clusterID: z.string().describe('Its Liqo cluster ID.'),
  answeredBy: z.enum(['Slipway', 'Liqo']).describe('Who answers the four kinds there.'),
});

export type Peer = z.output<typeof peer>;
