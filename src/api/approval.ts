import { z } from 'zod';
import type { Resource } from '../kube/objects.ts';
import * as fields from './fields.ts';
import { ageColumn, column, wide, type Kind, type NamespacedObjectOf } from './kind.ts';

export const SUBJECT_KINDS = [
  'ClusterClaim',
  'ClusterUpdateClaim',
  'Cluster',
  'Distribution',
  'Application',
  'FleetUpgrade',
  'ProvisionedCluster',
] as const;
export type SubjectKind = (typeof SUBJECT_KINDS)[number];

export const approvalLabels = {
  /** An `ApprovalState`. */
  state: 'slipway.dev/state',
  subjectKind: 'slipway.dev/subject-kind',
  /** A hash of the subject's kind and name, because a name may be too long for a label. */
  subject: 'slipway.dev/subject',
} as const;

/** An `Upcoming` Approval is for a stage that has not been reached. A `Closed` one is only a record. */
export type ApprovalState = 'Upcoming' | 'Waiting' | 'Closed';

/** The name on a decision that was written into the subject's status, which does not tell who wrote it. */
export const UNKNOWN_NAME = '(unknown)';

export const MAX_DIFF_LENGTH = 32_000;
export const MAX_REASON_LENGTH = 1000;

/** How many closed Approvals Slipway keeps for each kind of subject in a namespace. */
export const KEPT_DECISIONS = 500;

const decision = z.strictObject({
  answer: z.enum(['Approved', 'Rejected']).describe('What the approver decided.'),
  by: z
    .string()
    .max(1024)
    .describe(
      `The approver's user name, as \`kubectl auth whoami\` shows it. The hub refuses any other name. It is \`${UNKNOWN_NAME}\` if the decision was written into the subject's status instead.`,
    ),
  reason: z
    .string()
    .max(MAX_REASON_LENGTH)
    .optional()
    .describe('Why, in the words of the approver.'),
  at: fields.time.optional().describe("When the decision was made, by the approver's clock."),
  recordedAt: fields.time
    .optional()
    .describe('When Slipway took note of the decision, by its own clock. Only Slipway writes it.'),
  tookEffect: z
    .boolean()
    .optional()
    .describe(
      'False if the decision came too late, because the subject had changed or was gone. Only Slipway writes it.',
    ),
});

export const approvalSpec = z.strictObject({
  subject: z
    .strictObject({
      kind: z.enum(SUBJECT_KINDS).describe('The kind of the subject.'),
      name: fields.objectName.describe('The name of the subject.'),
      uid: z
        .string()
        .max(64)
        .describe(
          'The UID of the subject. A decision never applies to a later object of that name.',
        ),
      generation: z
        .int()
        .describe('The `metadata.generation` of the subject when the Approval was made.'),
    })
    .describe(
      "The object that waits. It is in the Approval's namespace, unless its kind is cluster-scoped.",
    ),
  topic: z
    .enum(['Request', 'Stage', 'ProtectedClusters', 'GateEdit', 'Restore'])
    .describe(
      'What waits. `Request` is a claim, an update claim or a Cluster. `Stage` is a stage of a rollout or of a FleetUpgrade. `ProtectedClusters` is new content for clusters that have `spec.requireApproval`. `GateEdit` is an edit that weakens or removes a gate. `Restore` is a restore of a cluster from a snapshot.',
    ),
  change: z
    .string()
    .max(64)
    .describe('Identifies the exact change that is asked for. A decision applies to no other.'),
  stage: z.string().max(63).optional().describe('The stage that the change is to enter.'),
  revision: z.int().optional().describe('The revision that is asked for, in a rollout.'),
  summary: z.string().max(2000).describe('What is asked for, in one sentence.'),
  clusters: z.array(z.string()).describe('The clusters that the change would reach.'),
  diff: z
    .string()
    .max(MAX_DIFF_LENGTH)
    .describe(
      'What would change. It holds no values of Secrets, and says so if it leaves lines out.',
    ),
  decision: decision
    .optional()
    .describe('The decision. This is the only field that an approver writes, and only once.'),
});

const schema = z.strictObject({ spec: approvalSpec });

export type Approval = NamespacedObjectOf<typeof schema>;
export type ApprovalSpec = z.output<typeof approvalSpec>;
export type Decision = z.output<typeof decision>;

export const approvals: Kind<Approval, 'Approval'> = {
  apiVersion: 'slipway.dev/v1alpha1',
  kind: 'Approval',
  plural: 'approvals',
  namespaced: true,
  description:
    'An Approval shows a change that waits for a person, and records who decided on it, when and why. Slipway creates it.',
  columns: [
    column('Kind', '.spec.subject.kind'),
    column('Subject', '.spec.subject.name'),
    column('State', `.metadata.labels.${approvalLabels.state.replace('.', '\\.')}`),
    column('Decision', '.spec.decision.answer'),
    column('By', '.spec.decision.by'),
    wide(column('Summary', '.spec.summary')),
    ageColumn,
  ],
  schema,
};

/** The Approvals that Slipway still has to act on. The closed ones are many, and are not watched. */
export const openApprovals: Resource<Approval> = {
  ...approvals,
  labelSelector: `${approvalLabels.state} in (Upcoming,Waiting)`,
};

export const rejections = z
  .array(
    z.strictObject({
      request: z.string(),
      by: z.string(),
      reason: z.string().optional(),
    }),
  )
  .optional()
  .meta({
    opaque: true,
    description:
      'The requests that an approver has rejected. Slipway asks again after a change or a retry.',
  });

export type Rejection = NonNullable<z.output<typeof rejections>>[number];
