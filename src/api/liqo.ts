import { z } from 'zod';
import * as fields from './fields.ts';
import {
  ageColumn,
  column,
  messageColumn,
  readyColumn,
  wide,
  type Kind,
  type NamespacedObjectOf,
} from './kind.ts';
import { withRules } from './rules.ts';
import { STATES } from './status.ts';

const liqo = {
  apiVersion: 'authentication.liqo.io/v1beta1',
  namespaced: true,
  categories: ['liqo'],
};

export const clusterId = z.string().regex(/^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/);

export const resources = z.record(z.string(), z.union([z.int(), z.string()]));

const texts = z.record(z.string(), z.string());
const reference = z.strictObject({ name: z.string().default('') });

const authParams = z.strictObject({
  ca: fields.bytes
    .optional()
    .describe(
      "The CA of the provider's API server. If unset, the system's certificate authorities are used.",
    ),
  signedCRT: fields.bytes.optional().describe('The client certificate that the provider signed.'),
  apiServer: z.string().optional().describe("The address of the provider's API server."),
  proxyURL: z
    .string()
    .optional()
    .describe('An HTTP CONNECT proxy through which to reach that API server.'),
  awsConfig: z
    .strictObject({
      awsUserArn: z.string(),
      awsAccessKeyID: z.string(),
      awsSecretAccessKey: z.string(),
      awsRegion: z.string(),
      awsClusterName: z.string(),
    })
    .optional()
    .describe(
      'If the provider is an EKS cluster: an IAM access key, which replaces the certificate.',
    ),
});

const issuedParams = authParams
  .meta({ opaque: true })
  .optional()
  .describe(
    "The credential that the provider issued. It has the same fields as an Identity's `spec.authParams`.",
  );

const expiresAt = fields.time.optional().describe('When the certificate expires.');
const renewsAt = fields.time.optional().describe('When the provider renews the certificate.');

const tenantSchema = z.strictObject({
  spec: withRules(
    z.strictObject({
      clusterID: withRules(clusterId, { cel: 'self == oldSelf', message: 'ClusterID is immutable' })
        .optional()
        .describe("The consumer's cluster ID."),
      authzPolicy: z
        .enum(['KeysExchange', 'TolerateNoHandshake'])
        .default('KeysExchange')
        .describe(
          'With `KeysExchange`, the consumer must prove that it has its key. With `TolerateNoHandshake`, nothing is verified, and an administrator must give the consumer a credential.',
        ),
      publicKey: fields.bytes
        .optional()
        .describe("The consumer's public key, as PEM or as the 32 bytes of an Ed25519 key."),
      csr: fields.bytes.optional().describe("The consumer's certificate signing request."),
      signature: fields.bytes
        .optional()
        .describe("The consumer's signature of the provider's nonce."),
      proxyURL: z
        .string()
        .optional()
        .describe("A proxy URL that the provider puts into the consumer's credentials."),
      tenantCondition: z
        .enum(['Active', 'Cordoned', 'Drained'])
        .default('Active')
        .describe(
          "The provider's decision about this consumer. `Cordoned` refuses new pods and new grants. `Drained` removes all of the consumer's rights and deletes its slices.",
        ),
    }),
    { cel: 'has(self.clusterID) || !has(oldSelf.clusterID)', message: 'ClusterID is immutable' },
  ).optional(),
  status: z
    .strictObject({
      tenantNamespace: z
        .string()
        .optional()
        .describe('The namespace on the provider in which the consumer may write.'),
      authParams: issuedParams,
      keyFingerprint: z
        .string()
        .optional()
        .describe(
          "The fingerprint of the consumer's key that the provider accepted. The provider accepts no other key for this Tenant.",
        ),
      expiresAt,
      renewsAt,
      conditions: fields.conditions,
      ...fields.lifecycleStatus,
    })
    .optional(),
});

const identitySchema = z.strictObject({
  spec: z
    .strictObject({
      clusterID: clusterId.optional().describe("The provider's cluster ID."),
      type: z
        .enum(['ControlPlane', 'ResourceSlice'])
        .optional()
        .describe(
          "Whether the credential is for the consumer's control plane or for one ResourceSlice.",
        ),
      authParams: authParams.optional().describe('The credential that the provider issued.'),
      namespace: z.string().optional().describe('The tenant namespace on the provider.'),
    })
    .optional(),
  status: z
    .strictObject({
      kubeconfigSecretRef: reference
        .optional()
        .describe('The Secret, in the same namespace, that holds the kubeconfig.'),
      expiresAt,
      conditions: fields.conditions,
      ...fields.lifecycleStatus,
    })
    .optional(),
});

export const storageClass = z.strictObject({
  storageClassName: z.string(),
  default: z.boolean().optional(),
});
export const ingressClass = z.strictObject({
  ingressClassName: z.string(),
  default: z.boolean().optional(),
});
export const loadBalancerClass = z.strictObject({
  loadBalancerClassName: z.string(),
  default: z.boolean().optional(),
});

const sliceCondition = z.strictObject({
  type: z.enum(['Authentication', 'Resources']),
  status: z.enum(['Accepted', 'Denied']),
  reason: z.string().optional(),
  message: z.string().optional(),
  lastTransitionTime: fields.time.optional(),
});

