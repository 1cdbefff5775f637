import { randomUUID } from 'node:crypto';
import type { Client } from '@temporalio/client';
import pLimit from 'p-limit';
import {
  GRPC,
  grpcCodeOf,
  howToRegister,
  ignoreMissing,
  withDeadline,
} from '../../temporal/connection.ts';
import { ACCOUNT_CHECK, queues, SEARCH_ATTRIBUTES } from '../../temporal/contract.ts';
import type { accountCheck } from '../../workflows/account-check.ts';
import { cloudAccounts } from '../api/cloud-account.ts';
import { messageOf } from '../domain/failures.ts';
import { count, listed, truncate } from '../domain/text.ts';
import type { KubeClient } from '../kube/client.ts';
import { examine, type Finding } from './doctor-finding.ts';

const QUEUE_TYPES = { workflows: 1, activities: 2 };
/** A worker's poll lasts a minute, and Temporal lists it for five. */
const POLL_FRESH_MS = 90_000;
const MOST_RUNS = 2000;
const FAILING_FROM_ATTEMPT = 3;

export async function checkTemporal(
  temporal: Client,
  address: string,
): Promise<{ findings: Finding[]; hasWorkers: boolean }> {
  const { namespace } = temporal.options;
  const server = await examine('Temporal', async () => {
    await withDeadline(temporal, () =>
      temporal.workflowService.describeNamespace({ namespace }),
    ).catch((error: unknown) => {
      throw new Error(
        grpcCodeOf(error) === GRPC.NOT_FOUND
          ? `${address} has no namespace ${namespace}; create it, or set TEMPORAL_NAMESPACE`
          : `cannot use ${address} (${messageOf(error)}); check TEMPORAL_ADDRESS, TEMPORAL_TLS_* and TEMPORAL_API_KEY`,
      );
    });
    return `namespace ${namespace} at ${address}`;
  });
  if (!server.isWell) return { findings: [server], hasWorkers: false };
  const [attributes, workers, runs] = await Promise.all([
    examine('Search attributes', () => checkAttributes(temporal)),
    examine('Workers', () => checkQueues(temporal)),
    examine('Workflows', () => checkRuns(temporal)),
  ]);
  return { findings: [server, attributes, workers, runs], hasWorkers: workers.isWell };
}

/** By a query, which Temporal Cloud allows where it refuses to list them. */
async function checkAttributes(temporal: Client): Promise<string> {
  const query = Object.values(SEARCH_ATTRIBUTES)
    .map((name) => `${name} = 'doctor'`)
    .join(' AND ');
  await withDeadline(temporal, () => temporal.workflow.count(query)).catch((error: unknown) => {
    throw grpcCodeOf(error) === GRPC.INVALID_ARGUMENT
      ? new Error(`some are missing; start the watcher, or ${howToRegister(temporal)}`)
      : error;
  });
  return 'registered';
}

async function checkQueues(temporal: Client): Promise<string> {
  const workersOn = async (name: string): Promise<number> => {
    const { pollers } = await withDeadline(temporal, () =>
      temporal.workflowService.describeTaskQueue({
        namespace: temporal.options.namespace,
        taskQueue: { name },
        taskQueueType: name === queues.lifecycles ? QUEUE_TYPES.workflows : QUEUE_TYPES.activities,
      }),
    );
    return pollers.filter(
      ({ lastAccessTime }) => Number(lastAccessTime?.seconds) * 1000 > Date.now() - POLL_FRESH_MS,
    ).length;
  };
  const names = Object.values(queues);
  const counts = await Promise.all(names.map(workersOn));
  const idle = names.filter((_, index) => counts[index] === 0);
  if (idle.length > 0) {
    throw new Error(
      `none polls ${listed(idle)}; start "slipway worker" with the same TEMPORAL_* settings, or read its log`,
    );
  }
  return `${Math.min(...counts)} or more on each queue`;
}

async function checkRuns(temporal: Client): Promise<string> {
  const open: string[] = [];
  for await (const { workflowId } of temporal.workflow.list({
    query: `ExecutionStatus = 'Running' AND TaskQueue = '${queues.lifecycles}'`,
  })) {
    if (open.push(workflowId) === MOST_RUNS) break;
  }
  const attempts = await pLimit(8).map(open, async (id) => {
    const run = await withDeadline(temporal, () =>
      temporal.workflow.getHandle(id).describe(),
    ).catch(ignoreMissing);
    return run?.raw.pendingWorkflowTask?.attempt ?? 0;
  });
  const failing = open.filter((_, index) => (attempts[index] ?? 0) >= FAILING_FROM_ATTEMPT);
  if (!failing[0]) {
    return `of ${count(open.length, 'open run')}, none has a task that keeps failing`;
  }
  const { events } = await temporal.workflow.getHandle(failing[0]).fetchHistory();
  const cause = events?.findLast((event) => event.workflowTaskFailedEventAttributes)
    ?.workflowTaskFailedEventAttributes?.failure?.message;
  throw new Error(
    `the tasks of ${listed(failing)} keep failing (${truncate(cause ?? 'they time out', 300)}); run one release on all workers, or terminate those runs, and the watcher starts them afresh`,
  );
}

export async function checkAccounts(hub: KubeClient, temporal: Client): Promise<Finding[]> {
  return pLimit(8).map(await hub.list(cloudAccounts), ({ metadata: { name } }) =>
    examine(`CloudAccount ${name}`, async () => {
      const { isWell, message } = await temporal.workflow
        .execute<typeof accountCheck>(ACCOUNT_CHECK, {
          workflowId: `cloudaccount/${name}/check-${randomUUID().slice(0, 8)}`,
          taskQueue: queues.lifecycles,
          workflowExecutionTimeout: '45s',
          args: [name],
        })
        .catch((error: unknown) => {
          throw new Error(
            `no worker has answered for it (${messageOf(error)}); check that the workers are up, and can reach the platform`,
          );
        });
      if (!isWell) throw new Error(message);
      return message;
    }),
  );
}
