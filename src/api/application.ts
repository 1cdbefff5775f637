import { z } from 'zod';
import { asOneField, deliverySpec, deliveryStatus } from './delivery.ts';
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
      .describe(
        'The key of the taint to tolerate. An empty key with the operator `Exists` tolerates every taint.',
      ),
    operator: z
      .enum(['', 'Equal', 'Exists'])
      .optional()
      .describe(
        "`Equal` compares the taint's value with `value`, and `Exists` accepts any value. Defaults to `Equal`.",
      ),
    value: z
      .string()
      .optional()
      .describe('The value that the taint must have when `operator` is `Equal`.'),
    effect: z
      .enum(['', 'NoSchedule', 'PreferNoSchedule', 'NoExecute'])
      .optional()
      .describe('The effect to tolerate. If unset, all three effects are tolerated.'),
    tolerationSeconds: z
      .int()
      .optional()
      .describe(
        'How long the replicas stay on a cluster after it gets a NoExecute taint. If unset, they stay indefinitely.',
      ),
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
    .describe(
      'The kind of trait: `service` or `podunavailablebudget`. Slipway leaves out a trait of any other kind, and reports it in status.',
    ),
  template: z
    .string()
    .max(65_536)
    .optional()
    .describe("The trait's settings, as YAML or JSON in a string."),
  version: z.string().optional().describe('Informational only: Slipway does not act on it.'),
});

const placement = z.strictObject({
  spread: z
    .enum(['One', 'OnePerRegion', 'All'])
    .optional()
    .describe(
      'How many of the clusters that fit are used: one, one in each region, or all. Defaults to `One`, or to `All` if `placement.replicas` divides the replicas.',
    ),
  replicas: z
    .enum(['Duplicate', 'DivideByWeight', 'DivideByCapacity'])
    .optional()
    .describe(
      'How the replicas are shared among the chosen clusters. The default, `Duplicate`, runs the full number on each cluster. The other two values divide the number, by `weights` or by free capacity.',
    ),
  clusters: clusterSelector
    .optional()
    .describe(`Limits placement to these clusters. ${SELECTED_BY}`),
  weights: z
    .array(
      z.strictObject({
        clusters: clusterSelector.describe(SELECTED_BY),
        weight: z
          .int()
          .min(0)
          .max(1_000_000)
          .describe(
            'The weight of each selected cluster. A cluster with weight 0 gets no replicas.',
          ),
      }),
    )
    .max(200)
    .optional()
    .describe(
      'The weights for `DivideByWeight`. A cluster takes its weight from the first entry that selects it. A cluster that no entry selects has weight 1.',
    ),
  moveWithoutData: z
    .boolean()
    .optional()
    .describe(
      'Allows a workload that has volume claims to move to another cluster. Volumes do not move with it, so the workload starts there with empty volumes.',
    ),
});

export const replicaCount = z.int().min(0).max(1_000_000);

const spec = z.strictObject({
  template: fields.freeForm
    .meta({ 'x-kubernetes-embedded-resource': true })
    .describe(
      "The manifest of the workload, which can be of any kind. If it has no name or no namespace, it takes the Application's.",
    ),
  replicas: replicaCount
    .optional()
    .describe(
      'The number of replicas. It replaces the number in `template`. It does not apply to Jobs, CronJobs, DaemonSets and Pods, which have no replicas.',
    ),
  regions: fields.regions.describe(
    "The regions in which the workload may run. A Cluster's `spec.region` must be one of them.",
  ),
  cloudArea: fields.cloudArea
    .default('public')
    .describe(
      "The kind of cloud in which the workload may run. A Cluster's `spec.cloudArea` must equal it.",
    ),
  environment: z
    .enum(['dev', 'test', 'staging', 'prod'])
    .describe(
      "The environment of the workload. If a Cluster has the label `slipway.dev/environment`, or failing that the label `environment`, the label's value must equal this field. A Cluster with neither label accepts every environment.",
    ),
  tolerations: z
    .array(toleration)
    .max(100)
    .optional()
    .describe(
      "The taints of Clusters that this Application tolerates. They are written like a Pod's tolerations.",
    ),
  placement: withRules(placement, {
    cel: "!has(self.weights) || has(self.replicas) && self.replicas == 'DivideByWeight'",
    holds: ({ weights, replicas }) => !weights || replicas === 'DivideByWeight',
    message: 'weights are used only with replicas: DivideByWeight; set that, or remove the weights',
  })
    .optional()
    .describe(
      'Spreads the workload over several clusters. If unset, the workload runs on one cluster.',
    ),
  failover: z
    .strictObject({
      afterSeconds: z
        .int()
        .min(0)
        .max(604_800)
        .default(120)
        .describe(
          "How long a cluster may be silent before its replicas move. The time counts from the Offline Cluster's `status.failoverClock.startedAt`, which is normally its last answer.",
        ),
    })
    .optional()
    .describe(
      'Moves replicas away from a cluster that is Offline or has a NoExecute taint. If unset, the replicas stay there.',
    ),
  traits: withRules(z.array(trait).max(20), {
    cel: 'self.all(a, self.exists_one(b, a.kind == b.kind))',
    holds: (traits) => new Set(traits.map(({ kind }) => kind)).size === traits.length,
    message: 'two traits have the same kind; merge them',
  })
    .optional()
    .describe(
      'Extra objects that Slipway generates and delivers with the workload, such as a Service.',
    ),
  ...deliverySpec,
});

