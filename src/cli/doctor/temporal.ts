import { randomUUID } from 'node:crypto';
import type { Client } from '@temporalio/client';
import pLimit from 'p-limit';
import { ignoreMissing, withDeadline } from '../../../temporal/connection.ts';
import { ACCOUNT_CHECK, queuesOf } from '../../../temporal/contract.ts';
import { describeOtherHub, fetchOtherHub } from '../../../temporal/hub-presence.ts';
import { fetchRecentPollers } from '../../../temporal/pollers.ts';
import { hasSearchAttributes, howToRegister } from '../../../temporal/search-attributes.ts';
import type { accountCheck } from '../../../workflows/clusters/account-check.ts';
import { cloudAccounts } from '../../api/cloud-account.ts';
import { messageOf } from '../../common/failures.ts';
import { countOf, formatList, truncate } from '../../common/text.ts';
import { fetchHubId } from '../../install/hub-id.ts';
import type { KubeClient } from '../../kube/client.ts';
import type { TemporalAccess } from '../hub/temporal.ts';
import { checkBuild } from './build.ts';
import { runCheck, type CheckResult } from './check.ts';

const MAX_RUNS_CHECKED = 2000;
const FAILING_FROM_ATTEMPT = 3;

/** `record` is undefined if the hub could not be asked for the current build. */
export async function checkTemporal(
  hub: KubeClient,
  { temporal, location, explainFailure }: TemporalAccess,
  record: { build?: string } | undefined,
): Promise<{ results: CheckResult[]; hasWorkers: boolean }> {
  const { namespace } = temporal.options;
  const server = await runCheck('Temporal', async () => {
    await withDeadline(temporal, () =>
      temporal.workflowService.describeNamespace({ namespace }),
    ).catch((error: unknown) => {
      throw new Error(explainFailure(error));
    });
    return `namespace ${namespace} at ${location}`;
  });
  if (!server.isWell) return { results: [server], hasWorkers: false };
  const results = [server, await runCheck('Search attributes', () => checkAttributes(temporal))];
  if (record) {
    const soleHub = await runCheck('Other hubs', () => checkOtherHubs(hub, temporal));
    results.push(soleHub);
    // The workers and runs that the other checks would find are the other hub's.
    if (!soleHub.isWell) return { results, hasWorkers: false };
    results.push(await runCheck('Build', () => checkBuild(temporal, record.build)));
  }
  const build = record?.build;
  if (!build) return { results, hasWorkers: false };
  const [workers, runs] = await Promise.all([
    runCheck('Workers', () => checkQueues(temporal, build)),
    runCheck('Workflows', () => checkRuns(temporal, build)),
  ]);
  return { results: [...results, workers, runs], hasWorkers: workers.isWell };
}

async function checkAttributes(temporal: Client): Promise<string> {
  if (await hasSearchAttributes(temporal)) return 'all are registered';
  throw new Error(
    `some search attributes are missing, so runs cannot be searched for; start the watcher, or ${howToRegister(temporal)}`,
  );
}

async function checkOtherHubs(hub: KubeClient, temporal: Client): Promise<string> {
  const other = await fetchOtherHub(temporal, await fetchHubId(hub));
  if (other) throw new Error(describeOtherHub(temporal, other));
  return 'no other hub uses this Temporal namespace';
}

async function checkQueues(temporal: Client, build: string): Promise<string> {
  const queues = queuesOf(build);
  const countWorkers = async (name: string): Promise<number> =>
    (
      await fetchRecentPollers(
        temporal,
        name,
        name === queues.lifecycles ? 'workflows' : 'activities',
      )
    ).length;
  const names = Object.values(queues);
  const counts = await Promise.all(names.map(countWorkers));
  const idle = names.filter((_, index) => counts[index] === 0);
  if (idle.length > 0) {
    throw new Error(
      `no worker polls ${formatList(idle)}; start "slipway worker" of that build with the same TEMPORAL_* settings, or read its log`,
    );
  }
  return `every queue has at least ${countOf(Math.min(...counts), 'worker')}`;
}

async function checkRuns(temporal: Client, build: string): Promise<string> {
  const open: string[] = [];
  for await (const { workflowId } of temporal.workflow.list({
    query: `ExecutionStatus = 'Running' AND TaskQueue = '${queuesOf(build).lifecycles}'`,
  })) {
    open.push(workflowId);
    if (open.length === MAX_RUNS_CHECKED) break;
  }
  const attempts = await pLimit(8).map(open, async (id) => {
    const run = await withDeadline(temporal, () =>
      temporal.workflow.getHandle(id).describe(),
    ).catch(ignoreMissing);
    return run?.raw.pendingWorkflowTask?.attempt ?? 0;
  });
  const failing = open.filter((_, index) => (attempts[index] ?? 0) >= FAILING_FROM_ATTEMPT);
  if (!failing[0]) {
    return `checked ${countOf(open.length, 'open run')}, and found no workflow task that keeps failing`;
  }
  const { events } = await temporal.workflow.getHandle(failing[0]).fetchHistory();
  const cause = events?.findLast((event) => event.workflowTaskFailedEventAttributes)
    ?.workflowTaskFailedEventAttributes?.failure?.message;
  throw new Error(
    `the workflow tasks of ${formatList(failing)} keep failing (${truncate(cause ?? 'they time out', 300)}); terminate those runs, and the watcher starts them again`,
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
            `no worker finished checking this account (${messageOf(error)}); check that the workers are running and can reach the platform`,
          );
        });
      if (!isWell) throw new Error(message);
      return message;
    }),
  );
}
