// The gate lets each crash happen at the worst moment: after AWS has acted and before Slipway has heard.
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeEach, expect, test } from 'vitest';
import { clusterClaims } from '../../../src/api/cluster-claim.ts';
import { leases } from '../../../src/kube/builtin.ts';
import { sandboxRestart } from '../../../src/sandbox/sandbox.ts';
import { revive } from '../../../src/sandbox/services.ts';
import {
  buildWorkflowOf,
  fetchClaimedCluster,
  decide,
  deleteCluster,
  untilBuilt,
} from '../../support/clusters/claims.ts';
import { newTeamWithLeakCheck } from '../../support/clusters/teams.ts';
import { madeSince, resourcesOfCluster } from '../../support/providers/aws.ts';
import { resetTo } from '../../support/sandbox/reset-run.ts';
import {
  eventually,
  folder,
  hub,
  processes,
  temporal,
  untilRun,
  untilStatus,
} from '../../support/sandbox/sandbox.ts';

let team, before;

beforeEach(async () => {
  ({ team, before } = await newTeamWithLeakCheck());
});

const timesCalled = (action) => team.gate.timesCalled(action);

const killAfter = (action, name) =>
  team.gate.next(action, async (forward) => {
    const answer = await forward();
    await sandboxRestart(folder, name);
    return answer;
  });

test('SIGKILL of the watcher, the worker and Temporal in mid-build doubles nothing', async () => {
  const claim = await team.claim({ workerNum: 2 });
  await untilStatus(clusterClaims, claim, { phase: 'Awaiting' });
  await processes.kill('watcher');
  await decide(claim, 'Approved');
  const firstKill = killAfter('CreateVpc', 'worker');
  await revive(folder, 'watcher');

  await Promise.all([
    firstKill,
    killAfter('CreateNatGateway', 'watcher'),
    killAfter('CreateLoadBalancer', 'temporal'),
    killAfter('RunInstances', 'worker'),
  ]);
  await untilBuilt(claim);
  expect(await madeSince(before)).toEqual(resourcesOfCluster(3));
  expect([timesCalled('CreateVpc'), timesCalled('RunInstances')]).toEqual([1, 3]);
});

test('a run that is terminated or reset, with its create still on the way, doubles nothing', async () => {
  const claim = await team.claim({ workerNum: 2 });
  const workflowId = buildWorkflowOf(claim);
  const claimWorkflowId = `clusterclaim/${team.namespace}/request`;
  const { runId: approvingRunId } = await untilRun(claimWorkflowId, 'RUNNING');

  /** Holds a create back while `interrupt` ends the run, until the next run has had time to look for the resource and not find it. */
  const overtake = (action, part, interrupt) =>
    team.gate.next(action, async (forward) => {
      const { runId } = await temporal.workflow.getHandle(workflowId).describe();
      await interrupt();
      await eventually(async () =>
        expect((await untilRun(workflowId, 'RUNNING')).runId).not.toBe(runId),
      );
      await sleep(4000);
      expect(
        await hub.get(leases, {
          namespace: 'slipway-system',
          name: `${(await fetchClaimedCluster(claim)).spec.id}-${part}`,
        }),
      ).toBeDefined();
      return forward();
    });

  const terminated = overtake('CreateVpc', 'infrastructure', () =>
    temporal.workflow.getHandle(workflowId).terminate(),
  );
  const reset = overtake('RunInstances', 'dev-master-0', () =>
    resetTo(workflowId, 'Create the network'),
  );
  await decide(claim, 'Approved');
  await Promise.all([terminated, reset]);
  await team.gate.next('CreateSecret', async (forward, { Name }) => {
    await temporal.workflow
      .getHandle(`machine/${team.namespace}/dev/${Name.split('/').at(-1)}`)
      .terminate();
    return forward();
  });
  const cluster = await untilBuilt(claim);
  expect(await madeSince(before)).toEqual(resourcesOfCluster(3));

  // A finished run replays decisions that are long out of date.
  await untilRun(workflowId, 'COMPLETED');
  await resetTo(workflowId, 'Create machine dev-master-0');
  await untilRun(workflowId, 'COMPLETED');
  expect((await untilBuilt(claim)).status.machines).toEqual(cluster.status.machines);
  expect([timesCalled('CreateVpc'), timesCalled('RunInstances')]).toEqual([1, 3]);
  expect(await madeSince(before)).toEqual(resourcesOfCluster(3));

  await deleteCluster(cluster);
  await untilStatus(clusterClaims, claim, {
    phase: 'Cluster Deleted',
    reason: 'cluster is deleted',
  });
  await resetTo(claimWorkflowId, 'Check the claim against the cloud', approvingRunId);
  await untilRun(claimWorkflowId, 'COMPLETED');
  expect(await fetchClaimedCluster(claim)).toBeUndefined();
});
