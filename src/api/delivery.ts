// The fields that Distributions and Applications have in common.
import { z } from 'zod';
import { rejections } from './approval.ts';
import * as fields from './fields.ts';
import { HEALTHS } from './constants.ts';
import { healthChecksSpec } from './health-checks.ts';
import { ignoreFieldsSpec } from './ignore-fields.ts';
import { inventory, objectRef, recordsStatus } from './inventory.ts';
import { approvedStages, rolloutSpec, rolloutStatus } from './rollout.ts';
import { eitherOf, withRules } from './rules.ts';
import { clusterSelector, SELECTED_BY } from './selector.ts';

const operation = z.strictObject({
  op: z.enum(['add', 'remove', 'replace']),
  path: z.string().max(1024),
  value: z.unknown().meta({ 'x-kubernetes-preserve-unknown-fields': true }).optional(),
});

const overrideFields = z.strictObject({
  clusters: clusterSelector.describe(`The clusters to which this override applies. ${SELECTED_BY}`),
  target: z
    .strictObject({ kind: z.string().optional(), name: z.string().optional() })
    .optional()
    .describe(
      "Selects the objects to patch, by `kind` and `name`. If unset, the override patches an Application's workload, or every object of a Distribution.",
    ),
  patch: fields.freeForm
    .optional()
    .describe(
      'A JSON merge patch, with two exceptions for lists. Volume mounts are merged by `mountPath`, and a list whose items all have a `name` is merged by name. Any other list is replaced. Set either `patch` or `jsonPatch`.',
    ),
  jsonPatch: z
    .array(operation)
    .max(100)
    .optional()
    .describe('A list of JSON Patch operations. `add`, `remove` and `replace` are supported.'),
});

const override = withRules(overrideFields, eitherOf('patch', 'jsonPatch'));

/** Only a Distribution can have a chart. */
export const overrideWithValues = withRules(
  overrideFields.extend({
    values: fields.freeForm
      .optional()
      .describe("Helm values for these clusters. They are merged over the source's own."),
  }),
  {
    cel: 'has(self.patch) ? !has(self.jsonPatch) : has(self.jsonPatch) || has(self.values)',
    holds: ({ patch, jsonPatch, values }) => (patch ? !jsonPatch : Boolean(jsonPatch ?? values)),
    message: 'set exactly one of patch and jsonPatch, or set values',
  },
);

export const deliverySpec = {
  overrides: z
    .array(override)
    .max(200)
    .optional()
    .describe(
      'Patches that change the delivered objects on selected clusters. They are applied in order.',
    ),
  rollout: rolloutSpec.optional(),
  ...healthChecksSpec,
  ...ignoreFieldsSpec,
  driftPolicy: z
    .enum(['Repair', 'Report'])
    .optional()
    .describe(
      'What Slipway does when someone changes or deletes a delivered object in a member. The default, `Repair`, restores the object. `Report` only shows the drift in status.',
    ),
  adoptExisting: z
    .boolean()
    .optional()
    .describe(
      'Allows Slipway to take over an object that already exists in a member, if that object has no owner or its owner no longer exists on the hub.',
    ),
  keepOnDelete: z
    .boolean()
    .optional()
    .describe(
      'Leaves the delivered objects running when this object is deleted, or when it stops using a cluster for any other reason. Slipway then no longer manages them.',
    ),
  deletionTimeoutSeconds: z
    .int()
    .min(0)
    .max(604_800)
    .default(300)
    .describe(
      'How long the deletion of this object waits for members to remove the delivered objects. After that, Slipway leaves the remaining objects behind and names them in an Event.',
    ),
};

const releasedRef = objectRef.extend({
  handedTo: z
    .string()
    .optional()
    .describe('The Distribution or Application that is to take the object over, if there is one.'),
});

const releasedGroup = z.strictObject({
  clusters: z.array(z.string()).describe('The clusters in which the objects were left.'),
  objects: z.array(releasedRef).describe('The released objects. At most 50 are listed.'),
  generation: z
    .int()
    .optional()
    .describe('The `metadata.generation` at which the objects were released.'),
});

const knownContent = z.strictObject({
  until: z
    .string()
    .describe(
      'When Slipway last accepted new content from the spec. It writes this time into the annotation `slipway.dev/changed-at` of each copy that it changes. A copy with a later time is newer than this status.',
    ),
  gap: z
    .strictObject({ from: z.string(), to: z.string() })
    .optional()
    .describe(
      'A period of which the hub has no record. It runs `from` the last change that the backup knows, if there is a backup, `to` the time when this object was created or restored.',
    ),
  spec: z.string().describe('A digest of the content that the spec had at the time in `until`.'),
  uid: z
    .string()
    .optional()
    .describe(
      'The UID of the object for which this record was written. After a restore, it differs from `metadata.uid`.',
    ),
  handledRetry: z
    .string()
    .optional()
    .describe('The last value of the annotation `slipway.dev/retry` that Slipway acted on.'),
});

