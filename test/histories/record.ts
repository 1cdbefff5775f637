// Records histories for the replay test from a sandbox that the stories have run on:
//   node test/histories/record.ts SANDBOX_FOLDER RELEASE
import { writeFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { historyToJSON } from '@temporalio/common/proto-utils';
import { SandboxFolder } from '../../src/sandbox/folder.ts';
import { connect } from '../../temporal/connection.ts';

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

// Of the runs that took the same kinds of step, one is enough.
const byShape = new Map();
for await (const { type, workflowId, runId } of temporal.workflow.list()) {
  const history = await temporal.workflow.getHandle(workflowId, runId).fetchHistory();
  const steps = history.events.map(
    (event) =>
      `${event.eventType} ${event.activityTaskScheduledEventAttributes?.activityType.name}`,
  );
  const shape = [type, ...[...new Set(steps)].toSorted((a, b) => a.localeCompare(b))].join();
  byShape.set(shape, { workflowId, history: JSON.parse(historyToJSON(history), scrubbed) });
}
writeFileSync(
  new URL(`${release}.json.gz`, import.meta.url),
  gzipSync(JSON.stringify([...byShape.values()])),
);
console.log(`Recorded ${byShape.size} histories`);
await temporal.connection.close();
