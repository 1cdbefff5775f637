import { randomUUID } from 'node:crypto';
import type { Client } from '@temporalio/client';
import pLimit from 'p-limit';
import { GRPC, grpcCodeOf, ignoreMissing, withDeadline } from '../../../temporal/connection.ts';
import { ACCOUNT_CHECK, queuesOf, SEARCH_ATTRIBUTES } from '../../../temporal/contract.ts';
import { fetchRecentPolls } from '../../../temporal/pollers.ts';
import { howToRegister } from '../../../temporal/search-attributes.ts';
import type { accountCheck } from '../../../workflows/clusters/account-check.ts';
import { cloudAccounts } from '../../api/cloud-account.ts';
import { messageOf } from '../../common/failures.ts';
import { countOf, formatList, truncate } from '../../common/text.ts';
import type { KubeClient } from '../../kube/client.ts';
import { checkBuild } from './build.ts';
import { runCheck, type CheckResult } from './check.ts';

const MOST_RUNS = 2000;
const FAILING_FROM_ATTEMPT = 3;

/** `record` is undefined if the hub could not be asked for the current build. */
export async function checkTemporal(
  temporal: Client,
  address: string,
  record: { build?: string } | undefined,
): Promise<{ findings: CheckResult[]; hasWorkers: boolean }> {
  const { namespace } = temporal.options;
  const server = await runCheck('Temporal', async () => {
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
  const findings = [server, await runCheck('Search attributes', () => checkAttributes(temporal))];
  if (record) findings.push(await runCheck('Build', () => checkBuild(temporal, record.build)));
  const build = record?.build;
  if (!build) return { findings, hasWorkers: false };
  const [workers, runs] = await Promise.all([
    runCheck('Workers', () => checkQueues(temporal, build)),
    runCheck('Workflows', () => checkRuns(temporal, build)),
  ]);
  return { findings: [...findings, workers, runs], hasWorkers: workers.isWell };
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

async function checkQueues(temporal: Client, build: string): Promise<string> {
  const queues = queuesOf(build);
  const workersOn = async (name: string): Promise<number> =>
    (
      await fetchRecentPolls(
        temporal,
        name,
        name === queues.lifecycles ? 'workflows' : 'activities',
      )
    ).length;
  const names = Object.values(queues);
  const counts = await Promise.all(names.map(workersOn));
  const idle = names.filter((_, index) => counts[index] === 0);
  if (idle.length > 0) {
    throw new Error(
      `none polls ${formatList(idle)}; start "slipway worker" of that build with the same TEMPORAL_* settings, or read its log`,
    );
  }
  return `${Math.min(...counts)} or more on each queue`;
}

async function checkRuns(temporal: Client, build: string): Promise<string> {
  const open: string[] = [];
  for await (const { workflowId } of temporal.workflow.list({
    query: `ExecutionStatus = 'Running' AND TaskQueue = '${queuesOf(build).lifecycles}'`,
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
    return `of ${countOf(open.length, 'open run')}, none has a task that keeps failing`;
  }
  const { events } = await temporal.workflow.getHandle(failing[0]).fetchHistory();
  const cause = events?.findLast((event) => event.workflowTaskFailedEventAttributes)
    ?.workflowTaskFailedEventAttributes?.failure?.message;
  throw new Error(
    `the tasks of ${formatList(failing)} keep failing (${truncate(cause ?? 'they time out', 300)}); terminate those runs, and the watcher starts them afresh`,
  );
}

export async function checkAccounts(
  hub: KubeClient,
  temporal: Client,
  build: string,
): Promise<CheckResult[]> {
  return pLimit(8).map(await hub.list(cloudAccounts), ({ metadata: { name } }) =>
    runCheck(`CloudAccount ${name}`, async () => {
      const { isWell, message } = await temporal.workflow
        .execute<typeof accountCheck>(ACCOUNT_CHECK, {
          workflowId: `cloudaccount/${name}/check-${randomUUID().slice(0, 8)}`,
          taskQueue: queuesOf(build).lifecycles,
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
