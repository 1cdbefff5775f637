import { Context } from '@temporalio/activity';
import { expect, test, vi } from 'vitest';
import { buildOfQueue } from '../../../temporal/contract.ts';
import { failActivitiesOf } from '../../../temporal/orphaned-activities.ts';
import { startLifecycle, temporal, untilCancelled } from '../../support/workflows/harness.ts';
import { queues } from '../../support/workflows/workers.ts';

const start = (converge) =>
  startLifecycle(
    { kind: 'Distribution', namespace: 'team', name: 'web' },
    { workflowType: 'scriptedOnMember', inputs: 1, activities: { converge } },
  );

test.for([
  ['its inputs change', (run) => run.update({ inputs: 2 })],
  ['its run is terminated', (run) => run.handle.terminate()],
])('a running activity is cancelled when %s, at the cost of one heartbeat', async ([, end]) => {
  let heartbeat;
  const run = await start(() => {
    heartbeat ??= vi.spyOn(Context.current(), 'heartbeat');
    return untilCancelled();
  });
  const call = await run.untilCalled('converge');
  await end(run);
  await run.until(() => expect(call.outcome).toBe('cancelled'));
  expect(heartbeat).toHaveBeenCalledTimes(1);
});

test("the activities of a dead worker are retried at once, and no other worker's", async () => {
  const run = await start(untilCancelled);
  await run.untilCalled('converge');
  const fetchPending = async () => (await run.handle.describe()).raw.pendingActivities[0];
  const { lastWorkerIdentity } = await fetchPending();
  const query = `TaskQueue = '${queues.lifecycles}' AND ExecutionStatus = 'Running'`;
  const { runId } = await run.handle.describe();
  await run.until(async () =>
    expect((await temporal.workflow.count(`${query} AND RunId = '${runId}'`)).count).toBe(1),
  );
  const build = buildOfQueue(queues.lifecycles);

  await failActivitiesOf(temporal, build, 'another worker');
  expect(await fetchPending()).toMatchObject({ attempt: 1 });
  await failActivitiesOf(temporal, build, lastWorkerIdentity);
  expect(await fetchPending()).toMatchObject({ attempt: 2 });
  await run.untilCalled('converge', 2);
});
