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
  ).describe('Shown in status, and named in an approval.'),
  clusters: clusterSelector
    .optional()
    .describe(
      `Its clusters, less those of earlier stages. ${SELECTED_BY} Absent means all that are left.`,
    ),
  maxConcurrent: portion(1)
    .optional()
    .describe('How many of them may be updating at once, or a percentage. Absent means all.'),
  soakSeconds: z
    .int()
    .min(0)
    .max(MONTH_SECONDS)
    .optional()
    .describe('How long all of them must stay healthy before the next stage.'),
  requireApproval: z
    .boolean()
    .optional()
    .describe('Waits for `slipway approve` before it starts, for each revision or version.'),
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
      'a stage without clusters takes all that are left; put it last, or select its clusters',
  },
)
  .optional()
  .describe(`In order. Clusters that none selects come last, as stage \`${LAST_STAGE}\`.`);

export const progressDeadline = z.int().min(1).max(MONTH_SECONDS).default(600);

export const rolloutSpec = z
  .strictObject({
    stages,
    progressDeadlineSeconds: progressDeadline.describe(
      'A cluster that is not healthy for this long has failed.',
    ),
    maxFailures: portion(0)
      .default(0)
      .describe('How many clusters may fail without failing the rollout, or a percentage of all.'),
    onFailure: z
      .enum(['RollBack', 'Pause'])
      .default('RollBack')
      .describe('Whether every cluster returns to the last good revision, or stays as it is.'),
    revisionHistoryLimit: z
      .int()
      .min(1)
      .max(50)
      .default(10)
      .describe('How many revisions are kept, besides those in use.'),
  })
  .describe('Delivers each change in stages, gated by health. Absent means everywhere at once.');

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
    .describe('Failed means stopped, and not rolled back.'),
  passed: z.array(z.string()).describe('The stages that the revision has passed.'),
  stage: z.string().optional().describe('The stage that it is in, or failed in.'),
  step: z
    .enum(['AwaitingApproval', 'Updating', 'Soaking'])
    .optional()
    .describe('What that stage is doing.'),
  soakingSince: fields.time.optional().describe("When all of the stage's clusters were healthy."),
  waitingFor: z.array(z.string()).optional().describe('Up to 100 clusters that hold it up.'),
  cause: z.string().optional().describe('Why it failed.'),
});

export const rolloutStatus = z
  .strictObject({
    revision: z.int().describe('The revision of the current spec.'),
    stableRevision: z.int().optional().describe('The last good one.'),
    ...progress.shape,
    stages: z
      .array(z.strictObject({ name: z.string(), clusters: z.int(), healthy: z.int() }))
      .optional()
      .describe('For each stage: its `clusters`, and how many are `healthy` on this revision.'),
    history: z.array(revision).describe('The revisions that are kept, and how each ended.'),
    serial: z.int().describe('Counts changes, so that a run that was reset cannot repeat one.'),
    handledRetry: z.string().optional().describe('The last retry that was acted on.'),
    handledUndo: z.string().optional().describe('The last undo that was acted on.'),
  })
  .describe('Only with `spec.rollout`.');

export const approvals = z
  .array(z.strictObject({ revision: z.int(), stage: z.string().max(63) }))
  .max(100)
  .describe('Written by an approver: a `revision`, and the `stage` that it may enter.');

export type RolloutSpec = z.output<typeof rolloutSpec>;
export type StageSpec = z.output<typeof stage>;
export type RolloutStatus = z.output<typeof rolloutStatus>;
export type Progress = z.output<typeof progress>;
export type Revision = z.output<typeof revision>;