const shares = z.array(z.strictObject({ replicas: z.int(), clusters: z.array(z.string()) }));

const placementStatus = z.strictObject({
  shares: shares.describe(
    'The current placement. Each entry lists `clusters` and the number of `replicas` that each of those clusters runs.',
  ),
  leaving: shares
    .optional()
    .describe(
      'During a move: the previous placement, in the same form as `shares`. These replicas keep running until the new ones are healthy.',
    ),
  arriving: z
    .array(z.string())
    .optional()
    .describe('During a move: the clusters that gain replicas.'),
  problem: z
    .string()
    .optional()
    .describe('Says why some or all of the replicas could not be placed.'),
  peak: shares
    .optional()
    .describe(
      'For a workload with volume claims whose replicas are divided: the highest number of replicas that each cluster has run. Added replicas go back to those clusters first, because their volumes are there.',
    ),
  staysWithData: z
    .strictObject({
      clusters: z
        .array(z.string())
        .describe('The clusters that the workload would have left if it had no volumes.'),
      isConflict: z
        .boolean()
        .describe(
          'True if the spec no longer allows one of these clusters. False if the spec only prefers other clusters.',
        ),
    })
    .optional()
    .describe('Present when replicas stay on a cluster only because their volumes are there.'),
  refusals: z
    .array(z.strictObject({ cluster: z.string(), reason: z.string(), message: z.string() }))
    .optional()
    .describe(
      'Why clusters were not chosen, for up to 100 clusters. If `problem` is unset, only the clusters that lacked room are listed.',
    ),
  reviewAt: fields.time
    .optional()
    .describe(
      'When Slipway next reconsiders the placement: when a toleration expires, when a failover is due, or when free capacity is measured again.',
    ),
  basis: z
    .string()
    .describe(
      'A digest of the spec and the Clusters on which the placement was based. Slipway decides again when the digest changes.',
    ),
  handledRebalance: z
    .string()
    .optional()
    .describe('The last value of the annotation `slipway.dev/rebalance` that Slipway acted on.'),
});

const status = z.strictObject({
  phase: z
    .enum(['Pending', 'Scheduling', 'Running'])
    .default('Pending')
    .describe(
      '`Scheduling` means that the workload cannot be placed, and `Running` that it has been placed. The Ready condition says whether the workload is healthy.',
    ),
  clusters: z
    .array(z.string())
    .optional()
    .describe('The clusters on which the workload is placed.'),
  type: z.string().optional().describe("The workload's kind, in the plural."),
  applicationDetails: fields.freeForm
    .optional()
    .describe(
      "A copy of the workload's own status, which Slipway keeps up to date. If the workload runs on several clusters, this holds the sums of its counters.",
    ),
  conditions: fields.conditions.describe(
    'The conditions Ready, Reconciling and Stalled. In addition, SuccessedScale says whether the workload was written, and SuccessedUpdate whether the traits were.',
  ),
  placement: placementStatus.optional().describe("Slipway's placement decision."),
  ...deliveryStatus,
});

const schema = z.strictObject({ spec, status: asOneField(status).optional() });

export type Application = NamespacedObjectOf<typeof schema>;
export type Toleration = z.output<typeof toleration>;
export type PlacementStatus = z.output<typeof placementStatus>;

export const applications: Kind<Application, 'Application'> = {
  apiVersion: 'rocket.hextech.io/v1alpha1',
  kind: 'Application',
  plural: 'applications',
  shortNames: ['app', 'apps'],
  categories: ['app', 'apps'],
  namespaced: true,
  description:
    'An Application runs one workload on clusters that Slipway chooses, and keeps it running there.',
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
