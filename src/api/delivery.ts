// What Distributions and Applications have in common.
import { z } from 'zod';
import * as fields from './fields.ts';
import { HEALTHS } from './constants.ts';
import { approvals, rolloutSpec, rolloutStatus } from './rollout.ts';
import { eitherOf, withRules } from './rules.ts';
import { clusterSelector, SELECTED_BY } from './selector.ts';

const operation = z.strictObject({
  op: z.enum(['add', 'remove', 'replace']),
  path: z.string().max(1024),
  value: z.unknown().meta({ 'x-kubernetes-preserve-unknown-fields': true }).optional(),
});

const override = withRules(
  z.strictObject({
    clusters: clusterSelector.describe(`Where it applies. ${SELECTED_BY}`),
    target: z
      .strictObject({ kind: z.string().optional(), name: z.string().optional() })
      .optional()
      .describe(
        "The objects to patch, by `kind` and `name`. Absent means an Application's workload, or all of a Distribution's objects.",
      ),
    patch: fields.freeForm
      .optional()
      .describe(
        'Merged in. Mounts are merged by `mountPath`, lists whose items have a `name` by it, and other lists are replaced.',
      ),
    jsonPatch: z
      .array(operation)
      .max(100)
      .optional()
      .describe('JSON Patch operations: `add`, `remove` or `replace`.'),
  }),
  eitherOf('patch', 'jsonPatch'),
);

export const deliverySpec = {
  overrides: z
    .array(override)
    .max(200)
    .optional()
    .describe('Patches for some clusters, applied in order.'),
  rollout: rolloutSpec.optional(),
  driftPolicy: z
    .enum(['Repair', 'Report'])
    .optional()
    .describe('What to do when a copy is changed or deleted in a member. Absent means Repair.'),
  adoptExisting: z
    .boolean()
    .optional()
    .describe('Takes over objects of the same name that have no owner, or whose owner is gone.'),
  keepOnDelete: z
    .boolean()
    .optional()
    .describe(
      'Leaves the copies running, and no longer managed, when this object is deleted or leaves a cluster in any other way.',
    ),
  deletionTimeoutSeconds: z
    .int()
    .min(0)
    .max(604_800)
    .default(300)
    .describe(
      'How long deletion waits for members before it leaves their copies behind and says so in an Event.',
    ),
};

const objectRef = z.strictObject({
  apiVersion: z.string(),
  kind: z.string(),
  namespace: z.string(),
  name: z.string(),
});

const inventory = z.strictObject({
  objects: z.array(objectRef).describe('What may have been delivered.'),
  clusters: z.array(z.string()).describe('Where it may have been delivered.'),
});

const releasedRef = objectRef.extend({
  handedTo: z
    .string()
    .optional()
    .describe('The owner for which it was released, if there was one.'),
});

const releasedGroup = z.strictObject({
  clusters: z.array(z.string()).describe('Where they were left.'),
  objects: z.array(releasedRef).describe('Up to 50 of the objects.'),
  generation: z.int().optional().describe('The generation of the spec that released them.'),
});

const knownContent = z.strictObject({
  until: z.string().describe('The time with which changed copies are stamped.'),
  gap: z
    .strictObject({ from: z.string(), to: z.string() })
    .optional()
    .describe(
      'A time of which the hub has no record: from its backup, if any, until this object was made or restored.',
    ),
  spec: z.string().describe('A digest of the content in the spec at that time.'),
  uid: z.string().optional().describe('The UID of this object. It differs after a restore.'),
  handledRetry: z.string().optional().describe('The last retry that was acted on.'),
});

const copy = z.strictObject({
  revision: z.int().optional().describe('The revision that they hold, or are being given.'),
  replicas: z.int().optional().describe("Each one's replicas, where placement sets them."),
  health: z
    .enum(HEALTHS)
    .optional()
    .describe('Of that revision. Only for an Application, or with `spec.rollout`.'),
  unhealthySince: fields.time.optional().describe('The start of the progress deadline.'),
  applied: z.string().optional().describe('A digest of what was last applied.'),
  observed: z
    .string()
    .optional()
    .describe(
      'A digest of what was then seen. The monitor wakes the workflow when it sees otherwise.',
    ),
  runs: z
    .array(z.string())
    .optional()
    .describe('How Jobs and Pods ended, so that none runs twice.'),
  incarnation: z
    .int()
    .optional()
    .describe('Which of the clusters that have had this name the record is about.'),
  isVerified: z
    .boolean()
    .optional()
    .describe(
      'True once the clusters have been found to hold no newer content than the hub knows.',
    ),
});

const copyGroup = z.strictObject({
  clusters: z.array(z.string()).describe('Clusters that stand alike.'),
  stage: z.string().optional().describe('Their stage.'),
  reason: z.string().describe('How they stand, in one word.'),
  message: z
    .string()
    .optional()
    .describe('What is wrong, for the first 50 clusters where something is.'),
  ...copy.shape,
});

export const deliveryStatus = {
  copies: z.array(copyGroup).optional().describe('What each cluster holds.'),
  inventory: inventory
    .optional()
    .describe('Written before each delivery. Removal works from this record.'),
  released: z
    .array(releasedGroup)
    .optional()
    .describe(
      'The latest objects that were left running in members, and that this object no longer manages.',
    ),
  knownContent: knownContent
    .optional()
    .describe('Lets a restored hub recognise content that was delivered after its backup.'),
  rollout: rolloutStatus.optional(),
  approvals: approvals.optional(),
  ...fields.lifecycleStatus,
};

export type DeliveryStatus = z.output<z.ZodObject<typeof deliveryStatus>>;
export type Override = z.output<typeof override>;
export type ObjectRef = z.output<typeof objectRef>;
export type Inventory = z.output<typeof inventory>;
export type ReleasedRef = z.output<typeof releasedRef>;
export type ReleasedGroup = z.output<typeof releasedGroup>;
export type KnownContent = z.output<typeof knownContent>;
export type Copy = z.output<typeof copy>;
export type CopyGroup = z.output<typeof copyGroup>;
