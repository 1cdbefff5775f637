import type { Client } from '@temporalio/client';
import { withDeadline } from './connection.ts';

const QUEUE_TYPES = { workflows: 1, activities: 2 };
/** A worker's poll lasts a minute, and Temporal lists it for five. */
const POLL_FRESH_MS = 90_000;

export interface Poller {
  identity: string;
  /** In milliseconds since the epoch. */
  polledAt: number;
}

/** Those who have polled a task queue so recently that they may still be alive. */
export async function fetchRecentPollers(
  temporal: Client,
  name: string,
  type: keyof typeof QUEUE_TYPES,
  freshMs = POLL_FRESH_MS,
): Promise<Poller[]> {
  const { pollers } = await withDeadline(temporal, () =>
    temporal.workflowService.describeTaskQueue({
      namespace: temporal.options.namespace,
      taskQueue: { name },
      taskQueueType: QUEUE_TYPES[type],
    }),
  );
  return pollers
    .map(({ identity, lastAccessTime }) => ({
      identity: identity ?? '',
      polledAt: Number(lastAccessTime?.seconds) * 1000,
    }))
    .filter(({ polledAt }) => polledAt > Date.now() - freshMs);
}
