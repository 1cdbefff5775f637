// The labels and fields that Cluster API requires of an infrastructure provider's kinds.
import { z } from 'zod';
import * as fields from './fields.ts';

export const PROVIDER_API_VERSION = 'infrastructure.cluster.x-k8s.io/v1alpha1';

/** These CRD labels tell Cluster API which version of a kind implements each of its contracts. */
export const CONTRACT_LABELS = {
  'cluster.x-k8s.io/provider': 'infrastructure-harvester',
  'cluster.x-k8s.io/v1beta1': 'v1alpha1',
  'cluster.x-k8s.io/v1beta2': 'v1alpha1',
  // Without this label, `clusterctl move` would not move objects of these kinds.
  'clusterctl.cluster.x-k8s.io': '',
};

const texts = z.record(z.string(), z.string()).optional();

export const templateMetadata = z
  .strictObject({ labels: texts, annotations: texts })
  .optional()
  .describe(
    'Labels and annotations that Cluster API copies to the objects that it creates from this template. A ClusterClaim does not use them.',
  );

const condition = z.strictObject({
  type: z.string().min(1).max(256),
  status: z.string(),
  severity: z.string().max(32).optional(),
  reason: z.string().min(1).max(256).optional(),
  message: z.string().min(1).max(10_240).optional(),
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