const copy = z.strictObject({
  revision: z
    .int()
    .optional()
    .describe('The revision that these clusters have, or are being given.'),
  replicas: z
    .int()
    .optional()
    .describe('The number of replicas on each of these clusters, if placement sets it.'),
  health: z
    .enum(HEALTHS)
    .optional()
    .describe(
      'The health of the revision on these clusters. It is reported only for an Application, for a Distribution that another depends on, or if `spec.rollout` or `spec.healthChecks` is set.',
    ),
  unhealthySince: fields.time
    .optional()
    .describe(
      'Since when the revision has not been healthy. `progressDeadlineSeconds` counts from this time.',
    ),
  applied: z.string().optional().describe('A digest of the manifests that Slipway last applied.'),
  content: z
    .string()
    .optional()
    .describe(
      "Without a rollout: the digest of the spec's content that Slipway last applied. It shows what these clusters have when they become protected, or when a rollout is added.",
    ),
  basis: z
    .string()
    .optional()
    .describe(
      'A digest of what this state was reached from. While it holds, Slipway sends these clusters no request unless it sees a change in them.',
    ),
  counters: z
    .record(z.string(), z.number())
    .optional()
    .describe(
      "For an Application on several clusters: the numbers in its workload's status on each of these.",
    ),
  observed: z
    .string()
    .optional()
    .describe(
      'A digest of the objects as Slipway last saw them in the member. The watcher wakes the workflow when the objects no longer match it.',
    ),
  runs: z
    .array(z.string())
    .optional()
    .describe(
      'Records how delivered Jobs and Pods ended, so that Slipway does not run them twice.',
    ),
  incarnation: z
    .int()
    .optional()
    .describe(
      "The Cluster's `status.identity.incarnation` when this entry was written. It shows whether the cluster behind the name has been replaced since.",
    ),
  isVerified: z
    .boolean()
    .optional()
    .describe(
      "True once Slipway has checked that these clusters hold no content that is newer than the hub's record.",
    ),
  awaitsApproval: z
    .boolean()
    .optional()
    .describe(
      'True if these clusters are protected, and the content that they are due is not approved. They keep the content that was approved last, if there is any.',
    ),
  waitsFor: z
    .string()
    .optional()
    .describe('The dependency for which new content waits on these clusters, and what it lacks.'),
});

const copyGroup = z.strictObject({
  clusters: z
    .array(z.string())
    .describe('The names of clusters that have the same revision and state.'),
  stage: z.string().optional().describe('The rollout stage to which these clusters belong.'),
  reason: z.string().describe('The state of these clusters, as one CamelCase word.'),
  message: z.string().optional().describe('What is wrong. At most 50 entries have a message.'),
  ...copy.shape,
});

const contentOnClusters = z.strictObject({ digest: z.string(), clusters: z.array(z.string()) });

const protection = z
  .strictObject({
    targets: z.array(z.string()).describe('The protected clusters among the targets.'),
    standby: z
      .array(z.string())
      .describe('The protected clusters to which an Application could fail over.'),
    specified: z
      .string()
      .optional()
      .describe("The digest of the spec's content. With a rollout, its history has that instead."),
    approved: z.array(contentOnClusters).meta({
      opaque: true,
      description: 'The `digest` of each approved content, and the `clusters` that may take it.',
    }),
    inForce: z.array(contentOnClusters).meta({
      opaque: true,
      description: 'The content that each cluster keeps while newer content waits for an approver.',
    }),
    serial: z.int().describe('A counter of the approvals. A change of it wakes the workflow.'),
    salt: z
      .string()
      .describe("A random value that keeps an Approval from revealing the content's digest."),
  })
  .describe(
    "What is approved for the clusters that have `spec.requireApproval`. It is present only if such a cluster concerns a team's object.",
  );

export const deliveryStatus = {
  copies: z
    .array(copyGroup)
    .optional()
    .describe(
      'What has been delivered to each cluster. Clusters in the same state share one entry.',
    ),
  ...recordsStatus,
  released: z
    .array(releasedGroup)
    .optional()
    .describe(
      'The objects that Slipway most recently left running in members and stopped managing.',
    ),
  knownContent: knownContent
    .optional()
    .describe(
      "Slipway's record of when the content last changed. A hub that was restored from a backup uses it to recognise copies that were delivered after the backup.",
    ),
  isAdministrative: z
    .boolean()
    .optional()
    .describe(
      'Whether this object is in an administrative namespace, if that differs from the default. It grants nothing: it tells the watcher whether a Cluster that is not open to the namespace concerns the object.',
    ),
  rollout: rolloutStatus.optional(),
  approvals: approvedStages.optional(),
  rejections,
  gates: rolloutSpec.optional().meta({
    opaque: true,
    description:
      'The last accepted `spec.rollout`, if it has a stage with `requireApproval`. Its stages apply for as long as an edit that weakens them waits for an approver.',
  }),
  protection: protection.optional(),
  ...fields.lifecycleStatus,
};

/**
 * The hub records who manages each field of a status, and decodes that record for every request. With a
 * condition for each of a thousand clusters, it would double the object. Slipway is the only writer anyway.
 */
export const asOneField = <Status extends z.ZodObject>(status: Status): Status =>
  status.meta({ 'x-kubernetes-map-type': 'atomic' });

export type DeliveryStatus = z.output<z.ZodObject<typeof deliveryStatus>>;
export type Override = z.output<typeof overrideWithValues>;
export type ObjectRef = z.output<typeof objectRef>;
export type Inventory = z.output<typeof inventory>;
export type ReleasedRef = z.output<typeof releasedRef>;
export type ReleasedGroup = z.output<typeof releasedGroup>;
export type KnownContent = z.output<typeof knownContent>;
export type Protection = z.output<typeof protection>;
export type ContentOnClusters = z.output<typeof contentOnClusters>;
export type Copy = z.output<typeof copy>;
export type CopyGroup = z.output<typeof copyGroup>;
