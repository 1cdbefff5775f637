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
  ca: fields.bytes.optional().describe("The API server's CA. Absent means the system's."),
  signedCRT: fields.bytes.optional().describe('The client certificate.'),
  apiServer: z.string().optional().describe("The provider's API server."),
  proxyURL: z.string().optional().describe('An HTTP CONNECT proxy in front of it.'),
  awsConfig: z
    .strictObject({
      awsUserArn: z.string(),
      awsAccessKeyID: z.string(),
      awsSecretAccessKey: z.string(),
      awsRegion: z.string(),
      awsClusterName: z.string(),
    })
    .optional()
    .describe('On EKS, an IAM access key in place of the certificate.'),
});

const issuedParams = authParams
  .meta({ opaque: true })
  .optional()
  .describe("The credential, as in an Identity's `spec.authParams`.");

const expiresAt = fields.time.optional().describe('When the certificate expires.');
const renewsAt = fields.time.optional().describe('When the provider signs it again.');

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
          'With TolerateNoHandshake nothing is verified, and an administrator supplies the login.',
        ),
      publicKey: fields.bytes
        .optional()
        .describe("The consumer's key: PEM, or the 32 bytes of an Ed25519 key."),
      csr: fields.bytes.optional().describe('Its request for a certificate.'),
      signature: fields.bytes.optional().describe('Its signature of the nonce.'),
      proxyURL: z.string().optional().describe('A proxy to put into its credentials.'),
      tenantCondition: z
        .enum(['Active', 'Cordoned', 'Drained'])
        .default('Active')
        .describe('Cordoned refuses new pods and grants. Drained removes every right and slice.'),
    }),
    { cel: 'has(self.clusterID) || !has(oldSelf.clusterID)', message: 'ClusterID is immutable' },
  ).optional(),
  status: z
    .strictObject({
      tenantNamespace: z.string().optional().describe('Where the consumer may write.'),
      authParams: issuedParams,
      keyFingerprint: z
        .string()
        .optional()
        .describe('The key that was accepted. No other will be.'),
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
      type: z.enum(['ControlPlane', 'ResourceSlice']).optional().describe('What it is for.'),
      authParams: authParams.optional().describe("The provider's answer."),
      namespace: z.string().optional().describe('The tenant namespace on the provider.'),
    })
    .optional(),
  status: z
    .strictObject({
      kubeconfigSecretRef: reference
        .optional()
        .describe('The Secret beside it that holds the kubeconfig.'),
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
      consumerClusterID: clusterId.optional().describe('Filled in if absent.'),
      providerClusterID: clusterId.optional().describe('Filled in if absent.'),
      resources: resources
        .optional()
        .describe("What is asked for. The class's defaults fill the gaps."),
      class: z
        .string()
        .optional()
        .describe("One of the provider's classes. Absent means `default`."),
      csr: fields.bytes
        .optional()
        .describe("The request for the slice's certificate. Filled in if absent."),
    })
    .optional(),
  status: z
    .strictObject({
      conditions: z
        .array(sliceCondition)
        .optional()
        .describe('Authentication and Resources: Accepted or Denied.'),
      resources: resources.optional().describe('What was granted.'),
      authParams: issuedParams,
      storageClasses: z.array(storageClass).optional().describe('Those that the provider offers.'),
      ingressClasses: z.array(ingressClass).optional().describe('Those that the provider offers.'),
      loadBalancerClasses: z
        .array(loadBalancerClass)
        .optional()
        .describe('Those that the provider offers.'),
      nodeLabels: texts.optional().describe('Labels that describe the provider. Descriptive.'),
      nodeSelector: texts.optional().describe("The provider's nodes that pods must select."),
      namespace: z
        .string()
        .optional()
        .describe("The provider's namespace in which the slice runs workloads."),
      notice: z
        .string()
        .optional()
        .describe('The last time that the provider had to correct this status.'),
      renewsAt,
      phase: z.enum(STATES).optional().describe('Where its workflow stands.'),
      reason: z.string().optional().describe('Why, in one word.'),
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
        .describe('Descriptive: the key that counts is the one that was accepted.'),
      csr: fields.bytes
        .optional()
        .describe('Asks for a new certificate now. Without it, the Renew follows the current one.'),
      identityType: z.string().optional().describe('ControlPlane or ResourceSlice.'),
      resourceSliceRef: reference.optional().describe('The slice, for that type.'),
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
  description: "On a provider: a consumer's proof of its key, and the credential that it gets.",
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
  description: 'On a consumer: a credential for a provider, from which a kubeconfig is made.',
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
    "On a consumer, and copied to its provider: a request for some of the provider's resources.",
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
  description: 'On a consumer, and copied to its provider: fetches a newer credential.',
  columns: [readyColumn, wide(messageColumn), ageColumn],
  schema: renewSchema,
};

/** They are looked after in members. The hub has their CRDs, since it can be a member too. */
export const liqoKinds: readonly Kind[] = [tenants, identities, resourceSlices, renews];
