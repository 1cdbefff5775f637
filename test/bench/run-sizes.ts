import { table } from '../../src/cli/terminal/output.ts';

const KB = 1024;

/** Prints the largest of a workflow's runs beside Temporal's limits. */
export async function reportOnRuns(temporal, workflowId, title, statusBytes) {
  const runs = await measureRuns(temporal, workflowId);
  const most = (field) => Math.max(...runs.map((run) => run[field]));
  const rows = [
    ['events in a run', most('events'), 51_200],
    ["a run's history, KB", most('bytes') / KB, 50 * KB],
    ['a payload, KB', most('payloadBytes') / KB, 2 * KB],
    ['status, KB', statusBytes / KB, 256],
  ];
  if (rows.some(([, largest, limit]) => largest >= limit)) process.exitCode = 1;
  const lines = rows.map(([what, largest, limit]) => [
    what,
    Math.ceil(largest),
    `${limit} ${largest < limit ? 'met' : 'missed'}`,
  ]);
  console.log(
    `\n${title}, in ${runs.length} runs\n\n${table([['', 'LARGEST', 'LIMIT'], ...lines])}`,
  );
}

async function measureRuns(temporal, workflowId) {
  const largestIn = (value) => {
    if (value instanceof Uint8Array) return value.length;
    return typeof value === 'object' && value !== null
      ? Object.values(value).reduce((most, each) => Math.max(most, largestIn(each)), 0)
      : 0;
  };
  const runs = [];
  for await (const { runId } of temporal.workflow.list({
    query: `WorkflowId = '${workflowId}'`,
  })) {
    const handle = temporal.workflow.getHandle(workflowId, runId);
    const [{ historySize }, { events }] = await Promise.all([
      handle.describe(),
      handle.fetchHistory(),
    ]);
    runs.push({ events: events.length, bytes: historySize, payloadBytes: largestIn(events) });
  }
  return runs;
}
