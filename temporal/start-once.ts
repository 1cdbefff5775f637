import type { Client } from '@temporalio/client';
import type { Priority } from '@temporalio/common';
import { buildOfClient, withDeadline } from './connection.ts';
import { queuesOf, WORKFLOW_TASK_TIMEOUT } from './contract.ts';

/** Starts a short workflow that is no object's lifecycle. Does nothing if one with this id is running. */
export async function startOnce(
  temporal: Client,
  workflow: string,
  options: { workflowId: string; priority: Priority; args: unknown[] },
): Promise<void> {
  await withDeadline(temporal, () =>
    temporal.workflow.start(workflow, {
      ...options,
      workflowIdConflictPolicy: 'USE_EXISTING',
      taskQueue: queuesOf(buildOfClient(temporal)).lifecycles,
      workflowTaskTimeout: WORKFLOW_TASK_TIMEOUT,
    }),
  );
}
