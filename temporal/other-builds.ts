// Finds and ends the runs that another build of Slipway left open.
import type { Client } from '@temporalio/client';
import { ignoreMissing, withDeadline } from './connection.ts';
import { QUEUE_OF_0_3, queuesOf } from './contract.ts';
import { listOpenRuns, type OpenRun } from './open-runs.ts';

/** Runs are selected by task queue, which leaves out those of other applications in the same namespace. */
export function listRunsOfOtherBuilds(temporal: Client, current: string): Promise<OpenRun[]> {
  const filter = [
    `(TaskQueue = '${QUEUE_OF_0_3}' OR TaskQueue STARTS_WITH '${queuesOf('').lifecycles}')`,
    `TaskQueue != '${queuesOf(current).lifecycles}'`,
  ].join(' AND ');
  return listOpenRuns(temporal, filter);
}

/** The run is named by its run id, since another watcher may have started its successor already. */
export async function endRun(temporal: Client, run: OpenRun, current: string): Promise<void> {
  const reason = `This run belongs to Slipway build ${run.build}, and build ${current} is now installed. A new run takes up its work.`;
  await withDeadline(temporal, () =>
    temporal.workflow.getHandle(run.workflowId, run.runId).terminate(reason),
  ).catch(ignoreMissing);
}
