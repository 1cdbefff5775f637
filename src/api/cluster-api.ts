// What Cluster API asks of an infrastructure provider's kinds.
import { z } from 'zod';
import * as fields from './fields.ts';

export const PROVIDER_API_VERSION = 'infrastructure.cluster.x-k8s.io/v1alpha1';

/** They tell Cluster API which version of a kind keeps which of its contracts. */
export const CONTRACT_LABELS = {
  'cluster.x-k8s.io/provider': 'infrastructure-harvester',
  'cluster.x-k8s.io/v1beta1': 'v1alpha1',
  'cluster.x-k8s.io/v1beta2': 'v1alpha1',
  // Or `clusterctl move` would leave these kinds behind.
  'clusterctl.cluster.x-k8s.io': '',
};

const texts = z.record(z.string(), z.string()).optional();

export const templateMetadata = z
  .strictObject({ labels: texts, annotations: texts })
  .optional()
  .describe('Cluster API copies it to the objects that it makes. Descriptive for claims.');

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
  ready: z.boolean().optional().describe('What Cluster API reads under its v1beta1 contract.'),
  initialization: z
    .strictObject({
      provisioned: z
        .boolean()
        .optional()
        .describe('What it reads under v1beta2. Once true, it stays true.'),
    })
    .optional(),
  failureReason: z.string().optional().describe('Set only for a fault that will not pass.'),
  failureMessage: z.string().optional().describe('The same in words.'),
  conditions: z
    .array(condition)
    .optional()
    .describe('Ready, Reconciling, Stalled, Paused, and [one for each step](harvester.md#status).'),
};

export type ProviderCondition = z.output<typeof condition>;
