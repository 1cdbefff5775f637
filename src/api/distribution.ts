import { z } from 'zod';
import * as fields from './fields.ts';
import { asOneField, deliverySpec, deliveryStatus } from './delivery.ts';
import { ageColumn, column, messageColumn, type Kind, type NamespacedObjectOf } from './kind.ts';
import { STATES } from './status.ts';

const target = z.strictObject({ name: fields.objectName.describe('The exact name of a Cluster.') });

const spec = z.strictObject({
  resource: fields.freeForm
    .meta({ 'x-kubernetes-embedded-resource': true })
    .describe(
      "The manifest to deliver: one object of any kind, or a `List` of objects. An object that has no name or no namespace takes the Distribution's.",
    ),
  targets: z
    .strictObject({
      all: z
        .boolean()
        .optional()
        .describe(
          'Delivers to every approved Cluster that is open to this namespace, including Clusters that join later.',
        ),
      includedClusters: z
        .strictObject({
          list: z
            .array(target)
            .max(2000)
            .optional()
            .describe('The target Clusters. If this list is not empty, `all` is ignored.'),
        })
        .optional()
        .describe('Selects the target Clusters by name.'),
    })
    .describe('The clusters to deliver to.'),
  deploy: z
    .boolean()
    .default(true)
    .describe(
      'Set this to false to suspend delivery. Slipway then writes nothing to the members, and the objects that it has delivered stay. Deleting the Distribution still removes them.',
    ),
  allowSecretsOnClaimedClusters: z
    .boolean()
    .optional()
    .describe(
      'Allows Secrets to be delivered to clusters that another namespace has claimed. The owners of those clusters can read the Secrets there.',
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
      'The state of the Distribution. It is `Ready` once every target has the current revision. If `spec.rollout` is set, the revision must also be healthy on every target.',
    ),
  reason: z.string().optional().describe('The reason for the phase, as one CamelCase word.'),
  conditions: z
    .record(z.string(), clusterCondition)
    .optional()
    .describe('One condition for each cluster, keyed by the name of the Cluster.'),
  ...deliveryStatus,
});

const schema = z.strictObject({ spec, status: asOneField(status).optional() });

export type Distribution = NamespacedObjectOf<typeof schema>;
export type ClusterCondition = z.output<typeof clusterCondition>;

export const distributions: Kind<Distribution, 'Distribution'> = {
  apiVersion: 'rocket.hextech.io/v1alpha1',
  kind: 'Distribution',
  plural: 'distributions',
  namespaced: true,
  description:
    'A Distribution delivers objects to members of the fleet, keeps them as specified, and removes them when they are no longer wanted.',
  columns: [
    column('Kind', '.spec.resource.kind'),
    column('Phase', '.status.phase'),
    messageColumn,
    ageColumn,
  ],
  schema,
};
