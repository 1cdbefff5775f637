import {
  NativeConnection,
  Worker,
  type WorkflowBundle,
  type WorkerOptions as TemporalWorkerOptions,
} from '@temporalio/worker';
import { createDependencies } from '../activities/dependencies.ts';
import { createActivities } from '../activities/index.ts';
import { fetchServedKinds } from '../src/install/installed-crds.ts';
import { queuesOf } from '../temporal/contract.ts';
import { bundleWorkflows } from './bundle.ts';
import { createLiveness, type Liveness } from './liveness/liveness.ts';
import { LocalTurns } from './local-turns.ts';
import type { ProcessContext } from './process-context.ts';
import { runTogether } from './run-together.ts';
import { installRuntime } from './sdk-runtime.ts';
import { whenAvailable } from './when-available.ts';

export interface WorkerOptions {
  adminNamespaces: readonly string[];
  snapshotFolder?: string;
}

/** Runs workflows and activities until the signal aborts. */
export async function runWorker(
  context: ProcessContext,
  { adminNamespaces, snapshotFolder }: WorkerOptions,
): Promise<void> {
  const { hub, build, log } = context;
  const { namespace: _, ...server } = context.temporal;
  await installRuntime(context);
  const workflowBundle = await bundleWorkflows({ withStackTraces: log.isLevelEnabled('debug') });
  // A worker that cannot use the hub would take tasks from those that can.
  await whenAvailable('the hub', () => fetchServedKinds(hub), context);
  const connection = await whenAvailable(
    `Temporal at ${server.address}`,
    () => NativeConnection.connect(server),
    context,
  );
  const dependencies = createDependencies(hub, adminNamespaces, snapshotFolder);
  const activities = createActivities(dependencies);
  const liveness = createLiveness(context);
  const workers: Worker[] = [];
  try {
    await liveness.during(async () => {
      const parts = { connection, workflowBundle, activities, liveness };
      try {
        for (const options of optionsOfWorkers(context, parts)) {
          workers.push(await Worker.create(options));
        }
      } catch (error) {
        // A worker holds on to its connection until it has run.
        await runTogether(workers, { signal: AbortSignal.abort() });
        throw error;
      }
      const isRunning = (worker: Worker): boolean => worker.getState() === 'RUNNING';
      context.onStarted?.(() => workers.every(isRunning) && liveness.reachesHub());
      log.info({ build }, 'worker started');
      await runTogether(workers, context);
    });
  } finally {
    dependencies.fleet.close();
    await dependencies.platformClients.close();
    await connection.close();
  }
  log.info('worker stopped');
}

interface WorkerParts {
  connection: NativeConnection;
  workflowBundle: WorkflowBundle;
  activities: ReturnType<typeof createActivities>;
  liveness: Liveness;
}

/** The SDK needs one worker for each task queue. */
function optionsOfWorkers(
  { build, temporal: { namespace } }: ProcessContext,
  { connection, workflowBundle, activities, liveness }: WorkerParts,
): TemporalWorkerOptions[] {
  const queues = queuesOf(build);
  const shared = {
    connection,
    namespace,
    identity: liveness.identity,
    shutdownGraceTime: '5s',
  } as const;
  const forActivities = {
    ...shared,
    interceptors: { activity: [liveness.interceptor] },
    // A heartbeat that is meant to fetch a cancellation must not be held back for long.
    maxHeartbeatThrottleInterval: '1s',
    maxConcurrentActivityTaskExecutions: 500,
  } as const satisfies Partial<TemporalWorkerOptions>;
  return [
    {
      ...shared,
      taskQueue: queues.lifecycles,
      workflowBundle,
      activities: activities.local,
      interceptors: { activity: [new LocalTurns().interceptor] },
      enableNonLocalActivities: false,
      // Different code can get the same build name, as when an image is pushed again under its tag. A run
      // that this code cannot replay then fails instead of hanging, and the watcher starts a new one.
      workflowFailureErrorTypes: { '*': ['NondeterminismError'] },
      maxCachedWorkflows: 1000,
      // More at once only makes each slower, until tasks time out and are done twice.
      maxConcurrentWorkflowTaskExecutions: 20,
      maxConcurrentWorkflowTaskPolls: 10,
      stickyQueueScheduleToStartTimeout: '1s',
    },
    { ...forActivities, taskQueue: queues.members, activities: activities.members },
    { ...forActivities, taskQueue: queues.clouds, activities: activities.clouds },
  ];
}
