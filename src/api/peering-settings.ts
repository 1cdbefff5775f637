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

/**
 * The settings of the credentials that a provider issues. A Peering's values take precedence over
 * the Cluster's.
 */
export const credentialSettings = {
  certificateLifetimeSeconds: z
    .int()
    .min(600)
    .max(365 * 24 * 3600)
    .optional()
    .describe(
      "How long a certificate is valid. The provider's signer may impose a shorter lifetime. Defaults to one week.",
    ),
  apiServer: matching(
    /^(https:\/\/)?[^\s@/]+(:[0-9]+)?(\/[^\s@/]+)*\/?$/,
    2048,
    'must be an address, such as https://api.example:6443',
  )
    .optional()
    .describe(
      "The address at which consumers reach the provider's API server. Defaults to the address that the hub uses.",
    ),
  caData: fields.bytes
    .optional()
    .describe('The CA certificate for `apiServer`, as base64-encoded PEM.'),
};

const sliceClass = z.strictObject({
  name: z
    .string()
    .min(1)
    .max(63)
    .describe(
      'The name of the class. The class `default` always exists; list it here to change its settings.',
    ),
  defaults: resources
    .optional()
    .describe(
      'The amounts that a slice gets of resources that it does not request. They override the built-in defaults: cpu 4, memory 8Gi, pods 110 and ephemeral-storage 20Gi.',
    ),
  max: resources.optional().describe('The maximum that one slice can get of each resource.'),
  nodeSelector: texts
    .optional()
    .describe('The node selector that the pods of a slice of this class must have.'),
});

const eks = z.strictObject({
  clusterName: matching(/^[0-9A-Za-z][-\w]*$/, 100, 'must be the name of an EKS cluster').describe(
    'The name of the cluster in EKS.',
  ),
  region: fields.awsRegion.describe('The AWS region of the cluster.'),
  users: z
    .array(
      z.strictObject({
        consumer: consumerId.describe("The consumer's cluster ID."),
        slice: dnsLabel(MAX_SLICE_NAME_LENGTH)
          .optional()
          .describe(
            "The name of the slice that uses this IAM user. If unset, the consumer's control-plane identity uses it.",
          ),
        arn: matching(
          /^arn:[-a-z]+:iam::[0-9]+:user\/\S+$/,
          2048,
          'must be the ARN of an IAM user',
        ).describe('The ARN of the IAM user.'),
        secretName: fields.objectName.describe(
          "The name of a Secret in `slipway-system` that holds the user's `AWS_ACCESS_KEY_ID` and `AWS_SECRET_ACCESS_KEY`.",
        ),
      }),
    )
    .max(200)
    .optional()
    .describe('IAM users that you have created and mapped into the cluster yourself.'),
  createUsersWith: fields.objectName
    .optional()
    .describe(
      'The CloudAccount with which Slipway creates an IAM user for each identity that `users` does not list.',
    ),
});

export const peeringSettings = z.strictObject({
  enabled: z
    .boolean()
    .default(false)
    .describe(
      'Makes Slipway handle every nonce, Tenant, Identity, ResourceSlice and Renew in this cluster. If false, Slipway handles only those that belong to a Peering.',
    ),
  clusterID: consumerId
    .optional()
    .describe(
      "The cluster's Liqo cluster ID, which can never change. Defaults to the ID that the cluster already has, or else to one derived from the Cluster's name.",
    ),
  namespace: dnsLabel(63)
    .default(LIQO_NAMESPACE)
    .describe(
      'The namespace, in this cluster, that holds its cluster ID, its keys and its record of grants.',
    ),
  keyType: z
    .enum(KEY_TYPES)
    .optional()
    .describe(
      'The type of the key that Slipway generates when it first prepares this cluster. Defaults to `Ed25519`.',
    ),
  ...credentialSettings,
  trustedCA: z
    .boolean()
    .optional()
    .describe(
      "Leaves the CA out of the credentials that consumers get. Set it if the API server's certificate is signed by an authority that the consumers' systems already trust.",
    ),
  trustedKeys: z
    .array(matching(/^sha256:[0-9a-f]{64}$/, 71, 'must be "sha256:" and 64 lower-case hex digits'))
    .max(1000)
    .optional()
    .describe(
      'If set, the provider accepts only consumer keys with these fingerprints. A fingerprint is `sha256:` followed by the SHA-256 of the public key in DER form.',
    ),
  offer: resources
    .optional()
    .describe(
      `The total that all slices together may be granted, for up to ${MAX_RESOURCE_NAMES} resources. For a resource that is not listed, the total is what the cluster's nodes have.`,
    ),
  classes: z
    .array(sliceClass)
    .max(50)
    .optional()
    .describe('The slice classes from which a consumer can choose.'),
  enforceLimits: z
    .boolean()
    .optional()
    .describe(
      "Makes a slice's quota cap the CPU and memory limits of its pods, as well as their requests.",
    ),
  nodeLabels: texts
    .optional()
    .describe("Labels that the provider reports in each slice's `status.nodeLabels`."),
  storageClasses: z
    .array(storageClass)
    .max(100)
    .optional()
    .describe(
      "The storage classes to offer to a slice that is granted `storage`. If unset, all of the cluster's storage classes are offered.",
    ),
  ingressClasses: z
    .array(ingressClass)
    .max(100)
    .optional()
    .describe('The ingress classes to offer. If there are none, slices cannot create Ingresses.'),
  loadBalancerClasses: z
    .array(loadBalancerClass)
    .max(100)
    .optional()
    .describe(
      'The load balancer classes to offer. If there are none, slices cannot create LoadBalancer or NodePort Services.',
    ),
  eks: eks
    .optional()
    .describe(
      'Set this if the provider is an EKS cluster. EKS does not sign client certificates, so Slipway issues IAM access keys instead.',
    ),
});

export type PeeringSettings = z.output<typeof peeringSettings>;
export type EksSettings = z.output<typeof eks>;

export const peerStatus = z.strictObject({
  clusterID: z.string().describe("The cluster's Liqo cluster ID."),
  answeredBy: z
    .enum(['Slipway', 'Liqo'])
    .describe(
      'Whether Slipway or Liqo handles the Tenants, Identities, ResourceSlices and Renews in the cluster.',
    ),
  liqoVersion: z
    .string()
    .optional()
    .describe(
      "If the cluster runs Liqo: its version, unless the image of Liqo's controller manager is not tagged with one.",
    ),
});

export type Peer = z.output<typeof peerStatus>;
