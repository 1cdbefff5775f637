// From release 0.3.0 to this code, as a rolling update does it. The tests run in order.
import { afterAll, expect, test } from 'vitest';
import { lifecycles } from '../../activities/lifecycle-registry.ts';
import { virtualMachines } from '../../activities/providers/harvester/resources.ts';
import { applications } from '../../src/api/application.ts';
import { clusterClaims } from '../../src/api/cluster-claim.ts';
import { clusterUpdateClaims } from '../../src/api/cluster-update-claim.ts';
import { clusters } from '../../src/api/cluster.ts';
import { distributions } from '../../src/api/distribution.ts';
import { fleetUpgrades } from '../../src/api/fleet-upgrade.ts';
import { harvesterClusters } from '../../src/api/harvester-cluster.ts';
import { harvesterMachines } from '../../src/api/harvester-machine.ts';
import { infrastructures } from '../../src/api/infrastructure.ts';
import { replicationLabelsFor } from '../../src/api/liqo-names.ts';
import { renews } from '../../src/api/liqo.ts';
import { peerings } from '../../src/api/peering.ts';
import { provisionedClusters } from '../../src/api/provisioned-cluster.ts';
import { pollFor } from '../../src/common/wait.ts';
import { BUILD_RECORD, fetchCurrentBuild } from '../../src/install/build-record.ts';
import { configMaps, events, nodes, pods } from '../../src/kube/builtin.ts';
import { listWatch } from '../../src/kube/list-watch.ts';
import { keyText } from '../../src/kube/objects.ts';
import { OWN_INFRASTRUCTURE } from '../../src/members/infrastructure/names.ts';
import { lastReportOf } from '../../src/runtime/status.ts';
import { findPrograms } from '../../src/toolchain/programs.js';
import { QUEUE_OF_0_3, queuesOf, workflowTypes } from '../../temporal/contract.ts';
import { untilCondition } from '../support/cluster-api/cluster-api.ts';
import { connectToCluster, untilUpdate } from '../support/clusters/built-clusters.ts';
import {
  connectAsOwner,
  fetchClaimedCluster,
  decide,
  untilBuilt,
} from '../support/clusters/claims.ts';
import { blocksIn } from '../support/manual.ts';
import {
  connectWithIdentity,
  CONSUMER,
  consumer,
  CONTROL_PLANE,
  onConsumer,
  PROVIDER,
  untilAnswered,
  untilPeered,
} from '../support/peering/peering.ts';
import { projectPath } from '../support/programs.ts';
import { fetchInstances } from '../support/providers/aws.ts';
import { listOpenRuns, fetchTerminationReason } from '../support/sandbox/runs.ts';
import {
  eventually,
  folder,
  hub,
  launchOf,
  members,
  processes,
  slipwayOk,
  temporal,
  untilRun,
  untilStatus,
  withCondition,
} from '../support/sandbox/sandbox.ts';
import { OLD, startPart, succeed } from './old-release.ts';
import * as work from './work-in-flight.ts';

const READY = withCondition('Ready');
const LONG_TIMEOUT_MS = 400_000;
const TERMINATION_GRACE_MS = 6000;
const RENEW = onConsumer('by-hand');
const watches = new AbortController();
/** By workflow id: every reason that an object has given since the upgrade began. */
const reasons = new Map();
let building, upgrading, requests, soak, gated, settled, machines, peering;
let before, oldRuns, build;

const runsOfOldRelease = () => listOpenRuns(`TaskQueue = '${QUEUE_OF_0_3}'`);
const hasTakenOver = () =>
  processes.log('watcher').split('waiting for the workers').at(-1).includes('watcher started');
const uidsOf = (objects) => objects.map(({ metadata }) => `${keyText(metadata)} ${metadata.uid}`);
const instanceIdsOf = async ({ spec }) =>
  (await fetchInstances(spec.id)).map(({ InstanceId }) => InstanceId);
