// Records histories for the replay test from a sandbox that the stories have run on:
//   node test/histories/record.ts SANDBOX_FOLDER RELEASE
// What the release's file holds already is kept.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { gunzipSync, gzipSync } from 'node:zlib';
import { historyToJSON } from '@temporalio/common/proto-utils';
import { SandboxFolder } from '../../src/sandbox/folder.ts';
import { connect } from '../../temporal/connection.ts';
import * as workflows from '../../workflows/index.ts';

const [root, release] = process.argv.slice(2);
if (!root || !release) throw new Error('usage: record.ts SANDBOX_FOLDER RELEASE');
const temporal = connect({
  address: new SandboxFolder(root).info.temporal.address,
  namespace: 'default',
});

/** What says something about the recording machine, and nothing about the workflow. */
const INCIDENTAL = new Set([
  'identity',
  'stackTrace',
  'workerControlTaskQueue',
  'binaryChecksum',
  'workerVersion',
]);
const scrubbed = (key, value) => {
  if (INCIDENTAL.has(key)) return undefined;
  return key === 'taskQueue' && value.normalName ? { name: value.normalName } : value;
};

const file = new URL(`${release}.json.gz`, import.meta.url);
const runs = existsSync(file) ? JSON.parse(gunzipSync(readFileSync(file)).toString()) : [];
for await (const { type, workflowId, runId } of temporal.workflow.list()) {
  if (!(type in workflows)) continue;
  const history = await temporal.workflow.getHandle(workflowId, runId).fetchHistory();
  // A replay would try to carry on with a task that is under way.
  if (history.events.at(-1).workflowTaskStartedEventAttributes) continue;
  runs.push({ workflowId, history: JSON.parse(historyToJSON(history), scrubbed) });
}

// Of the runs that took the same kinds of step, the first is enough.
function shapeOf({ history: { events } }) {
  const steps = events.map(
    (event) =>
      `${event.eventType} ${event.activityTaskScheduledEventAttributes?.activityType.name}`,
  );
  const { name } = events[0].workflowExecutionStartedEventAttributes.workflowType;
  return [name, ...[...new Set(steps)].toSorted((a, b) => a.localeCompare(b))].join();
}
const kept = [...Map.groupBy(runs, shapeOf).values()].map(([first]) => first);
writeFileSync(file, gzipSync(JSON.stringify(kept)));
console.log(`Recorded ${kept.length} histories`);
await temporal.connection.close();
