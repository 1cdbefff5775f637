import { setFlagsFromString } from 'node:v8';
import { temporalSettings } from '../../../temporal/settings.ts';
import { whileCurrent } from '../../../workers/current-build.ts';
import type { ProcessContext } from '../../../workers/process-context.ts';
import { ownBuild } from '../../common/build.ts';
import { createLogger } from '../../common/log.ts';
import { openHub, type HubOptions } from '../hub/connection.ts';
import { interruption } from '../terminal/interruption.ts';

interface ServeOptions extends HubOptions {
  logLevel: string;
  adminNamespaces: string[];
  snapshotFolder?: string;
  listen?: { host?: string; port: number };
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

/** Runs the loops whenever this build is the current one. Ends when the process is told to stop or a loop fails. */
const serve =
  (...loops: Loop[]) =>
  async (options: ServeOptions): Promise<void> => {
    // On a large machine V8 grows each thread's young generation to 128 MB, and keeps it.
    setFlagsFromString('--semi-space-growth-factor=1');
    // V8 also lets the old generation grow to four times what is in use before it collects.
    setFlagsFromString('--heap-growing-percent=25');
    // A dependency of Temporal's SDK would print a plain-text warning among the JSON log lines.
    process.noDeprecation = true;
    const failure = new AbortController();
    const signal = AbortSignal.any([interruption(), failure.signal]);
    const own = ownBuild();
    const shared = {
      hub: openHub(options).hub,
      temporal: temporalSettings(process.env),
      log: createLogger(options.logLevel),
    };
    const readinessChecks = new Map<Loop, () => boolean>();
    if (options.listen) {
      const { serveEndpoints } = await import('../../../workers/endpoints.ts');
      await serveEndpoints(options.listen, () =>
        loops.every((loop) => readinessChecks.get(loop)?.()),
      );
    }
    await whileCurrent(own, { ...shared, signal }, async (build, stop) => {
      const runLoop = async (loop: Loop): Promise<void> => {
        const onStarted = (isReady: () => boolean): void => {
          readinessChecks.set(loop, () => !stop.aborted && isReady());
        };
        try {
          await loop({ ...shared, build, signal: stop, onStarted }, options);
        } catch (error) {
          if (!stop.aborted) failure.abort(error);
        }
      };
      await Promise.all(loops.map(runLoop));
    });
    failure.signal.throwIfAborted();
  };

export const worker = serve(workerLoop);
export const watcher = serve(watcherLoop);
export const run = serve(workerLoop, watcherLoop);
