// Finds and ends the runs that another build of Slipway left open.
import type { Client } from '@temporalio/client';
import { required } from '../src/common/failures.ts';
import { ignoreMissing, withDeadline } from './connection.ts';
import { buildOfQueue, QUEUE_OF_0_3, queuesOf } from './contract.ts';

export interface OpenRun {
  workflowId: string;
  runId: string;
  build: string;
  isChild: boolean;
}

const PAGE_SIZE = 1000;

/** Runs are selected by task queue, which leaves out those of other applications in the same namespace. */
export async function listRunsOfOtherBuilds(temporal: Client, current: string): Promise<OpenRun[]> {
  const query = [
    "ExecutionStatus = 'Running'",
    `(TaskQueue = '${QUEUE_OF_0_3}' OR TaskQueue STARTS_WITH '${queuesOf('').lifecycles}')`,
    `TaskQueue != '${queuesOf(current).lifecycles}'`,
  ].join(' AND ');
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

/** The run is named by its run id, since another watcher may have started its successor already. */
export async function endRun(temporal: Client, run: OpenRun, current: string): Promise<void> {
  const reason = `This run belongs to Slipway build ${run.build}, and build ${current} is now installed. A new run takes up its work.`;
  await withDeadline(temporal, () =>
    temporal.workflow.getHandle(run.workflowId, run.runId).terminate(reason),
  ).catch(ignoreMissing);
}
