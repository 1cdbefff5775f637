// The workers of one test process. They start once, since loading the bundle takes a second.
import { randomUUID } from 'node:crypto';
import { Client, Connection } from '@temporalio/client';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { inject } from 'vitest';
import { wrapActivities } from '../../../activities/runtime/boundary.ts';
import { connectForLongPolls } from '../../../temporal/connection.ts';
import { queuesOf } from '../../../temporal/contract.ts';
import { Heartbeats } from '../../../workers/liveness/heartbeats.ts';

const { address, bundlePath } = inject('workflowServer');
const namespace = `process-${process.env.VITEST_POOL_ID}`;

export const queues = queuesOf(randomUUID());
export const temporal = new Client({ connection: Connection.lazy({ address }), namespace });

/** For each running test's id, the function that answers its activities. */
export const handlers = new Map();

Runtime.install({
  logger: new DefaultLogger('ERROR'),
  // The SDK's core would warn about each task of a run that is terminated at the end of its test.
  telemetryOptions: { logging: { filter: { core: 'ERROR', other: 'ERROR' } } },
  shutdownSignals: [],
});
const connection = await NativeConnection.connect({ address });

async function startWorker(proxy, options) {
  const fake = async ({ testId, ...call }, ...args) =>
    handlers.get(testId)?.({ ...call, proxy, args });
  const worker = await Worker.create({
    connection,
    namespace,
    // Temporal runs `default` for any type, so each activity keeps its real type in the history.
    activities: wrapActivities({ default: fake }),
    maxHeartbeatThrottleInterval: '20ms',
    ...options,
  });
  // It runs until Vitest ends the process.
  void worker.run();
}

const heartbeats = new Heartbeats(connectForLongPolls({ address, namespace }), {
  followAfterMs: 25,
});
const interceptors = { activity: [heartbeats.interceptor] };

await Promise.all([
  startWorker('local', {
    taskQueue: queues.lifecycles,
    workflowBundle: { codePath: bundlePath },
    enableNonLocalActivities: false,
    // A bug in a workflow fails the test at once. In production it fails only the workflow task.
    workflowFailureErrorTypes: { '*': ['Error'] },
  }),
  startWorker('members', { taskQueue: queues.members, interceptors }),
  startWorker('clouds', { taskQueue: queues.clouds, interceptors }),
]);
