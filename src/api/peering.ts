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
import { credentialTerms, dnsLabel, KEY_TYPES, peer } from './peering-settings.ts';
import { withRules } from './rules.ts';

/** For one consumer on one provider. */
export const MAX_SLICES = 100;

const slice = z.strictObject({
  name: dnsLabel(MAX_SLICE_NAME_LENGTH).describe('The name of the ResourceSlice.'),
  resources: resources.optional().describe("What to ask for. The class's defaults fill the gaps."),
  class: z
    .string()
    .max(63)
    .optional()
    .describe("One of the provider's classes. Absent means `default`."),
});

const spec = withRules(
  z.strictObject({
    consumer: fields.objectName.describe('The Cluster that borrows.'),
    provider: fields.objectName.describe('The Cluster that lends.'),
    slices: z
      .array(slice)
      .max(MAX_SLICES)
      .refine(
        (slices) => new Set(slices.map(({ name }) => name)).size === slices.length,
        'two slices have the same name',
      )
      .meta({ 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['name'] })
      .optional()
      .describe('The resources to ask for. Removing a slice deletes its workloads.'),
    keyType: z
      .enum(KEY_TYPES)
      .optional()
      .describe("Of the consumer's key. Absent means its first key."),
    ...credentialTerms,
    proxyURL: fields.proxyURL
      .optional()
      .describe('An HTTP CONNECT proxy through which the consumer reaches the provider.'),
    deletionTimeoutSeconds: z
      .int()
      .min(0)
      .max(604_800)
      .default(300)
      .describe(
        'How long unpeering waits for a cluster before it leaves that side behind and says so in an Event.',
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
  name: z.string().describe('Its name.'),
  ready: z.boolean().describe('Whether it has a credential and a grant.'),
  resources: resources.optional().describe('What was granted.'),
  namespace: z.string().optional().describe("The provider's namespace for its workloads."),
  kubeconfigSecret: z
    .string()
    .optional()
    .describe('Its kubeconfig on the consumer, as `namespace/name`.'),
  message: z.string().describe('Where it stands.'),
});

const status = z.strictObject({
  consumer: peer.optional().describe('The consumer, as Liqo knows it.'),
  provider: peer.meta({ opaque: true }).optional().describe('The same for the provider.'),
  keyFingerprint: z.string().optional().describe("The consumer's key."),
  kubeconfigSecret: z
    .string()
    .optional()
    .describe('The control-plane kubeconfig on the consumer, as `namespace/name`.'),
  expiresAt: fields.time.optional().describe('When its certificate expires.'),
  slices: z.array(sliceStatus).optional().describe('Each slice of the spec.'),
  observedMembers: z
    .record(z.string(), z.string())
    .optional()
    .describe(
      'Digests of what the workflow found in the two clusters. The watcher wakes it when they no longer match.',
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
  description: 'The tenant handshake from one Cluster to another, and the slices that it asks for.',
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
