import { setInterval } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { Client } from '@temporalio/client';
import { lifecycles, memberKinds } from '../../activities/lifecycle-registry.ts';
import { approvals, openApprovals, type Approval } from '../../src/api/approval.ts';
import { cloudAccounts } from '../../src/api/cloud-account.ts';
import { clusters, type Cluster } from '../../src/api/cluster.ts';
import { distributions, type Distribution } from '../../src/api/distribution.ts';
import { harvesterMachines } from '../../src/api/harvester-machine.ts';
import { provisionedClusters, type ProvisionedCluster } from '../../src/api/provisioned-cluster.ts';
import { messageOf } from '../../src/common/failures.ts';
import { fetchServedKinds } from '../../src/install/installed-crds.ts';
import type { KubeObject, Resource } from '../../src/kube/objects.ts';
import { startAccessTask } from '../../temporal/access-tasks.ts';
import { startBackupTask } from '../../temporal/backup-tasks.ts';
import { connect, disconnect } from '../../temporal/connection.ts';
import {
  hasSearchAttributes,
  howToRegister,
  registerSearchAttributes,
} from '../../temporal/search-attributes.ts';
import { hasOpenRun, wake, wakeIfRunning } from '../../temporal/signals.ts';
import { startSourceCheck } from '../../temporal/source-checks.ts';
import { CopyMonitor } from '../monitors/copy-monitor.ts';
import { MemberMonitor, type MonitorOptions } from '../monitors/member-monitor.ts';
import { VmMonitor } from '../monitors/vm-monitor.ts';
import { WatcherGroup } from '../monitors/watcher-group.ts';
import type { ProcessContext } from '../process-context.ts';
import { Signaller } from '../signals/signaller.ts';
import { WorkQueue } from '../signals/work-queue.ts';
import { whenAvailable } from '../when-available.ts';
import { AccessDetector } from './access-detector.ts';
import { ApprovalDetector } from './approval-detector.ts';
import { serveBackupMetrics } from './backup-metrics.ts';
import { BackupScheduler } from './backup-scheduler.ts';
import { Cache } from './cache.ts';
import { FleetMetrics } from './fleet-metrics.ts';
import { InputDetector } from './input-detector.ts';
import { Restarter } from './restarter.ts';
import { SourceCheckTimers } from './source-check-timers.ts';
import { takeOver } from './takeover.ts';

export interface WatcherOptions extends MonitorOptions {
  resyncMs: number;
}

/** Turns changes on the hub into signals, and runs the monitors, until the signal aborts. */
export async function runWatcher(context: ProcessContext, options: WatcherOptions): Promise<void> {
  const { hub, build } = context;
  const temporal = connect(context.temporal, build);
  try {
    const served = await whenAvailable('the hub', () => fetchServedKinds(hub), context);
    await prepareSearchAttributes(temporal, context);
    await takeOver(temporal, context, {
      probeIntervalMs: options.probeIntervalMs,
      // A rolling update stops the old pods only once the new ones are Ready.
      onWaiting: () => context.onStarted?.(() => true),
    });
    const watched = served.map((kind) => (kind === approvals ? openApprovals : kind));
    await watch(temporal, watched, context, options);
  } finally {
    await disconnect(temporal);
  }
}

/** Never fails, because runs can do without the attributes. */
async function prepareSearchAttributes(temporal: Client, { log }: ProcessContext): Promise<void> {
  try {
    if (!(await hasSearchAttributes(temporal))) await registerSearchAttributes(temporal);
  } catch (error) {
    log.warn(
      { error: messageOf(error) },
      `could not register the search attributes, so runs may have none; to search for runs in Temporal's UI, ${howToRegister(temporal)}`,
    );
  }
}

