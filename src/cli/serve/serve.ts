import { setFlagsFromString } from 'node:v8';
import { temporalSettings, type TemporalSettings } from '../../../temporal/settings.ts';
import { whileCurrent } from '../../../workers/current-build.ts';
import { serveEndpoints, type ListenAddress } from '../../../workers/endpoints.ts';
import type { ProcessContext } from '../../../workers/process-context.ts';
import { withLatestCredentials } from '../../../workers/temporal-credentials.ts';
import { TemporalGuard } from '../../../workers/temporal-guard.ts';
import { ownBuild } from '../../common/build.ts';
import { createLogger } from '../../common/log.ts';
import { openHub, type HubOptions } from '../hub/connection.ts';
import { interruption } from '../terminal/interruption.ts';
import { exitAfter } from './exit-deadline.ts';

/** Less than the 30 seconds after which Kubernetes kills a Pod, so that the log says why. */
const EXIT_DEADLINE_MS = 25_000;
/** For loops that stop in order to start again, as with new credentials. */
const RESTART_DEADLINE_MS = 120_000;

interface ServeOptions extends HubOptions {
  logLevel: string;
  adminNamespaces: string[];
  snapshotFolder?: string;
  listen?: ListenAddress;
  probeInterval: number;
  inventoryInterval: number;
  offlineAfter: number;
  resyncInterval: number;
}

type Loop = (context: ProcessContext, options: ServeOptions) => Promise<void>;

const workerLoop: Loop = async (context, options) => {
  const { runWorker } = await import('../../../workers/worker.ts');
  await runWorker(context, options);
};

const watcherLoop: Loop = async (context, options) => {
  const { runWatcher } = await import('../../../workers/watcher/watcher.ts');
  await runWatcher(context, {
    probeIntervalMs: options.probeInterval * 1000,
    inventoryIntervalMs: options.inventoryInterval * 1000,
    offlineAfterMs: options.offlineAfter * 1000,
    resyncMs: options.resyncInterval * 1000,
  });
};

/**
 * Runs the loops whenever this build is the current one and Temporal can be used. Ends when the
 * process is told to stop or a loop fails.
 */
const serve =
  (...loops: Loop[]) =>
  async (options: ServeOptions): Promise<void> => {
    tuneNode();
    const log = createLogger(options.logLevel);
    const failure = new AbortController();
    const signal = AbortSignal.any([interruption(), failure.signal]);
    exitAfter(signal, EXIT_DEADLINE_MS, log);
    const own = ownBuild();
    const { hub } = openHub(options);
    const readSettings = (): TemporalSettings => temporalSettings(process.env);
    // Malformed settings end the process at once, and not only when its build is installed.
    readSettings();

    const readinessChecks = new Map<Loop, () => boolean>();
    const isReady = (): boolean => loops.every((loop) => readinessChecks.get(loop)?.());
    const addMetrics = options.listen && (await serveEndpoints(options.listen, isReady));

    async function runLoop(
      loop: Loop,
      context: ProcessContext,
      guard: TemporalGuard,
    ): Promise<void> {
      const { signal: stop } = context;
      const onStarted = (isWorking: () => boolean): void => {
        readinessChecks.set(loop, () => !stop.aborted && guard.isUsable && isWorking());
      };
      const onFailed = (error: unknown): void => {
        if (!stop.aborted) failure.abort(error);
      };
      const cancelExit = exitAfter(stop, RESTART_DEADLINE_MS, log);
      try {
        await loop({ ...context, onStarted, onFailed, addMetrics }, options);
      } catch (error) {
        onFailed(error);
      } finally {
        cancelExit();
      }
    }

    await whileCurrent(own, { hub, log, signal }, (build, whileInstalled) =>
      withLatestCredentials(
        readSettings,
        { log, signal: whileInstalled },
        (temporal, whileValid) => {
          const shared = { hub, temporal, build, log };
          const guard = new TemporalGuard({ ...shared, signal: whileValid });
          return guard.run(async (stop) => {
            await Promise.all(
              loops.map((loop) => runLoop(loop, { ...shared, signal: stop }, guard)),
            );
          });
        },
      ),
    );
    failure.signal.throwIfAborted();
  };

function tuneNode(): void {
  // On a large machine V8 grows each thread's young generation to 128 MB, and keeps it.
  setFlagsFromString('--semi-space-growth-factor=1');
  // V8 also lets the old generation grow to four times what is in use before it collects.
  setFlagsFromString('--heap-growing-percent=25');
  // A dependency of Temporal's SDK would print a plain-text warning among the JSON log lines.
  process.noDeprecation = true;
}

export const worker = serve(workerLoop);
export const watcher = serve(watcherLoop);
export const run = serve(workerLoop, watcherLoop);
