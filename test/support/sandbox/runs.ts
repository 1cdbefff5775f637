import { temporal } from './sandbox.ts';

/** The open runs that a query selects. */
export const openRuns = (query) =>
  Array.fromAsync(temporal.workflow.list({ query: `ExecutionStatus = 'Running' AND ${query}` }));

/** Undefined unless the run was terminated. */
export async function terminationReasonOf({ workflowId, runId }) {
  const { events } = await temporal.workflow.getHandle(workflowId, runId).fetchHistory();
  return events.at(-1).workflowExecutionTerminatedEventAttributes?.reason;
}