const podsOnMembers = async () =>
  (await Promise.all(Object.values(members).map((member) => member.list(pods)))).flatMap(uidsOf);
const vms = async () => uidsOf(await folder.client('harvester').list(virtualMachines));

function recordReasons(kind) {
  const onChange = (_before, after) => {
    const id = after?.status?.workflowId;
    const reason = after && lastReportOf(lifecycles[kind.kind], after)?.reason;
    if (id) reasons.set(id, (reasons.get(id) ?? new Set()).add(reason));
  };
  return listWatch(hub, kind, { signal: watches.signal, onChange }).synced;
}

/** Stops a process as a kubelet does: with SIGTERM, and then with SIGKILL. */
async function stop(name) {
  process.kill(processes.pids[name], 'SIGTERM');
  await pollFor(() => !processes.isRunning(name), { timeoutMs: TERMINATION_GRACE_MS });
  await processes.kill(name);
}

const untilNewReleaseIsReady = () =>
  eventually(async () => {
    for (const endpoint of Object.values(folder.info.endpoints)) {
      expect((await fetch(`${endpoint}/readyz`)).status).toBe(200);
    }
  });

afterAll(() => {
  watches.abort();
  for (const each of [
    building?.team,
    upgrading?.team,
    requests?.team,
    machines?.fixture,
    machines?.other,
  ]) {
    each?.gate.close();
  }
});

test('release 0.3.0 has work in flight', async () => {
  [building, upgrading, requests, soak, gated, settled, machines, peering] = await Promise.all([
    work.startBuild(),
    work.startUpgrade(),
    work.startRequests(),
    work.startSoak(),
    work.startGatedRollout(),
    work.settleDistributions(),
    work.startMachines(),
    work.startPeering(),
  ]);
  const replaced = upgrading.cluster.status.machines.map(({ providerID }) =>
    providerID.split('/').at(-1),
  );
  before = {
    pods: await podsOnMembers(),
    vms: await vms(),
    built: await instanceIdsOf(await fetchClaimedCluster(building.claim)),
    upgraded: (await instanceIdsOf(upgrading.cluster)).filter((id) => !replaced.includes(id)),
  };
  expect(Object.values(before).map(({ length }) => length)).toEqual([12, 2, 2, 1]);
  await Promise.all(
    [clusterClaims, clusterUpdateClaims, clusters, distributions, fleetUpgrades].map(recordReasons),
  );
});

test('the new release is Ready at once, and waits while an idle worker of 0.3.0 is left', async () => {
  await slipwayOk('install', '--cluster-api');
  build = await fetchCurrentBuild(hub);
  for (const part of Object.keys(OLD)) {
    await startPart(folder, processes, { part, launcher: projectPath('bin/slipway.js') });
  }
  await untilNewReleaseIsReady();
  await stop(OLD.watcher);
  // Two probes of the old workers take longer than the silence after which the new release would take over.
  const answered = "WorkflowId STARTS_WITH 'takeover/' AND ExecutionStatus = 'Completed'";
  await eventually(
    async () => expect((await temporal.workflow.count(answered)).count).toBeGreaterThan(1),
    LONG_TIMEOUT_MS,
  );
  expect(hasTakenOver()).toBe(false);
});

