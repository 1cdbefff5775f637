import type { Client } from '@temporalio/client';
import pLimit from 'p-limit';
import { GRPC, grpcCodeOf, withDeadline } from './connection.ts';
import { queuesOf, TRANSIENT } from './contract.ts';
import { listOpenRuns, type OpenRun } from './open-runs.ts';

const CALLS_IN_FLIGHT = 8;
/** `PENDING_ACTIVITY_STATE_SCHEDULED` in Temporal's API. */
const SCHEDULED = 1;

/** Fails the attempts that a dead worker had started, so that Temporal retries them before they time out. */
export async function failActivitiesOf(
  temporal: Client,
  build: string,
  identity: string,
): Promise<void> {
  const runs = await listOpenRuns(temporal, `TaskQueue = '${queuesOf(build).lifecycles}'`);
  await pLimit(CALLS_IN_FLIGHT).map(runs, (run) =>
    failActivitiesIn(temporal, run, identity).catch(ignoreEnded),
  );
}

async function failActivitiesIn(
  temporal: Client,
  { workflowId, runId }: OpenRun,
  identity: string,
): Promise<void> {
  const { workflowService } = temporal;
  const { namespace } = temporal.options;
  const { pendingActivities } = await withDeadline(temporal, () =>
    workflowService.describeWorkflowExecution({ namespace, execution: { workflowId, runId } }),
  );
  const failure = {
    message: `worker ${identity} stopped while it ran this step`,
    applicationFailureInfo: { type: TRANSIENT },
  };
  for (const { activityId, lastWorkerIdentity, state } of pendingActivities) {
    // An activity that waits for its next attempt still names the worker of the last one.
    if (lastWorkerIdentity !== identity || Number(state) === SCHEDULED) continue;
    const request = { namespace, workflowId, runId, activityId, failure };
    await withDeadline(temporal, () =>
      workflowService.respondActivityTaskFailedById(request),
    ).catch(ignoreEnded);
  }
}

function ignoreEnded(error: unknown): void {
  if (grpcCodeOf(error) !== GRPC.NOT_FOUND) throw error;
}
