import { z } from 'zod';
import * as fields from './fields.ts';
import { asOneField, deliverySpec, deliveryStatus, overrideWithValues } from './delivery.ts';
import { ageColumn, column, messageColumn, type Kind, type NamespacedObjectOf } from './kind.ts';
import { withRules } from './rules.ts';
import { clusterSelector, SELECTED_BY } from './selector.ts';
import { DELIVERABLE_LABEL, source, sourceStatus } from './source.ts';
import { STATES } from './status.ts';

const target = z.strictObject({ name: fields.objectName.describe('The exact name of a Cluster.') });

const targets = withRules(
  z.strictObject({
    all: z
      .boolean()
      .optional()
      .describe(
        'Delivers to every approved Cluster that is open to this namespace, including Clusters that join later.',
      ),
    selector: clusterSelector
      .optional()
      .describe(
        `Like \`all\`, but only for the Clusters that match. A cluster that stops matching loses its copies. ${SELECTED_BY}`,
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
  }),
  {
    cel: '!has(self.selector) || !(has(self.all) && self.all || has(self.includedClusters) && has(self.includedClusters.list) && size(self.includedClusters.list) > 0)',
    holds: ({ selector, all, includedClusters }) =>
      !selector || (all !== true && !includedClusters?.list?.length),
    message: 'selector cannot be combined with all or includedClusters; keep one of them',
  },
);

const specFields = z.strictObject({
  resource: fields.freeForm
    .meta({ 'x-kubernetes-embedded-resource': true })
    .optional()
    .describe(
      "The manifest to deliver: one object of any kind, or a `List` of objects. An object that has no name takes the Distribution's.",
    ),
  source: source
    .optional()
    .describe('The chart, or the folder of manifests, to deliver in place of `resource`.'),
  secretsFrom: z
    .array(z.strictObject({ name: fields.objectName }))
    .max(50)
    .optional()
    .describe(
      `Secrets in the Distribution's own namespace, which are delivered into \`targetNamespace\`. Each must have the label \`${DELIVERABLE_LABEL}: "true"\`.`,
    ),
  targetNamespace: fields.namespaceName
    .optional()
    .describe(
      "The namespace of a Helm release, and of each object that names none. The default is the Distribution's own.",
    ),
  targets: targets.describe('The clusters to deliver to.'),
  dependsOn: z
    .array(
      z.strictObject({
        name: fields.objectName.describe('The name of a Distribution in the same namespace.'),
      }),
    )
    .max(20)
    .optional()
    .describe(
      'A cluster is given new content only once the current revision of each of these Distributions is healthy there. Removal goes in the reverse order.',
    ),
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
  overrides: z
    .array(overrideWithValues)
    .max(200)
    .optional()
    .describe('Patches and Helm values for selected clusters. They are applied in order.'),
});

const spec = withRules(specFields, {
  cel: 'has(self.resource) ? !has(self.source) : has(self.source) || has(self.secretsFrom) && size(self.secretsFrom) > 0',
  holds: (value) =>
    value.resource ? !value.source : Boolean(value.source ?? value.secretsFrom?.length),
  message: 'set exactly one of resource and source, or set secretsFrom',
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
      'The state of the Distribution. It is `Ready` once every target has the current revision. If `spec.rollout` is set, or another Distribution depends on this one, the revision must also be healthy on every target.',
    ),
  reason: z.string().optional().describe('The reason for the phase, as one CamelCase word.'),
  conditions: z
    .record(z.string(), clusterCondition)
    .optional()
    .describe('One condition for each cluster, keyed by the name of the Cluster.'),
  source: sourceStatus.optional(),
  dependents: z
    .array(z.string())
    .optional()
    .describe(
      'The Distributions that name this one in `spec.dependsOn`. While there is any, Slipway follows the health of this one.',
    ),
  dependencies: z
    .array(z.string())
    .optional()
    .describe('The Distributions in whose `status.dependents` this one may be listed.'),
  matchedSelector: z
    .string()
    .optional()
    .describe(
      'A digest of the last `spec.targets.selector` that selected a cluster. Another selector that selects none removes no copies.',
    ),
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
    column('Version', '.status.source.version'),
    column('Phase', '.status.phase'),
    messageColumn,
    ageColumn,
  ],
  schema,
};