test('it also waits for a watcher of 0.3.0 that outlives its workers, and still starts runs', async () => {
  await processes.revive(OLD.watcher);
  await stop(OLD.worker);
  // These lifecycles are over in a moment, and so are in flight only while no worker takes them.
  await hub.create(infrastructures, {
    metadata: OWN_INFRASTRUCTURE,
    spec: { platformSpec: { type: 'None' } },
  });
  const slices = [...peering.spec.slices, { name: 'second', resources: { cpu: 1 } }];
  await hub.patch(peerings, peering.metadata, { spec: { slices } });
  await consumer.create(renews, {
    metadata: { ...RENEW, labels: replicationLabelsFor(PROVIDER) },
    spec: { consumerClusterID: CONSUMER, identityType: 'ControlPlane' },
  });
  const heartbeats = new Set();
  await eventually(async () => {
    heartbeats.add((await hub.get(clusters, { name: CONSUMER })).status.lastKeepAliveTime);
    expect(heartbeats.size, 'more than fit into the silence that it waits for').toBeGreaterThan(9);
  });
  await eventually(async () => {
    oldRuns = await runsOfOldRelease();
    expect(new Set(oldRuns.map(({ type }) => type))).toEqual(
      new Set([...Object.values(workflowTypes), 'createMachine', 'addMachine']),
    );
  }, 30_000);
  expect(hasTakenOver()).toBe(false);
  await untilNewReleaseIsReady();
});

test('once 0.3.0 has gone, each of its runs is ended with a reason', async () => {
  await stop(OLD.watcher);
  for (const { reopen } of [building, upgrading, machines]) reopen();
  await eventually(async () => expect(await runsOfOldRelease()).toEqual([]));
  for (const run of oldRuns) {
    expect(await fetchTerminationReason(run), run.workflowId).toContain(
      `belongs to Slipway build 0.3.0, and build ${build} is now installed`,
    );
  }
});

test('the soak goes on from where it was', async () => {
  const { workflowId } = soak.release;
  await eventually(async () => {
    expect((await untilRun(workflowId, 'RUNNING')).taskQueue).toBe(queuesOf(build).lifecycles);
    const history = await temporal.workflow.getHandle(workflowId).fetchHistory();
    const summaries = history.events.map(({ userMetadata }) =>
      Buffer.from(userMetadata?.summary?.data ?? '').toString(),
    );
    expect(summaries).toContain('"Soak stage canary"');
  });
  await soak.release.until({
    rollout: { revision: 2, step: 'Soaking', soakingSince: soak.soakingSince },
  });
});

test('what was awaited is still awaited, and everything finishes once it is given', async () => {
  await untilStatus(clusterClaims, requests.claim, { phase: 'Awaiting' });
  await untilStatus(clusters, requests.cluster, { state: 'Pending' });
  await gated.until({ rollout: { revision: 2, stage: 'rest', step: 'AwaitingApproval' } });

  await decide(requests.claim, 'Approved');
  await hub.patch(clusters, requests.cluster.metadata, { status: { state: 'Approved' } }, 'status');
  await gated.until({ gates: { stages: [{ name: 'canary' }, { name: 'rest' }] } });
  await gated.run('approve');
  await soak.release.edit({ rollout: work.soakFor(1) });

  const complete = { revision: 2, phase: 'Complete' };
  await Promise.all([
    untilBuilt(building.claim),
    untilBuilt(requests.claim),
    untilStatus(fleetUpgrades, upgrading.fleetUpgrade, { phase: 'Complete' }, LONG_TIMEOUT_MS),
    untilUpdate(upgrading.update, READY),
    untilStatus(clusters, requests.cluster, READY),
    soak.release.until({ phase: 'Ready', rollout: complete }),
    gated.until({ phase: 'Running', rollout: complete }),
    untilCondition(harvesterMachines, machines.machine, 'Ready'),
    untilCondition(harvesterClusters, machines.cluster, 'Ready'),
    untilStatus(infrastructures, { metadata: OWN_INFRASTRUCTURE }, READY),
    untilPeered(peering),
    untilAnswered(consumer, renews, RENEW, READY),
  ]);
  expect(await (await connectWithIdentity(CONTROL_PLANE)).version()).toMatch(/^v1\./);
});

