import { setInterval } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { Client } from '@temporalio/client';
import { clusters, type Cluster } from '../src/api/cluster.ts';
import { servedKinds } from '../src/api/install.ts';
import type { Resource } from '../src/kube/objects.ts';
import {
  connect,
  disconnect,
  howToRegister,
  registerSearchAttributes,
} from '../temporal/connection.ts';
import { Cache } from './cache.ts';
import { CopyMonitor } from './copy-monitor.ts';
import { FleetMetrics } from './fleet-metrics.ts';
import { Monitor, type MonitorOptions } from './monitor.ts';
import { Restarter } from './restarter.ts';
import { Signaller } from './signaller.ts';
import { whenAvailable, type Surroundings } from './startup.ts';
import { takeOver } from './takeover.ts';
import { VmMonitor } from './vm-monitor.ts';

export interface WatcherOptions extends MonitorOptions {
  resyncMs: number;
}

/** Turns changes on the hub into signals, and runs the monitor, until the signal aborts. */
export async function runWatcher(
  surroundings: Surroundings,
  options: WatcherOptions,
): Promise<void> {
  const { hub, build, log } = surroundings;
  const temporal = connect(surroundings.temporal, build);
  try {
    const served = await whenAvailable('the hub', () => servedKinds(hub), surroundings);
    const isRegistered = await whenAvailable(
      `Temporal at ${surroundings.temporal.address}`,
      () => registerSearchAttributes(temporal),
      surroundings,
    );
    if (!isRegistered) {
      log.warn(
        `Temporal does not let Slipway register search attributes; unless that is done, ${howToRegister(temporal)}`,
      );
    }
    await takeOver(temporal, surroundings, {
      probeIntervalMs: options.probeIntervalMs,
      // A rolling update stops the old pods only once the new ones are Ready.
      onWaiting: () => surroundings.onStarted?.(() => true),
    });
    await watch(temporal, served, surroundings, options);
  } finally {
    await disconnect(temporal);
  }
}

async function watch(
  temporal: Client,
  served: readonly Resource[],
  surroundings: Surroundings,
  options: WatcherOptions,
): Promise<void> {
  const { hub, build, log, signal } = surroundings;
  const restarter = new Restarter(temporal, surroundings);
  const monitor = new Monitor(surroundings, options);
  const copies = new CopyMonitor(temporal, surroundings);
  const cache = new Cache(hub, {
    log,
    signal,
    onChange(resource, before, after) {
      if (resource === clusters) monitor.onChange(before, after);
      metrics.onChange(resource, before, after);
      if (resource !== clusters || !isHeartbeat(before, after)) {
        signaller.onChange(resource, before, after);
        copies.onChange(resource, before, after);
      }
    },
  });
  const ready = Promise.withResolvers<void>();
  const signaller = new Signaller(cache, served, temporal, surroundings, ready.promise);
  const vms = new VmMonitor(cache, temporal, surroundings);
  const metrics = new FleetMetrics(cache, served);
  try {
    // A digest made from half-filled caches would wake every object.
    await cache.keep(served);
    surroundings.onStarted?.(() => served.every((resource) => cache.lagMs(resource) === 0));
    await restarter.sweep();
    signal.throwIfAborted();
    ready.resolve();
    log.info({ build, kinds: served.map(({ kind }) => kind) }, 'watcher started');
    signaller.resync();
    void vms.run(options.probeIntervalMs);
    for await (const _ of setInterval(options.resyncMs, undefined, { signal })) {
      cache.prune();
      copies.resync();
      signaller.resync();
      // A watcher of another build may have started a run in its last moments.
      await restarter.sweep();
    }
  } finally {
    metrics.close();
  }
}

/** Heartbeats are most of the hub's events, and no lifecycle depends on any but the first. */
function isHeartbeat(before: Cluster | undefined, after: Cluster | undefined): boolean {
  const essence = ({ metadata, spec, status }: Cluster): unknown => [
    { ...metadata, resourceVersion: undefined },
    spec,
    {
      ...status,
      lastKeepAliveTime: status?.lastKeepAliveTime !== undefined,
      failoverClock: status?.failoverClock?.startedAt,
    },
  ];
  return (
    before !== undefined &&
    after !== undefined &&
    isDeepStrictEqual(essence(before), essence(after))
  );
}
