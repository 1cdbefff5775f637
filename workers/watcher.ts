import { setInterval } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { clusters, type Cluster } from '../src/api/cluster.ts';
import { servedKinds } from '../src/api/install.ts';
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
import { Signaller } from './signaller.ts';
import { whenAvailable, type Surroundings } from './startup.ts';
import { VmMonitor } from './vm-monitor.ts';

export interface WatcherOptions extends MonitorOptions {
  resyncMs: number;
}

/** Turns changes on the hub into signals, and runs the monitor, until the signal aborts. */
export async function runWatcher(
  surroundings: Surroundings,
  options: WatcherOptions,
): Promise<void> {
  const { hub, log, signal } = surroundings;
  const temporal = connect(surroundings.temporal);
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
  const served = await whenAvailable('the hub', () => servedKinds(hub), surroundings);
  const ready = Promise.withResolvers<void>();
  const signaller = new Signaller(cache, served, temporal, surroundings, ready.promise);
  const vms = new VmMonitor(cache, temporal, surroundings);
  const metrics = new FleetMetrics(cache, served);
  const synced = cache.keep(served);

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
  // A digest made from half-filled caches would wake every object.
  await synced;
  ready.resolve();
  surroundings.onStarted?.(() => served.every((resource) => cache.lagMs(resource) === 0));
  log.info({ kinds: served.map(({ kind }) => kind) }, 'watcher started');
  try {
    signaller.resync();
    void vms.run(options.probeIntervalMs);
    for await (const _ of setInterval(options.resyncMs, undefined, { signal })) {
      cache.prune();
      copies.resync();
      signaller.resync();
    }
  } finally {
    await disconnect(temporal);
  }
}

/** Heartbeats are most of the hub's events, and no lifecycle depends on any but the first. */
function isHeartbeat(before: Cluster | undefined, after: Cluster | undefined): boolean {
  const essence = ({ metadata, spec, status }: Cluster): unknown => [
    { ...metadata, resourceVersion: undefined },
    spec,
    { ...status, lastKeepAliveTime: status?.lastKeepAliveTime !== undefined },
  ];
  return (
    before !== undefined &&
    after !== undefined &&
    isDeepStrictEqual(essence(before), essence(after))
  );
}