const sliceSchema = z.strictObject({
  spec: z
    .strictObject({
      consumerClusterID: clusterId
        .optional()
        .describe("The consumer's cluster ID. Slipway fills it in if it is unset."),
      providerClusterID: clusterId
        .optional()
        .describe("The provider's cluster ID. Slipway fills it in if it is unset."),
      resources: resources
        .optional()
        .describe(
          'The requested resources. For a resource that is not listed, the default of the class applies.',
        ),
      class: z
        .string()
        .optional()
        .describe("One of the provider's slice classes. Defaults to `default`."),
      csr: fields.bytes
        .optional()
        .describe(
          "The certificate signing request for the slice's credential. Slipway fills it in if it is unset.",
        ),
    })
    .optional(),
  status: z
    .strictObject({
      conditions: z
        .array(sliceCondition)
        .optional()
        .describe(
          'The conditions Authentication and Resources. Each is either `Accepted` or `Denied`.',
        ),
      resources: resources.optional().describe('The resources that the provider granted.'),
      authParams: issuedParams,
      storageClasses: z
        .array(storageClass)
        .optional()
        .describe('The storage classes that the provider offers.'),
      ingressClasses: z
        .array(ingressClass)
        .optional()
        .describe('The ingress classes that the provider offers.'),
      loadBalancerClasses: z
        .array(loadBalancerClass)
        .optional()
        .describe('The load balancer classes that the provider offers.'),
      nodeLabels: texts
        .optional()
        .describe('Labels that describe the provider. Informational only.'),
      nodeSelector: texts
        .optional()
        .describe("The node selector that the slice's pods must have on the provider."),
      namespace: z
        .string()
        .optional()
        .describe("The namespace on the provider in which the slice's workloads run."),
      notice: z
        .string()
        .optional()
        .describe(
          'Describes the last occasion on which someone else wrote to this status and the provider corrected it.',
        ),
      renewsAt,
      phase: z.enum(STATES).optional().describe("The state of the slice's lifecycle."),
      reason: z.string().optional().describe('The reason for the phase, as one CamelCase word.'),
      ...fields.lifecycleStatus,
    })
    .optional(),
});

const renewSchema = z.strictObject({
  spec: z
    .strictObject({
      consumerClusterID: clusterId.optional().describe("The consumer's cluster ID."),
      publicKey: fields.bytes
        .optional()
        .describe('Informational only. The provider uses the key that it accepted for the Tenant.'),
      csr: fields.bytes
        .optional()
        .describe(
          "A certificate signing request, which asks for a new certificate at once. If unset, the Renew returns the provider's current credential.",
        ),
      identityType: z
        .string()
        .optional()
        .describe('The type of the identity to renew: `ControlPlane` or `ResourceSlice`.'),
      resourceSliceRef: reference
        .optional()
        .describe('If `identityType` is `ResourceSlice`: the slice whose credential is renewed.'),
    })
    .optional(),
  status: z
    .strictObject({
      authParams: issuedParams,
      conditions: fields.conditions,
      ...fields.lifecycleStatus,
    })
    .optional(),
});

export type AuthParams = z.output<typeof authParams>;
export type Tenant = NamespacedObjectOf<typeof tenantSchema>;
export type Identity = NamespacedObjectOf<typeof identitySchema>;
export type ResourceSlice = NamespacedObjectOf<typeof sliceSchema>;
export type SliceStatus = NonNullable<ResourceSlice['status']>;
export type SliceCondition = z.output<typeof sliceCondition>;
export type Renew = NamespacedObjectOf<typeof renewSchema>;

export const tenants: Kind<Tenant, 'Tenant'> = {
  ...liqo,
  kind: 'Tenant',
  plural: 'tenants',
  shortNames: ['tn'],
  description:
    "A Tenant lives on a provider. It holds a consumer's proof that it has its key, and the credential that the provider issues in return.",
  columns: [
    column('Condition', '.spec.tenantCondition'),
    readyColumn,
    wide(messageColumn),
    ageColumn,
  ],
  schema: tenantSchema,
};

export const identities: Kind<Identity, 'Identity'> = {
  ...liqo,
  kind: 'Identity',
  plural: 'identities',
  shortNames: ['id'],
  description:
    'An Identity lives on a consumer. It holds a credential for a provider, from which Slipway writes a kubeconfig.',
  columns: [
    column('Type', '.spec.type'),
    wide(column('KubeconfigSecret', '.status.kubeconfigSecretRef.name')),
    readyColumn,
    wide(messageColumn),
    ageColumn,
  ],
  schema: identitySchema,
};

export const resourceSlices: Kind<ResourceSlice, 'ResourceSlice'> = {
  ...liqo,
  kind: 'ResourceSlice',
  plural: 'resourceslices',
  shortNames: ['rslice'],
  description:
    "A ResourceSlice requests some of a provider's resources. It is created on the consumer and copied to the provider.",
  columns: [
    ...['Authentication', 'Resources'].map((type) =>
      column(type, `.status.conditions[?(@.type=="${type}")].status`),
    ),
    wide(messageColumn),
    ageColumn,
  ],
  schema: sliceSchema,
};

export const renews: Kind<Renew, 'Renew'> = {
  ...liqo,
  kind: 'Renew',
  plural: 'renews',
  description:
    'A Renew fetches a newer credential from a provider. It is created on the consumer and copied to the provider.',
  columns: [readyColumn, wide(messageColumn), ageColumn],
  schema: renewSchema,
};

/**
 * Objects of these kinds live in members. The hub has their CRDs because it can be a member too.
 */
export const liqoKinds: readonly Kind[] = [tenants, identities, resourceSlices, renews];
