// What a ProvisionedCluster's status says about a restore of its etcd from a snapshot.
import { z } from 'zod';
import * as fields from './fields.ts';

const snapshot = z
  .strictObject({ id: z.string(), time: fields.time, version: z.string() })
  .describe("The snapshot's `id`, the `time` when it was taken, and the cluster's `version` then.");

export const restoreRequest = z.strictObject({
  id: z.string().describe('The value of the annotation `slipway.dev/restore-snapshot`.'),
  state: z
    .enum(['Awaiting', 'Approved', 'Rejected', 'Refused'])
    .describe('An approver approves or rejects. Slipway refuses a snapshot that it cannot use.'),
  message: z.string().optional().describe('Why the request was rejected or refused.'),
  snapshot: snapshot.optional(),
  effects: z
    .strictObject({
      change: z.string(),
      summary: z.string(),
      details: z.string(),
      version: z.string(),
    })
    .optional()
    .meta({
      opaque: true,
      description:
        'What the restore would destroy, as its Approval shows it. If that changes, Slipway asks again.',
    }),
});

export const recovery = z.strictObject({
  request: z.string().describe('The `id` of the request that this restore answers.'),
  clusterUID: z
    .string()
    .describe(
      'The UID of the ProvisionedCluster on which it began. It goes on for no other, such as a copy from a backup of the hub.',
    ),
  snapshot,
  version: z.string().describe('The Kubernetes version of the restored control plane.'),
  master: z.string().describe('The name of the machine that starts from the snapshot.'),
  startedAt: fields.time.describe('When the restore began. Nothing is repaired until it ends.'),
  staleKubelets: z
    .array(z.string())
    .optional()
    .describe('The workers whose kubelets Slipway could not restart, and left to a person.'),
  finishedAt: fields.time.optional().describe('When the restored cluster was back in service.'),
});

export type RestoreRequest = z.output<typeof restoreRequest>;
export type Recovery = z.output<typeof recovery>;
