import { setInterval } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { Client } from '@temporalio/client';
import { clusters, type Cluster } from '../../src/api/cluster.ts';
import { fetchServedKinds } from '../../src/install/installed-crds.ts';
import type { Resource } from '../../src/kube/objects.ts';
import { connect, disconnect } from '../../temporal/connection.ts';
import { howToRegister, registerSearchAttributes } from '../../temporal/search-attributes.ts';
import { CopyMonitor } from '../monitors/copy-monitor.ts';
import { MemberMonitor, type MonitorOptions } from '../monitors/member-monitor.ts';
import { VmMonitor } from '../monitors/vm-monitor.ts';
import type { ProcessContext } from '../process-context.ts';
import { whenAvailable } from '../when-available.ts';
import { Cache } from './cache.ts';
import { FleetMetrics } from './fleet-metrics.ts';
import { Signaller } from './input-detector.ts';
import { Restarter } from './restarter.ts';
import { takeOver } from './takeover.ts';

export interface WatcherOptions extends MonitorOptions {
  resyncMs: number;
}

/** Turns changes on the hub into signals, and runs the monitor, until the signal aborts. */
export async function runWatcher(context: ProcessContext, options: WatcherOptions): Promise<void> {
  const { hub, build, log } = context;
  const temporal = connect(context.temporal, build);
  try {
    const served = await whenAvailable('the hub', () => fetchServedKinds(hub), context);
    const isRegistered = await whenAvailable(
      `Temporal at ${context.temporal.address}`,
      () => registerSearchAttributes(temporal),
      context,
    );
    if (!isRegistered) {
      log.warn(
        `Temporal does not let Slipway register search attributes; unless that is done, ${howToRegister(temporal)}`,
      );
    }
    await takeOver(temporal, context, {
      probeIntervalMs: options.probeIntervalMs,
      // A rolling update stops the old pods only once the new ones are Ready.
      onWaiting: () => context.onStarted?.(() => true),
    });
    await watch(temporal, served, context, options);
  } finally {
    await disconnect(temporal);
  }
}

async function watch(
  temporal: Client,
  served: readonly Resource[],
  context: ProcessContext,
  options: WatcherOptions,
): Promise<void> {
  const { hub, build, log, signal } = context;
  const restarter = new Restarter(temporal, context);
  const monitor = new MemberMonitor(context, options);
  const copies = new CopyMonitor(temporal, context);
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
  const signaller = new Signaller(cache, served, temporal, context, ready.promise);
  const vms = new VmMonitor(cache, temporal, context);
  const metrics = new FleetMetrics(cache, served);
  try {
    // A digest made from half-filled caches would wake every object.
    await cache.keep(served);
    context.onStarted?.(() => served.every((resource) => cache.lagMs(resource) === 0));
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
