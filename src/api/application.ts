import { z } from 'zod';
import { deliverySpec, deliveryStatus } from './delivery.ts';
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
import { clusterSelector, SELECTED_BY } from './selector.ts';

const toleration = withRules(
  z.strictObject({
    key: z
      .string()
      .max(317)
      .optional()
      .describe('The taint. Empty, with `Exists`, means every taint.'),
    operator: z.enum(['', 'Equal', 'Exists']).optional().describe('Absent means Equal.'),
    value: z.string().optional().describe("The taint's value, for Equal."),
    effect: z
      .enum(['', 'NoSchedule', 'PreferNoSchedule', 'NoExecute'])
      .optional()
      .describe('Absent means all three.'),
    tolerationSeconds: z
      .int()
      .optional()
      .describe('Leaves a cluster this long after it got a NoExecute taint. Absent means never.'),
  }),
  {
    cel: "has(self.key) && self.key != '' || has(self.operator) && self.operator == 'Exists'",
    holds: ({ key, operator }) => Boolean(key) || operator === 'Exists',
    message: 'a toleration without a key matches nothing; give a key, or set operator to Exists',
  },
);

const trait = z.strictObject({
  kind: z
    .string()
    .max(63)
    .describe('`service` or `podunavailablebudget`. Any other is reported in status.'),
  template: z
    .string()
    .max(65_536)
    .optional()
    .describe("The trait's settings, as YAML or JSON in a string."),
  version: z.string().optional().describe('Descriptive.'),
});

const placement = z.strictObject({
  spread: z
    .enum(['One', 'OnePerRegion', 'All'])
    .optional()
    .describe(
      'How many of the clusters that fit. Absent means One, or All if replicas are divided.',
    ),
  replicas: z
    .enum(['Duplicate', 'DivideByWeight', 'DivideByCapacity'])
    .optional()
    .describe('Absent means Duplicate: each cluster gets them all.'),
  clusters: clusterSelector.optional().describe(`Narrows the choice. ${SELECTED_BY}`),
  weights: z
    .array(
      z.strictObject({
        clusters: clusterSelector.describe(SELECTED_BY),
        weight: z.int().min(0).max(1_000_000).describe('Of each of them. 0 gives them nothing.'),
      }),
    )
    .max(200)
    .optional()
    .describe('The first entry that selects a cluster gives its weight. Any other cluster has 1.'),
  moveWithoutData: z
    .boolean()
    .optional()
    .describe(
      'Lets a workload with volume claims leave a cluster. Its volumes do not follow, so it starts on empty ones.',
    ),
});

export const replicaCount = z.int().min(0).max(1_000_000);

const spec = z.strictObject({
  template: fields.freeForm
    .meta({ 'x-kubernetes-embedded-resource': true })
    .describe("A workload of any kind. A missing name or namespace is the Application's own."),
  replicas: replicaCount
    .optional()
    .describe("Replaces the template's. Jobs, CronJobs, DaemonSets and Pods have none."),
  regions: fields.regions.describe('The regions that it may run in.'),
  cloudArea: fields.cloudArea.default('public').describe('The kind of cloud that it may run in.'),
  environment: z
    .enum(['dev', 'test', 'staging', 'prod'])
    .describe(
      "Must equal a Cluster's label `slipway.dev/environment`, or else `environment`, if it has one.",
    ),
  tolerations: z
    .array(toleration)
    .max(100)
    .optional()
    .describe('The taints of Clusters that it puts up with.'),
  placement: withRules(placement, {
    cel: "!has(self.weights) || has(self.replicas) && self.replicas == 'DivideByWeight'",
    holds: ({ weights, replicas }) => !weights || replicas === 'DivideByWeight',
    message: 'weights count only with replicas: DivideByWeight; set that, or remove them',
  })
    .optional()
    .describe('Spreads it over several clusters. Absent means one.'),
  failover: z
    .strictObject({
      afterSeconds: z
        .int()
        .min(0)
        .max(604_800)
        .default(120)
        .describe("Counted from an Offline cluster's last answer."),
    })
    .optional()
    .describe(
      'Moves replicas off a cluster that is Offline or has a NoExecute taint. Absent means that they stay.',
    ),
  traits: withRules(z.array(trait).max(20), {
    cel: 'self.all(a, self.exists_one(b, a.kind == b.kind))',
    holds: (traits) => new Set(traits.map(({ kind }) => kind)).size === traits.length,
    message: 'two traits have the same kind; merge them',
  })
    .optional()
    .describe('Objects that go with the workload.'),
  ...deliverySpec,
});

