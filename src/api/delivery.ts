// What Distributions and Applications have in common.
import { z } from 'zod';
import { HEALTHS } from '../domain/health.ts';
import * as fields from './fields.ts';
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
    .describe('Deleting this object leaves its copies, without their marks.'),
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
  rollout: rolloutStatus.optional(),
  approvals: approvals.optional(),
  ...fields.lifecycleStatus,
};

export type DeliveryStatus = z.output<z.ZodObject<typeof deliveryStatus>>;
export type Override = z.output<typeof override>;
export type ObjectRef = z.output<typeof objectRef>;
export type Inventory = z.output<typeof inventory>;
export type Copy = z.output<typeof copy>;
export type CopyGroup = z.output<typeof copyGroup>;