async function watch(
  temporal: Client,
  served: readonly Resource[],
  context: ProcessContext,
  options: WatcherOptions,
): Promise<void> {
  const { hub, build, log, signal } = context;
  const queue = new WorkQueue(context);
  const signaller = new Signaller(queue, {
    wake: (subject, members) => wake(temporal, subject, members),
    wakeIfRunning: (subject) => wakeIfRunning(temporal, subject),
    hasOpenRun: (subject) => hasOpenRun(temporal, subject),
  });
  const cache = new Cache(hub, { log, signal, onChange });
  // Where another product serves a kind, Slipway may read its objects but must not look after them.
  const managed = Object.values(lifecycles).filter(
    ({ kind }) => served.includes(kind) || memberKinds.includes(kind),
  );
  const inputs = new InputDetector(context, { cache, lifecycles: managed, queue, signaller });
  const decisions = new ApprovalDetector(hub, { cache, lifecycles: managed, queue, signaller });
  const access = new AccessDetector(queue, (task) => startAccessTask(temporal, task));
  const backups = new BackupScheduler(cache, queue, (task) => startBackupTask(temporal, task));
  using _backupMetrics = serveBackupMetrics(cache);
  using sourceChecks = new SourceCheckTimers(queue, (check) => startSourceCheck(temporal, check));
  const copies = new CopyMonitor(context, queue, signaller);
  const vms = new VmMonitor(context, signaller);
  const leaving = new AbortController();
  const monitoring = { hub, log, signal: AbortSignal.any([signal, leaving.signal]) };
  const group: WatcherGroup = new WatcherGroup(
    { ...monitoring, hub: hub.urgently() },
    options,
    () => monitor.reassign(),
  );
  const monitor = new MemberMonitor(monitoring, options, group, (name, cluster) =>
    copies.onAssignment(name, cluster),
  );
  const restarter = new Restarter(temporal, context);
  const metrics = new FleetMetrics(cache, served);

  function onChange(
    resource: Resource,
    before: KubeObject | undefined,
    after: KubeObject | undefined,
  ): void {
    if (resource === openApprovals) {
      if (after) decisions.onChange(after as Approval);
      return;
    }
    if (resource === clusters) monitor.onChange(before, after);
    if (resource === provisionedClusters) {
      const [was, is] = [before, after] as (ProvisionedCluster | undefined)[];
      access.onChange(was, is);
      if (is) backups.onCluster(is);
      monitor.onProvisionedCluster(was, is);
    }
    metrics.onChange(resource, before, after);
    const object = after ?? before;
    if (!object || (resource === clusters && isHeartbeat(before, after))) return;
    if (resource === cloudAccounts) backups.onAccount(object.metadata.name);
    if (resource === distributions) {
      sourceChecks.onChange((object as Distribution).metadata, after as Distribution | undefined);
    }
    inputs.onChange(resource, object);
    copies.onChange(resource, before, after);
  }

  let membership: Promise<void> | undefined;
  try {
    // A digest made from half-filled caches would wake every object.
    await cache.watchAll(served);
    context.onStarted?.(() => served.every((resource) => cache.lagMs(resource) === 0));
    await restarter.sweep();
    signal.throwIfAborted();
    // Only now can this watcher do the work that the others will leave to it.
    membership = group.run();
    queue.start();
    log.info({ build, kinds: served.map(({ kind }) => kind) }, 'watcher started');
    inputs.resync();
    void vms.run(() => cache.objects(harvesterMachines).values(), options.probeIntervalMs);
    for await (const _ of setInterval(options.resyncMs, undefined, { signal })) {
      cache.prune();
      copies.resync();
      inputs.resync();
      decisions.resync();
      // A watcher of another build may have started a run in its last moments.
      await restarter.sweep();
    }
  } finally {
    metrics.close();
    leaving.abort();
    await membership;
  }
}

/** No lifecycle depends on any heartbeat but the first, on a short silence, or on the renewal of a failover clock. */
function isHeartbeat(before: Cluster | undefined, after: Cluster | undefined): boolean {
  const withoutHeartbeat = ({ metadata, spec, status }: Cluster): unknown => [
    { ...metadata, resourceVersion: undefined },
    spec,
    {
      ...status,
      lastKeepAliveTime: status?.lastKeepAliveTime !== undefined,
      silentSince: undefined,
      failoverClock: status?.failoverClock?.startedAt,
    },
  ];
  return (
    before !== undefined &&
    after !== undefined &&
    isDeepStrictEqual(withoutHeartbeat(before), withoutHeartbeat(after))
  );
}