test('no machine was replaced or made twice', async () => {
  const built = await connectToCluster(await fetchClaimedCluster(building.claim));
  await built.expectSettled({ version: work.VERSIONS.to, masterNum: 1, workerNum: 1 });
  expect(await instanceIdsOf(built)).toEqual(before.built);
  await upgrading.cluster.expectSettled({ version: work.VERSIONS.to, masterNum: 1, workerNum: 2 });
  expect(await instanceIdsOf(upgrading.cluster)).toEqual(expect.arrayContaining(before.upgraded));
  // The second: two machines for its build, two for its upgrade, and one more worker.
  expect([building, upgrading].map(({ team }) => team.gate.timesCalled('RunInstances'))).toEqual([
    2, 5,
  ]);
  expect(await vms()).toEqual(before.vms);
  const labelSelector = 'slipway.dev/pool=default';
  expect(await upgrading.cluster.owner.list(nodes, { labelSelector })).toHaveLength(2);
});

test("the owner of a cluster that 0.3.0 built gets a revocable kubeconfig, and is told of the old one's end", async () => {
  const { metadata } = upgrading.cluster;
  await untilStatus(provisionedClusters, upgrading.cluster, {
    credentials: { irrevocableUntil: expect.any(String) },
  });
  const owner = await connectAsOwner({ metadata });
  const { status } = await owner.send({
    method: 'POST',
    path: '/apis/authentication.k8s.io/v1/selfsubjectreviews',
    body: {},
  });
  expect(status.userInfo.username).toMatch(/^slipway:owner:/);
  expect(status.userInfo.groups).not.toContain('system:masters');
  expect(await owner.list(pods)).toBeDefined();
});

test('no approval was asked for twice', () => {
  const asking = [...reasons].filter(([, given]) =>
    [...given].some((reason) => /Approval/.test(reason)),
  );
  expect(new Set(asking.map(([id]) => id))).toEqual(
    new Set(['cluster/hub', `clusterclaim/${requests.team.namespace}/request`]),
  );
});

test('no pod was restarted, and nothing was taken for drift', async () => {
  // A settled object may have needed no run, so each is made to look at its copies.
  for (const distribution of settled) {
    const { status } = await distribution.read();
    await hub.patch(distributions, distribution.key, {
      metadata: { annotations: { 'slipway.dev/retry': 'look' } },
    });
    await distribution.until({
      phase: 'Ready',
      observedInputs: expect.not.stringMatching(status.observedInputs),
    });
    await untilRun(distribution.workflowId, 'COMPLETED');
    expect([...reasons.get(distribution.workflowId)]).not.toContain('Drifted');
  }
  expect(await podsOnMembers()).toEqual(before.pods);
  expect(await hub.list(events, { fieldSelector: 'reason=DriftRepaired' })).toEqual([]);
});

test('the steps in the manual lead back to 0.3.0, which finishes what the new release began', async () => {
  await gated.edit({ template: { metadata: { annotations: { v: '3' } } } });
  await gated.until({ rollout: { revision: 3, step: 'AwaitingApproval' } });

  await hub.delete(configMaps, BUILD_RECORD);
  await Promise.all(Object.keys(OLD).map(stop));
  const { command, args } = launchOf(OLD.worker);
  const env = { KUBECONFIG: folder.hubKubeconfig, TEMPORAL_ADDRESS: folder.info.temporal.address };
  await succeed(command, [args[0], 'install', '--cluster-api'], { env });
  for (const name of Object.values(OLD)) await processes.revive(name);
  const terminate = blocksIn('docs/install.md', 'sh').find((block) =>
    block.startsWith('temporal '),
  );
  const programs = await findPrograms(['temporal']);
  await succeed('sh', ['-c', `${terminate.trim().replace('temporal', programs.temporal)} --yes`], {
    env,
  });

  const approvals = [{ revision: 3, stage: 'rest' }];
  await hub.patch(applications, gated.key, { status: { approvals } }, 'status');
  await gated.until({ phase: 'Running', rollout: { revision: 3, phase: 'Complete' } });
  expect(await podsOnMembers()).toEqual(before.pods);
});
