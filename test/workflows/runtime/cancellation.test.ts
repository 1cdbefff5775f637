import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { WORKFLOW_TASK_TIMEOUT } from '../../../temporal/contract.ts';
import { startWorkflow, untilCancelled } from '../../support/workflows/harness.ts';

test('a cancelled local activity has ended before the next one starts', async () => {
  const writes = [];
  async function tryAllMembers(pass) {
    // Like a request that is already on its way, the write lands some time after the cancellation.
    if (pass === 'first') await untilCancelled().catch(() => sleep(500));
    writes.push(pass);
  }
  const run = await startWorkflow('cancelling', [], {
    activities: { tryAllMembers },
    workflowTaskTimeout: WORKFLOW_TASK_TIMEOUT,
  });
  expect(await run.untilEnded()).toEqual({ status: 'Completed' });
  expect(writes).toEqual(['first', 'second']);
});
