import { z } from 'zod';
import { claimSpec } from './cluster-claim.ts';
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
import { keyedList, MAX_POOLS, workerPoolFields, zoneList } from './worker-pools.ts';

const POOL_SETTINGS = workerPoolFields.keyof().exclude(['name']).options;

const poolChange = withRules(
  workerPoolFields.extend({
    zones: zoneList(0)
      .optional()
      .describe('The new zones, all of them. With an empty list, the platform chooses.'),
    remove: z.boolean().optional().describe('Removes the pool, after draining its Nodes.'),
  }),
  {
    cel: '!has(self.replicas) || !has(self.autoscale)',
    holds: ({ replicas, autoscale }) => replicas === undefined || !autoscale,
    message: 'set replicas or autoscale, not both',
  },
  {
    cel: `self.?remove.orValue(false) != (${POOL_SETTINGS.map((field) => `has(self.${field})`).join(' || ')})`,
    holds: (change) =>
      (change.remove ?? false) !== POOL_SETTINGS.some((field) => change[field] !== undefined),
    message: 'either set the fields of the pool that change, or set remove: true and nothing else',
  },
);

export type PoolChange = z.output<typeof poolChange>;

const spec = withRules(
  z.strictObject({
    clusterName: fields.objectName.describe(
      'The `clusterName` of a cluster that was claimed in this namespace.',
    ),
    updatedMasterNum: claimSpec.shape.masterNum
      .optional()
      .describe('The new number of masters. It must be odd.'),
    updatedWorkerNum: claimSpec.shape.workerNum
      .optional()
      .describe('The new number of workers in the pool named `default`.'),
    updatedWorkerPools: keyedList(
      z
        .array(poolChange)
        .min(1)
        .max(2 * MAX_POOLS),
      'name',
    )
      .optional()
      .describe(
        'Adds, changes or removes pools by name. Other pools stay, and so do the fields that an entry leaves out. `replicas` and `autoscale` replace each other. `labels`, `taints` and `zones` are each replaced whole. `aws`, `vsphere` and `harvester` are merged field by field.',
      ),
    updatedVersion: fields.kubernetesVersion
      .optional()
      .describe('The Kubernetes version to upgrade to. It can be several minor versions ahead.'),
    updatedClusterLabels: claimSpec.shape.clusterLabels.describe(
      "The new `clusterLabels`, all of them: a label that is left out is removed. The account's `spec.allowedClusterLabels` must allow each change.",
    ),
  }),
  {
    cel: 'has(self.updatedMasterNum) || has(self.updatedWorkerNum) || has(self.updatedWorkerPools) || has(self.updatedVersion) || has(self.updatedClusterLabels)',
    holds: (given) =>
      Boolean(
        given.updatedMasterNum ??
        given.updatedWorkerNum ??
        given.updatedWorkerPools ??
        given.updatedVersion ??
        given.updatedClusterLabels,
      ),
    message:
      'this update claim changes nothing; set updatedMasterNum, updatedWorkerNum, updatedWorkerPools, updatedVersion or updatedClusterLabels',
  },
);

const status = z.strictObject({
  phase: z
    .enum(['Awaiting', 'Approved', 'Rejected', 'Error', 'Cluster Deleted'])
    .optional()
    .describe(
      'The phase of the update claim. An approver decides by writing `Approved` or `Rejected`. Slipway never writes `Cluster Deleted`.',
    ),
  reason: z
    .string()
    .optional()
    .describe(
      'Why the update claim is in this phase. If an approver writes a reason, Slipway keeps it.',
    ),
  currentMasterNum: z
    .int()
    .optional()
    .describe("The cluster's number of masters when this update claim was created or last edited."),
  currentWorkerNum: z
    .int()
    .optional()
    .describe("The cluster's number of workers when this update claim was created or last edited."),
  currentWorkerPools: z.array(workerPoolFields).max(MAX_POOLS).optional().meta({
    description:
      "If this update claim changes pools: the cluster's `workerPools` when it was created or last edited.",
    opaque: true,
  }),
  currentVersion: z
    .string()
    .optional()
    .describe("The cluster's version when this update claim was created or last edited."),
  currentClusterLabels: z
    .record(z.string(), z.string())
    .optional()
    .describe(
      "If this update claim changes them: the cluster's `clusterLabels` when it was created or last edited.",
    ),
  rejectedGeneration: z
    .int()
    .optional()
    .describe(
      'The `metadata.generation` of the update claim when it was rejected. After an edit, it awaits a new decision.',
    ),
  approvedAt: fields.time
    .optional()
    .describe(
      "When Slipway saw the approval. A cluster's update claims are applied in this order.",
    ),
  poolSizes: z
    .string()
    .optional()
    .describe(
      "A digest of the sizes of the pools' machines when the update claim asked for its approval. If they change before the claim is applied, it needs a new approval.",
    ),
  appliedAt: fields.time
    .optional()
    .describe("When Slipway wrote the requested values into the ProvisionedCluster's spec."),
  completedAt: fields.time
    .optional()
    .describe('When the cluster reached all of the requested values.'),
  needsApprover: fields.needsApprover,
  observedUID: fields.observedUID,
  conditions: fields.conditions,
  ...fields.lifecycleStatus,
});

const schema = withRules(
  z.strictObject({ spec, status: status.optional() }),
  {
    cel: "oldSelf.?status.?phase.orValue('') != 'Approved' || self.spec == oldSelf.spec",
    message: 'an update claim cannot be modified after approval; make a new one',
  },
  {
    cel: "!oldSelf.?status.?appliedAt.hasValue() || self.?status.?phase.orValue('') == 'Approved'",
    message:
      'this update claim has been applied, so it must stay Approved; create another update claim to change the cluster back',
  },
);

export type ClusterUpdateClaim = NamespacedObjectOf<typeof schema>;

export const clusterUpdateClaims: Kind<ClusterUpdateClaim, 'ClusterUpdateClaim'> = {
  apiVersion: 'claim.tmax.io/v1alpha1',
  kind: 'ClusterUpdateClaim',
  plural: 'clusterupdateclaims',
  shortNames: ['cuc'],
  namespaced: true,
  description:
    "A ClusterUpdateClaim is a team's request to scale, upgrade or relabel its cluster. Slipway applies it once, after it is approved.",
  columns: [
    column('Cluster', '.spec.clusterName'),
    column('masternum', '.spec.updatedMasterNum', 'integer'),
    column('workernum', '.spec.updatedWorkerNum', 'integer'),
    column('Version', '.spec.updatedVersion'),
    column('Status', '.status.phase'),
    column('Reason', '.status.reason'),
    readyColumn,
    wide(messageColumn),
    ageColumn,
  ],
  schema,
};
