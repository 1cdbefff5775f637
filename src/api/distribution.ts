import { z } from 'zod';
import * as fields from './fields.ts';
import { deliverySpec, deliveryStatus } from './delivery.ts';
import { ageColumn, column, messageColumn, type Kind, type NamespacedObjectOf } from './kind.ts';
import { STATES } from './status.ts';

const target = z.strictObject({ name: fields.objectName.describe('The exact name of a Cluster.') });

const spec = z.strictObject({
  resource: fields.freeForm
    .meta({ 'x-kubernetes-embedded-resource': true })
    .describe(
      "One object of any kind, or a `List` of them. A missing name or namespace is the Distribution's own.",
    ),
  targets: z
    .strictObject({
      all: z
        .boolean()
        .optional()
        .describe('Every approved Cluster that is open to this namespace, now or later.'),
      includedClusters: z
        .strictObject({
          list: z
            .array(target)
            .max(2000)
            .optional()
            .describe('When it is not empty, `all` is not consulted.'),
        })
        .optional()
        .describe('Clusters by name.'),
    })
    .describe('Where to deliver.'),
  deploy: z
    .boolean()
    .default(true)
    .describe('False writes nothing and leaves existing copies. Deletion still removes them.'),
  allowSecretsOnClaimedClusters: z
    .boolean()
    .optional()
    .describe(
      'Lets Secrets reach clusters that another namespace claimed, whose owners can read them there.',
    ),
  ...deliverySpec,
});

const clusterCondition = z.strictObject({
  status: fields.conditionStatus,
  reason: z.string().optional(),
  message: z.string().optional(),
  lastTransitionTime: fields.time.optional(),
});

const status = z.strictObject({
  phase: z
    .enum(STATES)
    .optional()
    .describe(
      'Ready once every target has the current revision; with `spec.rollout`, once it is healthy there.',
    ),
  reason: z.string().optional().describe('The cause of the phase, in one word.'),
  conditions: z
    .record(z.string(), clusterCondition)
    .optional()
    .describe('One condition for each cluster, by its name.'),
  ...deliveryStatus,
});

const schema = z.strictObject({ spec, status: status.optional() });

export type Distribution = NamespacedObjectOf<typeof schema>;
export type ClusterCondition = z.output<typeof clusterCondition>;

export const distributions: Kind<Distribution, 'Distribution'> = {
  apiVersion: 'rocket.hextech.io/v1alpha1',
  kind: 'Distribution',
  plural: 'distributions',
  namespaced: true,
  description:
    'Delivers objects to members of the fleet, and removes them when they are no longer wanted.',
  columns: [
    column('Kind', '.spec.resource.kind'),
    column('Phase', '.status.phase'),
    messageColumn,
    ageColumn,
  ],
  schema,
};
