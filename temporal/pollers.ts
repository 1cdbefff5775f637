import type { Client } from '@temporalio/client';
import { withDeadline } from './connection.ts';

const QUEUE_TYPES = { workflows: 1, activities: 2 };
/** A worker's poll lasts a minute, and Temporal lists it for five. */
const POLL_FRESH_MS = 90_000;

/** When each worker that may still be alive last polled a task queue, in milliseconds. */
export async function fetchRecentPolls(
  temporal: Client,
  name: string,
  type: keyof typeof QUEUE_TYPES,
): Promise<number[]> {
  const { pollers } = await withDeadline(temporal, () =>
    temporal.workflowService.describeTaskQueue({
      namespace: temporal.options.namespace,
      taskQueue: { name },
      taskQueueType: QUEUE_TYPES[type],
    }),
  );
  return pollers
    .map(({ lastAccessTime }) => Number(lastAccessTime?.seconds) * 1000)
    .filter((time) => time > Date.now() - POLL_FRESH_MS);
}
