// The labels and fields that Cluster API requires of an infrastructure provider's kinds.
import { z } from 'zod';
import * as fields from './fields.ts';

const GROUP = 'infrastructure.cluster.x-k8s.io';

/** What the CRDs of the provider's four kinds have in common. */
export const PROVIDER_CRD = {
  // The hub refuses a CRD that lacks a stored version, so storing v1beta1 would rule out a rollback to 0.3.0.
  apiVersion: `${GROUP}/v1alpha1`,
  otherApiVersions: [`${GROUP}/v1beta1`],
  crdLabels: {
    'cluster.x-k8s.io/provider': 'infrastructure-harvester',
    // These two tell Cluster API which versions of a kind implement each of its contracts.
    'cluster.x-k8s.io/v1beta1': 'v1alpha1_v1beta1',
    'cluster.x-k8s.io/v1beta2': 'v1alpha1_v1beta1',
    // Without this label, `clusterctl move` would not move objects of these kinds.
    'clusterctl.cluster.x-k8s.io': '',
  },
};

const texts = z.record(z.string(), z.string()).optional();

export const templateMetadata = z
  .strictObject({ labels: texts, annotations: texts })
  .optional()
  .describe(
    'Labels and annotations that Cluster API copies to the objects that it creates from this template. A ClusterClaim does not use them.',
  );

/** It allows whatever any release of the original provider has stored, an empty message included. */
const condition = z.strictObject({
  type: z.string().min(1).max(316),
  status: z.string(),
  severity: z.string().max(32).optional(),
  reason: z.string().min(1).max(1024).optional(),
  message: z.string().max(32_768).optional(),
  observedGeneration: z.int().optional(),
  lastTransitionTime: fields.time,
});

export const providerStatus = {
  ready: z
    .boolean()
    .optional()
    .describe(
      'Whether the infrastructure is ready. Cluster API reads this field under its v1beta1 contract.',
    ),
  initialization: z
    .strictObject({
      provisioned: z
        .boolean()
        .optional()
        .describe(
          'Whether the infrastructure has been provisioned. Cluster API reads this field under its v1beta2 contract. Once true, it stays true.',
        ),
    })
    .optional(),
  failureReason: z
    .string()
    .optional()
    .describe(
      'The reason for a permanent failure. Slipway does not set it for a problem that may pass.',
    ),
  failureMessage: z
    .string()
    .optional()
    .describe('A description of the failure in `failureReason`.'),
  conditions: z
    .array(condition)
    .optional()
    .describe(
      'The conditions Ready, Reconciling, Stalled and Paused, and [one condition for each step](harvester.md#status).',
    ),
};

export type ProviderCondition = z.output<typeof condition>;
