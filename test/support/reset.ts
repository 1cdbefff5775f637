import { randomUUID } from 'node:crypto';
import { expect } from 'vitest';
import { temporal } from './sandbox.ts';

/** Resets a run, by default the latest, to just before the step whose summary starts like this. */
export async function resetTo(workflowId, summary, earlierRunId) {
  const { runId } = await temporal.workflow.getHandle(workflowId, earlierRunId).describe();
  const { events } = await temporal.workflow.getHandle(workflowId, runId).fetchHistory();
  const step = events.findIndex(({ userMetadata }) =>
    Buffer.from(userMetadata?.summary?.data ?? '')
      .toString()
      .startsWith(`"${summary}`),
  );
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
