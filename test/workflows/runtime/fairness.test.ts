// The order in which Temporal hands out work that has queued up. The test takes the place of the worker.
import { randomUUID } from 'node:crypto';
import { Context } from '@temporalio/activity';
import { expect, inject, onTestFinished, test, vi } from 'vitest';
import { connect, disconnect, withDeadline } from '../../../temporal/connection.ts';
import { queuesOf } from '../../../temporal/contract.ts';
import { wake } from '../../../temporal/signals.ts';
import { times } from '../../support/heavy-input.ts';
import { startWorkflow, temporal } from '../../support/workflows/harness.ts';

const WORKFLOW_QUEUE = 1;

test("a namespace's run is handed out ahead of another namespace's flood", async () => {
  const { namespace } = temporal.options;
  const build = randomUUID();
  const watcher = connect({ address: inject('workflowServer').address, namespace }, build);
  onTestFinished(() => disconnect(watcher));
  const queue = { namespace, taskQueue: { name: queuesOf(build).lifecycles } };
  const { workflowService } = temporal;
  let woken = 0;
  async function wakeAll(team, count) {
    const subjects = times(count, (index) => ({ namespace: team, name: `${build}-${index}` }));
    await Promise.all(subjects.map((each) => wake(watcher, { kind: 'Distribution', ...each })));
    woken += count;
    await vi.waitFor(async () => {
      const request = { ...queue, taskQueueType: WORKFLOW_QUEUE, includeTaskQueueStatus: true };
      const { taskQueueStatus } = await workflowService.describeTaskQueue(request);
      expect(Number(taskQueueStatus.backlogCountHint)).toBe(woken);
    }, 30_000);
  }
  await wakeAll('busy', 20);
  await wakeAll('quiet', 1);

  const order = [];
  while (!order.includes('quiet')) {
    const { workflowExecution } = await withDeadline(temporal, () =>
      workflowService.pollWorkflowTaskQueue(queue),
    );
    order.push(workflowExecution.workflowId.split('/')[1]);
  }
  // This server has fairness turned off, so the five runs that came before the flood showed keep their place.
  expect(order).toEqual([...times(5, () => 'busy'), 'quiet']);
});

test.for([
  ["its run's priority", 0, 2],
  ['a lower priority beside many others of its run', 1000, 5],
])("an activity has %s, and its run's fairness key", async ([, siblings, priorityKey]) => {
  let priority;
  const run = await startWorkflow('callingMember', [siblings], {
    priority: { priorityKey: 2, fairnessKey: 'team' },
    activities: { converge: () => void (priority = Context.current().info.priority) },
  });
  await run.untilEnded();
  expect(priority).toMatchObject({ priorityKey, fairnessKey: 'team' });
});
