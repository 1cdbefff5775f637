import { z } from 'zod';
import * as fields from './fields.ts';
import {
  ageColumn,
  column,
  messageColumn,
  readyColumn,
  wide,
  type Kind,
  type ObjectOf,
} from './kind.ts';
import { MAX_SLICE_NAME_LENGTH } from './liqo-names.ts';
import { resources } from './liqo.ts';
import { credentialSettings, dnsLabel, KEY_TYPES, peerStatus } from './peering-settings.ts';
import { withRules } from './rules.ts';

/** The maximum number of slices that one consumer may have on one provider. */
export const MAX_SLICES = 100;

const slice = z.strictObject({
  name: dnsLabel(MAX_SLICE_NAME_LENGTH).describe('The name of the ResourceSlice.'),
  resources: resources
    .optional()
    .describe(
      'The resources to request. For a resource that is not listed, the default of the class applies.',
    ),
  class: z
    .string()
    .max(63)
    .optional()
    .describe("One of the provider's slice classes. Defaults to `default`."),
});

const spec = withRules(
  z.strictObject({
    consumer: fields.objectName.describe('The name of the Cluster that borrows resources.'),
    provider: fields.objectName.describe('The name of the Cluster that lends resources.'),
    slices: z
      .array(slice)
      .max(MAX_SLICES)
      .refine(
        (slices) => new Set(slices.map(({ name }) => name)).size === slices.length,
        'two slices have the same name',
      )
      .meta({ 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['name'] })
      .optional()
      .describe(
        'The slices to request from the provider. Removing a slice from this list deletes its workloads.',
      ),
    keyType: z
      .enum(KEY_TYPES)
      .optional()
      .describe(
        "The type of key that the consumer uses for this Peering. Defaults to the type of the consumer's first key.",
      ),
    ...credentialSettings,
    proxyURL: fields.proxyURL
      .optional()
      .describe('An HTTP CONNECT proxy through which the consumer reaches the provider.'),
    deletionTimeoutSeconds: z
      .int()
      .min(0)
      .max(604_800)
      .default(300)
      .describe(
        "How long the deletion of this Peering waits for a cluster that does not answer. After that, Slipway leaves that cluster's side behind and says so in an Event.",
      ),
  }),
  {
    cel: 'self.consumer != self.provider',
    holds: ({ consumer, provider }) => consumer !== provider,
    message: 'a cluster cannot peer with itself; name two Clusters',
  },
  {
    cel: 'self.consumer == oldSelf.consumer && self.provider == oldSelf.provider && has(self.keyType) == has(oldSelf.keyType) && (!has(self.keyType) || self.keyType == oldSelf.keyType)',
    message:
      'consumer, provider and keyType cannot change; delete this Peering and apply a new one',
  },
);

const sliceStatus = z.strictObject({
  name: z.string().describe('The name of the slice.'),
  ready: z
    .boolean()
    .describe(
      "Whether the slice has a grant, and the provider admits a Pod with the slice's credential.",
    ),
  resources: resources.optional().describe('The resources that the provider granted.'),
  namespace: z
    .string()
    .optional()
    .describe("The namespace on the provider in which the slice's workloads run."),
  kubeconfigSecret: z
    .string()
    .optional()
    .describe("The Secret on the consumer that holds the slice's kubeconfig, as `namespace/name`."),
  message: z.string().describe('The state of the slice, in words.'),
});

const status = z.strictObject({
  consumer: peerStatus
    .optional()
    .describe("The consumer's Liqo cluster ID, and who handles its Liqo objects."),
  provider: peerStatus
    .meta({ opaque: true })
    .optional()
    .describe(
      "The provider's Liqo cluster ID, and who handles its Liqo objects. It has the same fields as `status.consumer`.",
    ),
  keyFingerprint: z
    .string()
    .optional()
    .describe(
      "The fingerprint of the consumer's key, in the form that a provider's `trustedKeys` takes.",
    ),
  kubeconfigSecret: z
    .string()
    .optional()
    .describe(
      'The Secret on the consumer that holds the control-plane kubeconfig, as `namespace/name`.',
    ),
  expiresAt: fields.time.optional().describe('When the certificate in that kubeconfig expires.'),
  slices: z.array(sliceStatus).optional().describe('The state of each slice in `spec.slices`.'),
  observedMembers: z
    .record(z.string(), z.string())
    .optional()
    .describe(
      'Digests of the objects that the workflow last saw in the two clusters. The watcher wakes the workflow when the objects no longer match them.',
    ),
  conditions: fields.conditions,
  ...fields.lifecycleStatus,
});

const schema = z.strictObject({ spec, status: status.optional() });

export type Peering = ObjectOf<typeof schema>;
export type PeeringStatus = z.output<typeof status>;
export type PeeredSlice = z.output<typeof sliceStatus>;

export const peerings: Kind<Peering, 'Peering'> = {
  apiVersion: 'slipway.dev/v1alpha1',
  kind: 'Peering',
  plural: 'peerings',
  namespaced: false,
  description:
    "A Peering gives one Cluster, the consumer, a credential for another, the provider, and requests slices of the provider's resources.",
  columns: [
    column('Consumer', '.spec.consumer'),
    column('Provider', '.spec.provider'),
    readyColumn,
    column('Expires', '.status.expiresAt'),
    wide(messageColumn),
    ageColumn,
  ],
  schema,
};
