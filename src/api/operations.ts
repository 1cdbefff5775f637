// The settings for changing and repairing a built cluster, and the limits of a namespace.
import { z } from 'zod';
import * as fields from './fields.ts';
import { portion } from './rollout.ts';
import { matching, withRules } from './rules.ts';

const seconds = (most: number): z.ZodOptional<z.ZodInt> => z.int().min(1).max(most).optional();

export const operations = z.strictObject({
  maxSurge: z
    .int()
    .min(1)
    .max(25)
    .optional()
    .describe('How many extra workers may exist while workers are being replaced. Defaults to 1.'),
  joinTimeoutSeconds: seconds(2400).describe(
    'How long a new machine may take to join the cluster. It then has the same time again to become healthy. Defaults to 1200.',
  ),
  drainTimeoutSeconds: seconds(86_400).describe(
    'How long the pods may take to leave a machine that is being removed. Defaults to 1800.',
  ),
  repairAfterSeconds: seconds(604_800).describe(
    'How long a machine must be unhealthy before Slipway replaces it. Defaults to 300.',
  ),
  maxRepairsPerDay: z
    .int()
    .min(0)
    .max(500)
    .optional()
    .describe(
      'How many machines of one cluster Slipway may replace as repairs within 24 hours. 0 turns repair off. Defaults to 5.',
    ),
  maxUnhealthy: portion(1)
    .optional()
    .describe(
      'If more machines than this are unhealthy, Slipway repairs none, because they probably share a cause. Give a number or a percentage. A percentage always allows at least one machine. Defaults to `30%`.',
    ),
  ignoreRemovedAPIs: z
    .array(z.string().max(320))
    .max(100)
    .optional()
    .describe(
      'APIs that may still be in use although the target version of an upgrade removes them. Write each as it appears in the `RemovedAPIsInUse` message.',
    ),
});

const amount = (what: string, example: string): z.ZodOptional<z.ZodString> =>
  matching(
    /^[1-9][0-9]*(Mi|Gi|Ti)$/,
    16,
    `must be a whole number of Mi, Gi or Ti, such as ${example}`,
  )
    .optional()
    .describe(`${what}, such as \`${example}\`.`);

const autoApproveSize = z.strictObject({
  instanceTypes: z
    .array(z.string().min(1).max(64))
    .max(100)
    .optional()
    .describe('AWS only: the instance types that need no approver.'),
  cpus: z
    .int()
    .min(1)
    .optional()
    .describe('On vSphere and Harvester: the most CPUs that a machine may have.'),
  memory: amount('On vSphere and Harvester: the most memory that a machine may have', '16Gi'),
  disk: amount('The most that the disks of one machine may add up to', '100Gi'),
});

export const limit = withRules(
  z.strictObject({
    namespaces: z
      .array(fields.allowedNamespaces.element)
      .max(200)
      .describe(
        'The namespaces to which this entry applies. Each namespace is counted separately. `*` matches every namespace.',
      ),
    clusters: z.int().min(0).optional().describe('The maximum number of clusters.'),
    machines: z
      .int()
      .min(0)
      .optional()
      .describe(
        'The maximum total of masters and workers in those clusters. Extra machines that exist only during a replacement do not count.',
      ),
    autoApprove: z
      .boolean()
      .optional()
      .describe(
        'Automatically approves claims and update claims that stay within `clusters`, `machines` and `autoApproveSize`. It requires `machines` to be set.',
      ),
    autoApproveSize: autoApproveSize
      .optional()
      .describe(
        "The machines that `autoApprove` covers, masters and workers alike. A request for any other waits for an approver. A field that is unset allows what a claim gets by default: on Harvester, that is the account's own template for the role.",
      ),
  }),
  {
    cel: '!self.?autoApprove.orValue(false) || has(self.machines)',
    holds: ({ autoApprove, machines }) => !autoApprove || machines !== undefined,
    message: 'autoApprove would approve anything without a limit on machines; set machines as well',
  },
);

export type Operations = z.output<typeof operations>;
export type Limit = z.output<typeof limit>;
