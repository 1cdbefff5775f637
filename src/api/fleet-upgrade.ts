import { z } from 'zod';
import { rejections } from './approval.ts';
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
    .describe('The days on which the window opens. If unset, it opens every day.'),
  start: timeOfDay.describe('The time of day at which the window opens, such as `"22:00"`.'),
  end: timeOfDay.describe(
    'The time of day at which the window closes. If this is not later than `start`, the window closes on the next day.',
  ),
});

const spec = z.strictObject({
  version: fields.kubernetesVersion.describe(
    'The Kubernetes version to upgrade the clusters to. A cluster that already has a newer version is not changed.',
  ),
  clusters: clusterSelector
    .optional()
    .describe(
      `The clusters to upgrade, among those that Slipway built. If unset, all of those are upgraded. ${SELECTED_BY}`,
    ),
  stages: stages.meta({
    opaque: true,
    description:
      "The stages of the upgrade. They have the same fields as a Distribution's `spec.rollout.stages`.",
  }),
  maxFailures: portion(0)
    .default(0)
    .describe(
      'How many clusters may fail before the FleetUpgrade stops: a number, or a percentage of all selected clusters.',
    ),
  progressDeadlineSeconds: progressDeadline.describe(
    "Once a cluster's upgrade has begun, the cluster counts as failed if it, or an Application on it, is unhealthy for this many seconds.",
  ),
  windows: z
    .array(window)
    .min(1)
    .max(50)
    .optional()
    .describe(
      "Maintenance windows. A cluster's upgrade begins only while a window is open. If unset, an upgrade may begin at any time.",
    ),
  timeZone: z
    .string()
    .max(64)
    .default('UTC')
    .describe('The time zone of the windows, such as `Europe/Oslo`.'),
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
    .describe(
      'The phase of the FleetUpgrade. It stays `Complete` until the spec changes. It stays `Failed` until the spec changes or someone asks for a retry.',
    ),
  version: z
    .string()
    .optional()
    .describe('The target version to which the progress in this status refers.'),
  attempt: z
    .string()
    .optional()
    .describe(
      'A digest of the spec and of the retry and skip annotations. When it changes, a FleetUpgrade that is Complete or Failed is evaluated again.',
    ),
  passed: z.array(z.string()).optional().describe('The stages that the upgrade has passed.'),
  ...progress.pick({ stage: true, step: true, soakingSince: true, waitingFor: true, cause: true })
    .shape,
  clusters: z.array(group).optional().meta({
    description:
      'The state of each cluster. An entry lists the `names` of clusters that have the same `stage`, `state` and `message`. For Unhealthy clusters, `since` is when they became unhealthy.',
    opaque: true,
  }),
  approvals: z
    .array(z.strictObject({ version: z.string().max(16), stage: z.string().max(63) }))
    .max(100)
    .optional()
    .describe(
      'The decisions that Slipway has taken over from Approvals. Each allows the upgrade to one `version` to enter one `stage`.',
    ),
  rejections,
  gates: z.strictObject({ stages }).optional().meta({
    opaque: true,
    description:
      'The last accepted `stages`, if one of them has `requireApproval`. They apply for as long as an edit that weakens them waits for an approver.',
  }),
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
  description: 'A FleetUpgrade upgrades selected clusters to one Kubernetes version, in stages.',
  columns: [
    column('Version', '.spec.version'),
    column('Phase', '.status.phase'),
    column('Stage', '.status.stage'),
    wide(messageColumn),
    ageColumn,
  ],
  schema,
};
