import { z } from 'zod';
import * as fields from './fields.ts';
import { ageColumn, column, messageColumn, wide, type Kind, type ObjectOf } from './kind.ts';
import { portion, progress, progressDeadline, stages } from './rollout.ts';
import { matching } from './rules.ts';
import { clusterSelector, SELECTED_BY } from './selector.ts';

export const WEEKDAYS = ['Mon', 'Tue', 'Wed', 'Thu', 'Fri', 'Sat', 'Sun'] as const;

const timeOfDay = matching(
  /^([01]?[0-9]|2[0-3]):[0-5][0-9]$/,
  5,
  'must be a time of day in quotes, such as "22:30"',
);

const window = z.strictObject({
  days: z
    .array(z.enum(WEEKDAYS))
    .min(1)
    .max(7)
    .optional()
    .describe('The days on which it opens. Absent means all.'),
  start: timeOfDay.describe('When it opens.'),
  end: timeOfDay.describe('When it closes: on the next day, unless this is later than `start`.'),
});

const spec = z.strictObject({
  version: fields.kubernetesVersion.describe(
    'The version to take the clusters to. One that is newer stays as it is.',
  ),
  clusters: clusterSelector
    .optional()
    .describe(`Of the Clusters that Slipway built. ${SELECTED_BY} Absent means all.`),
  stages: stages.meta({ opaque: true, description: "As in a Distribution's `spec.rollout`." }),
  maxFailures: portion(0)
    .default(0)
    .describe('How many clusters may fail without stopping it, or a percentage of all.'),
  progressDeadlineSeconds: progressDeadline.describe(
    'A cluster has failed if, once its upgrade has begun, it or one of its Applications is unhealthy for this long.',
  ),
  windows: z
    .array(window)
    .min(1)
    .max(50)
    .optional()
    .describe("When a cluster's upgrade may begin. Absent means at any time."),
  timeZone: z
    .string()
    .max(64)
    .default('UTC')
    .describe('Of the windows: a name such as `Europe/Oslo`.'),
});

const group = z.strictObject({
  names: z.array(z.string()),
  stage: z.string(),
  state: z.enum([
    'Waiting',
    'Queued',
    'Unavailable',
    'Upgrading',
    'Unhealthy',
    'Upgraded',
    'Failed',
    'Skipped',
  ]),
  since: fields.time.optional(),
  message: z.string().optional(),
});

const status = z.strictObject({
  phase: z
    .enum(['Progressing', 'Complete', 'Failed'])
    .optional()
    .describe('Complete holds until the spec changes, and Failed until that or a retry.'),
  version: z.string().optional().describe('The version that this progress is towards.'),
  attempt: z.string().optional().describe('A digest of the spec, the last retry and the skips.'),
  passed: z.array(z.string()).optional().describe('The stages that it has passed.'),
  ...progress.pick({ stage: true, step: true, soakingSince: true, waitingFor: true, cause: true })
    .shape,
  clusters: z.array(group).optional().meta({
    description:
      'The `names` of clusters that have one `stage`, `state` and `message`, and `since` when they are Unhealthy.',
    opaque: true,
  }),
  approvals: z
    .array(z.strictObject({ version: z.string().max(16), stage: z.string().max(63) }))
    .max(100)
    .optional()
    .describe('Written by an approver: a `version`, and the `stage` that it may enter.'),
  conditions: fields.conditions,
  ...fields.lifecycleStatus,
});

const schema = z.strictObject({ spec, status: status.optional() });

export type FleetUpgrade = ObjectOf<typeof schema>;
export type MaintenanceWindow = z.output<typeof window>;
export type ClusterGroup = z.output<typeof group>;

export const fleetUpgrades: Kind<FleetUpgrade, 'FleetUpgrade'> = {
  apiVersion: 'slipway.dev/v1alpha1',
  kind: 'FleetUpgrade',
  plural: 'fleetupgrades',
  namespaced: false,
  description: 'Takes selected clusters to a Kubernetes version, in stages.',
  columns: [
    column('Version', '.spec.version'),
    column('Phase', '.status.phase'),
    column('Stage', '.status.stage'),
    wide(messageColumn),
    ageColumn,
  ],
  schema,
};
