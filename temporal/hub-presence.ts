// Two hubs in one Temporal namespace would take each other's tasks and end each other's runs. So each
// hub shows that it is there by polling a task queue that never has tasks. That costs no Action and
// leaves no mark behind, so a hub that is restored elsewhere can use the namespace of its predecessor.
import type { Client } from '@temporalio/client';
import { GRPC, grpcCodeOf, longPoll } from './connection.ts';
import { fetchRecentPollers, type Poller } from './pollers.ts';

/** All builds use this queue, so its name cannot change. */
const QUEUE = 'slipway-hub';
const PRESENCE_POLL_MS = 15_000;
const PRESENCE_FRESH_MS = 3 * PRESENCE_POLL_MS;

/** Polls once, which takes `PRESENCE_POLL_MS`. `temporal` must come from `connectForLongPolls`. */
export async function announceHub(
  temporal: Client,
  hubId: string,
  signal: AbortSignal,
): Promise<void> {
  const poll = (): Promise<unknown> =>
    temporal.workflowService.pollActivityTaskQueue({
      namespace: temporal.options.namespace,
      taskQueue: { name: QUEUE },
      identity: hubId,
    });
  try {
    await longPoll(temporal, poll, { signal, timeoutMs: PRESENCE_POLL_MS });
  } catch (error) {
    if (grpcCodeOf(error) !== GRPC.DEADLINE_EXCEEDED) throw error;
  }
}

/**
 * The hub that has the namespace, if that is not `hubId`. A hub announces itself only while it finds no
 * other. If two begin at the same moment, the one with the lower id stays.
 */
export async function fetchOtherHub(temporal: Client, hubId: string): Promise<Poller | undefined> {
  const hubs = await fetchRecentPollers(temporal, QUEUE, 'activities', PRESENCE_FRESH_MS);
  const [holder] = hubs.toSorted((a, b) => (a.identity < b.identity ? -1 : 1));
  return holder?.identity === hubId ? undefined : holder;
}

/**
 * What one process knows of another hub in its namespace. A hub that had already stopped is forgotten
 * with its last poll. One that was seen at work is never forgotten, so that a hub with a wrong setting
 * does not take the namespace while the other is being upgraded.
 */
export class OtherHub {
  #firstSeen?: Poller;
  #wasSeenAtWork = false;

  /** Takes the latest result of `fetchOtherHub`. Returns the hub that keeps this process from working. */
  update(latest: Poller | undefined): Poller | undefined {
    if (this.#wasSeenAtWork) return this.#firstSeen;
    if (!latest) return (this.#firstSeen = undefined);
    this.#firstSeen ??= latest;
    // The last poll of a hub that has died may be recorded once more when it ends.
    this.#wasSeenAtWork = latest.polledAt > this.#firstSeen.polledAt + 2 * PRESENCE_POLL_MS;
    return this.#firstSeen;
  }
}

export const describeOtherHub = ({ options }: Client, { identity }: Poller): string =>
  `Temporal namespace ${options.namespace} is used by another hub, whose namespace kube-system has the UID ${identity}; give this hub a Temporal namespace of its own. If this hub replaces that one, stop the workers and watchers of that hub, and then restart those of this one`;
