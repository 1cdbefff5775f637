import { z } from 'zod';
import * as fields from './fields.ts';
import { LAST_STAGE } from './constants.ts';
import { matching, withRules } from './rules.ts';
import { clusterSelector, SELECTED_BY } from './selector.ts';

const MONTH_SECONDS = 30 * 86_400;

export const portion = (least: 0 | 1) => {
  const percentage = least === 0 ? /^(100|[1-9]?[0-9])%$/ : /^(100|[1-9][0-9]?)%$/;
  return withRules(z.union([z.int(), z.string()]).meta({ maxLength: 8 }), {
    cel: `type(self) == int ? self >= ${least} : self.matches(r'${percentage.source}')`,
    holds: (value) => (typeof value === 'number' ? value >= least : percentage.test(value)),
    message: `must be a whole number from ${least}, without quotes, or a percentage such as 25%`,
  });
};

const stage = z.strictObject({
  name: matching(
    /^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/,
    63,
    'must be lower-case letters, digits and "-"',
  ).describe('The name of the stage. It appears in status, and an approval refers to it.'),
  clusters: clusterSelector
    .optional()
    .describe(
      `The clusters of this stage, except those that an earlier stage selects. If unset, the stage takes all remaining clusters. ${SELECTED_BY}`,
    ),
  maxConcurrent: portion(1)
    .optional()
    .describe(
      'How many clusters of the stage may be updating at the same time: a number or a percentage. If unset, all of them update at once.',
    ),
  soakSeconds: z
    .int()
    .min(0)
    .max(MONTH_SECONDS)
    .optional()
    .describe('How long all clusters of the stage must stay healthy before the next stage begins.'),
  requireApproval: z
    .boolean()
    .optional()
    .describe(
      'Makes the stage wait for `slipway approve` before it begins. Each new revision or version needs its own approval. So does an edit that weakens or removes this gate.',
    ),
});

export const stages = withRules(
  z.array(stage).max(50),
  {
    cel: 'self.all(a, self.exists_one(b, a.name == b.name))',
    holds: (all) => new Set(all.map(({ name }) => name)).size === all.length,
    message: 'two stages have the same name; rename one',
  },
  {
    cel: 'self.all(a, has(a.clusters) || a.name == self[size(self) - 1].name)',
    holds: (all) => all.slice(0, -1).every(({ clusters }) => clusters),
    message:
      'a stage without clusters takes all remaining clusters; put it last, or select its clusters',
  },
)
  .optional()
  .describe(
    `The stages, in order. Clusters that no stage selects form a final stage named \`${LAST_STAGE}\`.`,
  );

export const progressDeadline = z.int().min(1).max(MONTH_SECONDS).default(600);

export const rolloutSpec = z
  .strictObject({
    stages,
    progressDeadlineSeconds: progressDeadline.describe(
      'A cluster counts as failed if the revision is not healthy there for this many seconds.',
    ),
    maxFailures: portion(0)
      .default(0)
      .describe(
        'How many clusters may fail before the rollout fails: a number, or a percentage of all clusters.',
      ),
    onFailure: z
      .enum(['RollBack', 'Pause'])
      .default('RollBack')
      .describe(
        'What happens when the rollout fails. `RollBack` returns every cluster to the last good revision. `Pause` leaves every cluster as it is.',
      ),
    revisionHistoryLimit: z
      .int()
      .min(1)
      .max(50)
      .default(10)
      .describe('How many revisions Slipway keeps, in addition to those that are in use.'),
  })
  .describe(
    'Delivers each change in stages, and goes on to the next stage only if the change is healthy. If unset, a change goes to all clusters at once.',
  );

const revision = z.strictObject({
  revision: z.int(),
  digest: z.string(),
  outcome: z.enum(['Rolling', 'Good', 'Failed', 'Undone', 'Superseded']),
  time: fields.time,
  cause: z.string().optional(),
});

export const progress = z.strictObject({
  phase: z
    .enum(['Progressing', 'Complete', 'Failed', 'RollingBack', 'RolledBack'])
    .describe(
      'The phase of the rollout. `Failed` means that the rollout stopped and was not rolled back.',
    ),
  passed: z.array(z.string()).describe('The stages that the revision has passed.'),
  stage: z
    .string()
    .optional()
    .describe('The stage that is in progress, or the stage in which the failure happened.'),
  step: z
    .enum(['AwaitingApproval', 'Updating', 'Soaking'])
    .optional()
    .describe('What the current stage is doing.'),
  soakingSince: fields.time
    .optional()
    .describe('When the soak began, which is when all clusters of the stage were healthy.'),
  waitingFor: z
    .array(z.string())
    .optional()
    .describe('The clusters that the stage is waiting for. At most 100 are listed.'),
  cause: z.string().optional().describe('The cause of the failure.'),
});

const lateGroup = z.strictObject({
  clusters: z.array(z.string()).describe('The names of late clusters that are in the same state.'),
  previousRevision: z
    .int()
    .optional()
    .describe('The good revision that they had before. It is absent for clusters that had none.'),
  rolledBackTo: z
    .int()
    .optional()
    .describe(
      'The revision to which they were rolled back, because the last good one failed there.',
    ),
  cause: z.string().optional().describe('The cause of that failure.'),
});

export const rolloutStatus = z
  .strictObject({
    revision: z.int().describe('The number of the revision that the current spec describes.'),
    stableRevision: z
      .int()
      .optional()
      .describe(
        'The number of the last good revision, which is the latest one that passed every stage.',
      ),
    ...progress.shape,
    stages: z
      .array(z.strictObject({ name: z.string(), clusters: z.int(), healthy: z.int() }))
      .optional()
      .describe(
        'For each stage: its `name`, its number of `clusters`, and how many of them are `healthy` on this revision.',
      ),
    late: z
      .array(lateGroup)
      .optional()
      .describe(
        'The clusters that missed the rollout of the last good revision, and have not been healthy with it yet.',
      ),
    salt: z
      .string()
      .optional()
      .describe(
        "A random value that keeps a workload's record of its configuration from revealing a Secret.",
      ),
    history: z
      .array(revision)
      .describe('The revisions that Slipway keeps, and the outcome of each.'),
    serial: z
      .int()
      .describe(
        'A counter of the changes to this record. It keeps a Temporal run that was reset from repeating an earlier change.',
      ),
    handledRetry: z
      .string()
      .optional()
      .describe('The last value of the annotation `slipway.dev/retry` that Slipway acted on.'),
    handledUndo: z
      .string()
      .optional()
      .describe(
        'The last value of the annotation `slipway.dev/rollout-undo` that Slipway acted on.',
      ),
  })
  .describe(
    'The progress of the rollout. It is present only if `spec.rollout` is set, or if its removal waits for an approver.',
  );

export const approvedStages = z
  .array(z.strictObject({ revision: z.int(), stage: z.string().max(63) }))
  .max(100)
  .describe(
    'The decisions that Slipway has taken over from Approvals. Each allows one `revision` to enter one `stage`.',
  );

export type RolloutSpec = z.output<typeof rolloutSpec>;
export type StageSpec = z.output<typeof stage>;
export type RolloutStatus = z.output<typeof rolloutStatus>;
export type Progress = z.output<typeof progress>;
export type LateGroup = z.output<typeof lateGroup>;
export type Revision = z.output<typeof revision>;
