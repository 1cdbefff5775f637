import { temporal } from './sandbox.ts';

/** The open runs that a query selects. */
export const listOpenRuns = (query) =>
  Array.fromAsync(temporal.workflow.list({ query: `ExecutionStatus = 'Running' AND ${query}` }));

/** Undefined unless the run was terminated. */
export async function fetchTerminationReason({ workflowId, runId }) {
  const { events } = await temporal.workflow.getHandle(workflowId, runId).fetchHistory();
  return events.at(-1).workflowExecutionTerminatedEventAttributes?.reason;
}
