// How a built cluster is changed and repaired, and how much a namespace may have.
import { z } from 'zod';
import * as fields from './fields.ts';
import { portion } from './rollout.ts';
import { withRules } from './rules.ts';

const seconds = (most: number): z.ZodOptional<z.ZodInt> => z.int().min(1).max(most).optional();

export const operations = z.strictObject({
  maxSurge: z
    .int()
    .min(1)
    .max(25)
    .optional()
    .describe('Extra workers while they are replaced. Default 1.'),
  joinTimeoutSeconds: seconds(2400).describe(
    'For a machine to join, and again to become healthy. Default 1200.',
  ),
  drainTimeoutSeconds: seconds(86_400).describe("For a machine's pods to leave. Default 1800."),
  repairAfterSeconds: seconds(604_800).describe(
    'How long a machine may be unhealthy. Default 300.',
  ),
  maxRepairsPerDay: z
    .int()
    .min(0)
    .max(500)
    .optional()
    .describe('0 switches repair off. Default 5.'),
  maxUnhealthy: portion(1)
    .optional()
    .describe(
      'With more unhealthy machines than this, none is repaired. A number, or a percentage that counts as at least 1. Default 30%.',
    ),
  ignoreRemovedAPIs: z
    .array(z.string().max(320))
    .max(100)
    .optional()
    .describe('APIs whose use does not stop an upgrade, as its refusal names them.'),
});

export const limit = withRules(
  z.strictObject({
    namespaces: z
      .array(fields.allowedNamespaces.element)
      .max(200)
      .describe('Each of these has the limit to itself. `*` means any.'),
    clusters: z.int().min(0).optional().describe('The most clusters.'),
    machines: z
      .int()
      .min(0)
      .optional()
      .describe('The most masters and workers in them. A surge does not count.'),
    autoApprove: z
      .boolean()
      .optional()
      .describe('Approves claims and update claims that stay within both.'),
  }),
  {
    cel: '!self.?autoApprove.orValue(false) || has(self.machines)',
    holds: ({ autoApprove, machines }) => !autoApprove || machines !== undefined,
    message: 'autoApprove would approve anything; set machines as well',
  },
);

export type Operations = z.output<typeof operations>;
export type Limit = z.output<typeof limit>;
