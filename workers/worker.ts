import {
  DefaultLogger,
  makeTelemetryFilterString,
  NativeConnection,
  Runtime,
  Worker,
  type WorkerOptions as TemporalWorkerOptions,
} from '@temporalio/worker';
import { createDependencies } from '../activities/dependencies.ts';
import { createActivities } from '../activities/index.ts';
import { messageOf } from '../src/common/failures.ts';
import type { Logger } from '../src/common/log.ts';
import { fetchServedKinds } from '../src/install/installed-crds.ts';
import { queuesOf } from '../temporal/contract.ts';
import { bundleWorkflows } from './bundle.ts';
import { createLiveness } from './liveness/liveness.ts';
import { LocalTurns } from './local-turns.ts';
import type { ProcessContext } from './process-context.ts';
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
  const { hub, build, log, signal } = context;
  const queues = queuesOf(build);
  const { namespace, ...server } = context.temporal;
  installRuntime(log);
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
  const workers = await Promise.all([
    Worker.create({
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
    }),
    Worker.create({ ...forActivities, taskQueue: queues.members, activities: activities.members }),
    Worker.create({ ...forActivities, taskQueue: queues.clouds, activities: activities.clouds }),
  ]);
  const stopped = new Promise<void>((resolve) =>
    signal.aborted ? resolve() : signal.addEventListener('abort', () => resolve()),
  );
  context.onStarted?.(() => workers.every((worker) => worker.getState() === 'RUNNING'));
  log.info({ build }, 'worker started');
  await liveness.during(() => Promise.all(workers.map((worker) => worker.runUntil(stopped))));
  dependencies.fleet.close();
  await dependencies.platformClients.close();
  await connection.close();
  log.info('worker stopped');
}

let isRuntimeInstalled = false;

/** Temporal allows one runtime for each process, and a worker may stop and start again within one. */
function installRuntime(log: Logger): void {
  if (isRuntimeInstalled) return;
  isRuntimeInstalled = true;
  const levels = {
    TRACE: 'trace',
    DEBUG: 'debug',
    INFO: 'debug',
    WARN: 'warn',
    ERROR: 'error',
  } as const;
  Runtime.install({
    shutdownSignals: [],
    logger: new DefaultLogger(
      log.isLevelEnabled('debug') ? 'DEBUG' : 'INFO',
      ({ level, message, meta = {} }) => {
        // This is expected on the two queues that have only activities.
        if (message.startsWith('No workflows registered')) return;
        const { error, taskToken: _, ...fields } = meta as Record<string, unknown>;
        // At level INFO only the activities' own lines are kept. The SDK's go to debug.
        log[level === 'INFO' && fields.sdkComponent === 'activity' ? 'info' : levels[level]](
          { ...fields, error: error === undefined ? undefined : messageOf(error) },
          message,
        );
      },
    ),
    telemetryOptions: {
      logging: { filter: makeTelemetryFilterString({ core: 'WARN', other: 'ERROR' }), forward: {} },
    },
  });
}
