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

const spec = withRules(
  z.strictObject({
    clusterName: fields.objectName.describe('A cluster that was claimed in this namespace.'),
    updatedMasterNum: claimSpec.shape.masterNum
      .optional()
      .describe('The new number of masters: an odd one.'),
    updatedWorkerNum: claimSpec.shape.workerNum.optional().describe('The new number of workers.'),
    updatedVersion: fields.kubernetesVersion
      .optional()
      .describe('The version to upgrade to. It may be several minors ahead.'),
  }),
  {
    cel: 'has(self.updatedMasterNum) || has(self.updatedWorkerNum) || has(self.updatedVersion)',
    holds: (given) =>
      Boolean(given.updatedMasterNum ?? given.updatedWorkerNum ?? given.updatedVersion),
    message: 'it changes nothing; set updatedMasterNum, updatedWorkerNum or updatedVersion',
  },
);

const status = z.strictObject({
  phase: z
    .enum(['Awaiting', 'Approved', 'Rejected', 'Error', 'Cluster Deleted'])
    .optional()
    .describe('An approver writes Approved or Rejected. Slipway never writes `Cluster Deleted`.'),
  reason: z
    .string()
    .optional()
    .describe("Why it is in this phase. An approver's own text is kept."),
  currentMasterNum: z
    .int()
    .optional()
    .describe("The cluster's when the claim was made or last edited."),
  currentWorkerNum: z.int().optional().describe('The same.'),
  currentVersion: z.string().optional().describe('The same.'),
  approvedAt: fields.time.optional().describe('Its place in the queue.'),
  appliedAt: fields.time.optional().describe("When it was written into the cluster's spec."),
  completedAt: fields.time.optional().describe('When the cluster had all that it asks for.'),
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
    message: 'this update claim has been applied; make another to change the cluster back',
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
    "A team's request to scale or upgrade its cluster, which is applied once if an approver agrees.",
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
