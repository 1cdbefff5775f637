import type { Client } from '@temporalio/client';
import { required } from '../src/common/failures.ts';
import { withDeadline } from './connection.ts';
import { buildOfQueue } from './contract.ts';

export interface OpenRun {
  workflowId: string;
  runId: string;
  build: string;
  isChild: boolean;
}

const PAGE_SIZE = 1000;

/** `filter` is a query in Temporal's visibility language. */
export async function listOpenRuns(temporal: Client, filter: string): Promise<OpenRun[]> {
  const query = `ExecutionStatus = 'Running' AND ${filter}`;
  const runs: OpenRun[] = [];
  let nextPageToken: Uint8Array | undefined;
  do {
    const request = {
      namespace: temporal.options.namespace,
      query,
      pageSize: PAGE_SIZE,
      nextPageToken,
    };
    const page = await withDeadline(temporal, () =>
      temporal.workflowService.listWorkflowExecutions(request),
    );
    for (const { execution, taskQueue, parentExecution } of page.executions) {
      runs.push({
        workflowId: required(execution?.workflowId, 'the id of a listed workflow'),
        runId: required(execution?.runId, 'the id of a listed run'),
        build: buildOfQueue(required(taskQueue, 'the task queue of a listed run')),
        isChild: Boolean(parentExecution?.workflowId),
      });
    }
    ({ nextPageToken } = page);
  } while (nextPageToken.length > 0);
  return runs;
}
