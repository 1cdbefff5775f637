// Release 0.3.0 does not read the build record, and so never stands down. A watcher waits for it to go.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { WorkflowFailedError, type Client } from '@temporalio/client';
import { clusters } from '../../src/api/cluster.ts';
import { SYSTEM_NAMESPACE } from '../../src/api/names.ts';
import { messageOf } from '../../src/common/failures.ts';
import { BUILD_RECORD } from '../../src/install/build-record.ts';
import { configMaps, leases } from '../../src/kube/builtin.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { ignoring } from '../../src/kube/errors.ts';
import { withDeadline } from '../../temporal/connection.ts';
import { QUEUE_OF_0_3, workflowTypes } from '../../temporal/contract.ts';
import { fetchRecentPollers } from '../../temporal/pollers.ts';
import type { ProcessContext } from '../process-context.ts';
import { whenAvailable } from '../when-available.ts';

/**
 * Says that 0.3.0 has gone, so that heartbeats from then on are not taken for its own. It names the
 * UID of the build record, which a rollback to 0.3.0 deletes.
 */
const TAKEOVER = { namespace: SYSTEM_NAMESPACE, name: 'slipway-takeover' };

const CHECK_INTERVAL_MS = 2000;
/** Time for a worker to finish the steps in hand, and for a slow probe. */
const GRACE_MS = 10_000;

/** When 0.3.0 was last active, by other machines' clocks. Undefined if that was too long ago to count. */
interface LastActivity {
  polledAt?: number;
  probedAt?: number;
}

/** Returns once no worker or watcher of 0.3.0 runs. `onWaiting` is called if that is not at once. */
export async function takeOver(
  temporal: Client,
  context: ProcessContext,
  { probeIntervalMs, onWaiting }: { probeIntervalMs: number; onWaiting: () => void },
): Promise<void> {
  const { log, signal } = context;
  const hub = context.hub.until(signal);
  const quietMs = 2 * probeIntervalMs + GRACE_MS;
  let last: LastActivity | undefined;
  let quietSince = Date.now();
  let isWaiting = false;

  for (;;) {
    try {
      const activity = await fetchLastActivity(hub, temporal, quietMs);
      if (!activity.polledAt && !activity.probedAt) break;
      if (!isWaiting) {
        log.warn('waiting for the workers and watchers of release 0.3.0 to stop');
        onWaiting();
        isWaiting = true;
      }
      if (!last || hasAdvanced(last, activity)) quietSince = Date.now();
      last = activity;
      const isHalfway = Date.now() - quietSince >= quietMs / 2;
      if (isHalfway && activity.polledAt && (await hasLiveWorker(temporal, quietMs / 2, signal))) {
        quietSince = Date.now();
      } else if (Date.now() - quietSince >= quietMs) {
        if (!hasAdvanced(last, await fetchLastActivity(hub, temporal, quietMs))) break;
      }
    } catch (error) {
      signal.throwIfAborted();
      log.warn({ error: messageOf(error) }, 'could not tell whether release 0.3.0 still runs');
      // An outage silences 0.3.0 too.
      last = undefined;
    }
    await sleep(CHECK_INTERVAL_MS, undefined, { signal });
  }
  await whenAvailable('the hub', () => recordTakeover(hub), context);
}

const hasAdvanced = (before: LastActivity, after: LastActivity): boolean =>
  (after.polledAt ?? 0) > (before.polledAt ?? 0) || (after.probedAt ?? 0) > (before.probedAt ?? 0);

/** A worker shows by its polls, and a watcher by the heartbeats that it writes. */
async function fetchLastActivity(
  hub: KubeClient,
  temporal: Client,
  quietMs: number,
): Promise<LastActivity> {
  const pollers = await fetchRecentPollers(temporal, QUEUE_OF_0_3, 'workflows');
  const fleet = (await hub.list(clusters).catch(ignoring(404))) ?? [];
  // Read last, since another watcher records its takeover before it writes a heartbeat.
  const { isRecorded } = await fetchTakeover(hub);
  // A Cluster without a workflow id is another product's, and so is its heartbeat.
  const heartbeats = fleet
    .filter(({ status }) => !isRecorded && status?.workflowId)
    .flatMap(({ status }) =>
      status?.lastKeepAliveTime ? Date.parse(status.lastKeepAliveTime) : [],
    )
    .filter((time) => time > Date.now() - quietMs);
  const newest = (times: number[]): number | undefined =>
    times.length > 0 ? Math.max(...times) : undefined;
  return {
    polledAt: newest(pollers.map(({ polledAt }) => polledAt)),
    probedAt: newest(heartbeats),
  };
}

/**
 * An idle worker polls once a minute, and Temporal goes on listing one that has stopped. To tell
 * them apart, this starts a run for a Cluster that cannot exist, which a live worker ends at once.
 */
async function hasLiveWorker(
  temporal: Client,
  timeoutMs: number,
  signal: AbortSignal,
): Promise<boolean> {
  const run = await withDeadline(temporal, () =>
    temporal.workflow.start(workflowTypes.Cluster, {
      workflowId: `takeover/${randomUUID()}`,
      staticSummary: 'Is a worker of release 0.3.0 still running?',
      taskQueue: QUEUE_OF_0_3,
      workflowExecutionTimeout: timeoutMs,
      args: [{ kind: 'Cluster', name: 'no_such_cluster' }],
    }),
  );
  try {
    await withDeadline(
      temporal,
      () => temporal.withAbortSignal(signal, () => run.result()),
      timeoutMs + GRACE_MS,
    );
    return true;
  } catch (error) {
    if (error instanceof WorkflowFailedError) return false;
    throw error;
  }
}

async function fetchTakeover(hub: KubeClient): Promise<{ isRecorded: boolean; uid?: string }> {
  const [record, lease] = await Promise.all([
    hub.get(configMaps, BUILD_RECORD),
    hub.get(leases, TAKEOVER),
  ]);
  const uid = record?.metadata.uid;
  return { isRecorded: uid !== undefined && lease?.spec?.holderIdentity === uid, uid };
}

async function recordTakeover(hub: KubeClient): Promise<void> {
  const { isRecorded, uid } = await fetchTakeover(hub);
  if (isRecorded) return;
  const earlier = await hub.get(leases, TAKEOVER);
  const lease = { metadata: earlier?.metadata ?? TAKEOVER, spec: { holderIdentity: uid } };
  // A conflict means that another watcher has just written the same.
  await (earlier ? hub.replace(leases, lease) : hub.create(leases, lease)).catch(ignoring(409));
}
