import { setTimeout as sleep } from 'node:timers/promises';
import { Context } from '@temporalio/activity';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { expect, onTestFinished, test } from 'vitest';
import { projectPath } from '../support/cli.ts';
import { folder, temporal, unique } from '../support/sandbox.ts';

test('a cancelled first try has ended before the next one starts', async () => {
  Runtime.install({ logger: new DefaultLogger('ERROR'), shutdownSignals: [] });
  const connection = await NativeConnection.connect({ address: folder.info.temporal.address });
  onTestFinished(() => connection.close());
  const writes = [];
  async function syncMembers(pass) {
    // Like a request that is already on its way, it lands some time after the cancellation.
    if (pass === 'first') await Context.current().cancelled.catch(() => sleep(500));
    writes.push(pass);
  }
  const taskQueue = unique('cancellation');
  const worker = await Worker.create({
    connection,
    taskQueue,
    workflowsPath: projectPath('test/support/cancelling-workflow.ts'),
    activities: { syncMembers },
  });
  await worker.runUntil(
    temporal.workflow.execute('cancelling', {
      taskQueue,
      workflowId: taskQueue,
      workflowTaskTimeout: '2s',
    }),
  );
  expect(writes).toEqual(['first', 'second']);
});