const shares = z.array(z.strictObject({ replicas: z.int(), clusters: z.array(z.string()) }));

const placed = z.strictObject({
  shares: shares.describe('`clusters`, and the `replicas` of each.'),
  leaving: shares
    .optional()
    .describe('Earlier shares, which stay until the arriving ones are healthy.'),
  arriving: z
    .array(z.string())
    .optional()
    .describe('The clusters that gain replicas in that move.'),
  problem: z.string().optional().describe('What could not be placed.'),
  peak: shares
    .optional()
    .describe(
      'For divided replicas with volumes: the most that each cluster has run. Added replicas return there first.',
    ),
  staysWithData: z
    .strictObject({
      clusters: z.array(z.string()).describe('The clusters that it would otherwise have left.'),
      isConflict: z
        .boolean()
        .describe('True if the spec rules one of them out, and false if it only prefers others.'),
    })
    .optional()
    .describe('Present when replicas stay on a cluster only because their volumes are there.'),
  refusals: z
    .array(z.strictObject({ cluster: z.string(), reason: z.string(), message: z.string() }))
    .optional()
    .describe(
      'Why each cluster was refused, for up to 100. Without a problem, only those that lacked room.',
    ),
  reviewAt: fields.time
    .optional()
    .describe('When a toleration or the wait for a failover runs out, or room is measured again.'),
  basis: z
    .string()
    .describe('A digest of what it was decided on. It is decided again when that changes.'),
  handledRebalance: z.string().optional().describe('The last rebalance that was acted on.'),
});

const status = z.strictObject({
  phase: z
    .enum(['Pending', 'Scheduling', 'Running'])
    .default('Pending')
    .describe('Running means placed. The Ready condition says whether it is healthy.'),
  clusters: z.array(z.string()).optional().describe('Where it is placed.'),
  type: z.string().optional().describe("The workload's kind, in the plural."),
  applicationDetails: fields.freeForm
    .optional()
    .describe("The workload's status, kept current. For several clusters: its counters, added up."),
  conditions: fields.conditions.describe(
    'Ready, Reconciling and Stalled; SuccessedScale for the write of the workload, and SuccessedUpdate for the traits.',
  ),
  placement: placed.optional().describe('The choice of clusters.'),
  ...deliveryStatus,
});

const schema = z.strictObject({ spec, status: status.optional() });

export type Application = NamespacedObjectOf<typeof schema>;
export type Toleration = z.output<typeof toleration>;
export type Placed = z.output<typeof placed>;

export const applications: Kind<Application, 'Application'> = {
  apiVersion: 'rocket.hextech.io/v1alpha1',
  kind: 'Application',
  plural: 'applications',
  shortNames: ['app', 'apps'],
  categories: ['app', 'apps'],
  namespaced: true,
  description: 'Chooses clusters for a workload, and keeps it running there.',
  columns: [
    column('Type', '.status.type'),
    column('Area', '.spec.cloudArea'),
    column('Region', '.spec.regions[*]'),
    column('Environment', '.spec.environment'),
    column('Cluster', '.status.clusters[*]'),
    column('Phase', '.status.phase'),
    readyColumn,
    wide(messageColumn),
    ageColumn,
  ],
  schema,
};
