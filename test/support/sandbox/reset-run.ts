import { randomUUID } from 'node:crypto';
import { expect } from 'vitest';
import { eventually, temporal } from './sandbox.ts';

async function findStep(workflowId, runId, summary) {
  const { events } = await temporal.workflow.getHandle(workflowId, runId).fetchHistory();
  const step = events.findIndex(({ userMetadata }) =>
    Buffer.from(userMetadata?.summary?.data ?? '')
      .toString()
      .startsWith(`"${summary}`),
  );
  return { events, step };
}

/** The id of the newest run that took this step. A later run may have found nothing to do. */
export const runThatTook = (workflowId, summary) =>
  eventually(async () => {
    for await (const { runId } of temporal.workflow.list({
      query: `WorkflowId = '${workflowId}'`,
    })) {
      if ((await findStep(workflowId, runId, summary)).step > 0) return runId;
    }
    expect.fail(`no run has a step "${summary}"`);
  });

/** Resets a run, by default the latest, to just before the step whose summary starts with `summary`. */
export async function resetTo(workflowId, summary, earlierRunId) {
  const { runId } = await temporal.workflow.getHandle(workflowId, earlierRunId).describe();
  const { events, step } = await findStep(workflowId, runId, summary);
  expect(step, `the run has a step "${summary}"`).toBeGreaterThan(0);
  const { eventId } = events
    .slice(0, step)
    .findLast((event) => event.workflowTaskCompletedEventAttributes);
  const request = {
    namespace: 'default',
    workflowExecution: { workflowId, runId },
    workflowTaskFinishEventId: eventId,
    reason: 'test',
    requestId: randomUUID(),
  };
  await temporal.workflowService.resetWorkflowExecution(request);
}
