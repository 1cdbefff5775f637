// What the upgrade of a large cluster costs Temporal. The workflows, the planner and the server are real.
// The activities are made up: they keep the cluster in this process.
import { NativeConnection, Worker } from '@temporalio/worker';
import { timestamp } from '../../src/api/status.ts';
import { DEFAULT_POLICY } from '../../src/clusters/accounts/operations.ts';
import { differsFromSpec } from '../../src/clusters/maintenance/goals.ts';
import { statusAfter } from '../../src/clusters/maintenance/machine-status.ts';
import { machineChangeFor } from '../../src/clusters/maintenance/next-step.ts';
import { nextAction } from '../../src/clusters/maintenance/planner.ts';
import { targetsOf } from '../../src/clusters/maintenance/targets.ts';
import { Processes } from '../../src/sandbox/processes/processes.ts';
import { connect } from '../../temporal/connection.ts';
import { queuesOf, workflowIdOf } from '../../temporal/contract.ts';
import { wake } from '../../temporal/signals.ts';
import { bundleWorkflows } from '../../workers/bundle.ts';
import { reportOnRuns } from './run-sizes.ts';

const BUILD = 'benchmark';
const queues = queuesOf(BUILD);
const SUBJECT = { kind: 'ProvisionedCluster', namespace: 'platform-team', name: 'production' };
const [FROM, TO] = ['v1.33.4', 'v1.34.3'];
const WANTED = { master: 3, worker: 197 };
/** The activities that have nothing to do here. */
const IDLE = `ensureNetwork ensureEndpoint recordMachines ensureCredentials compareWithBackup installAddons describeCluster publishKubeconfig register report
  checkUpgradeReadiness takeSnapshot upgradeAddons prepareToJoin launchMachine sendBootData awaitNode drainMachine leaveEtcd removeRetiredMachine`;

/** With every field that a real record has. */
const joined = (machine) => ({
  ...machine,
  phase: 'Joined',
  shape: '0123456789',
  nodeName: `ip-${machine.name}.eu-west-1.compute.internal`,
  providerID: 'aws:///eu-west-1a/i-0123456789abcdef0',
  address: '10.0.128.100',
  zone: 'eu-west-1a',
  joinedAt: timestamp(new Date()),
});

export async function measureLargeUpgrade(folder) {
  const { address } = folder.info.temporal;
  for (const name of ['watcher', 'worker']) await new Processes(folder).kill(name);
  const spec = {
    clusterName: SUBJECT.name,
    version: TO,
    masterNum: WANTED.master,
    workerNum: WANTED.worker,
  };
  const machines = Object.entries(WANTED).flatMap(([role, length]) =>
    Array.from({ length }, (_, index) =>
      joined({ name: `${SUBJECT.name}-${role}-${index}`, role, version: FROM }),
    ),
  );
  let [status, statusBytes] = [{ machines }, 0];

  const activities = {
    ...Object.fromEntries(IDLE.split(/\s+/).map((name) => [name, async () => {}])),
    prepareAndObserve: async () => ({
      requestDigest: 'r'.repeat(20),
      inputsDigest: 'i'.repeat(20),
      inputs: { networkName: 'network' },
    }),
    findRefusal: () => undefined,
    checkIfBuilt: async () => true,
    findDueWork: async () => ({ needsRefresh: true }),
    checkChange: async () => ({
      stages: [{ version: TO, includesWorkers: true }],
      isUpgrade: true,
    }),
    async planNextStep(_precondition, goal) {
      const etcd = status.machines
        .filter(({ role, nodeName }) => role === 'master' && nodeName)
        .map(({ nodeName: name }) => ({ name, isHealthy: true }));
      const state = {
        machines: status.machines,
        etcd,
        targets: targetsOf({ spec, status }),
        repairs: [],
        now: Date.now(),
      };
      const action = nextAction(state, DEFAULT_POLICY, goal ?? undefined);
      status = statusAfter({ spec, status }, state, action, {});
      statusBytes = Math.max(statusBytes, JSON.stringify(status).length);
      return action
        ? machineChangeFor(action, state, status.machines, goal)
        : { type: 'idle', differsFromSpec: differsFromSpec(state, TO) };
    },
    async verifyMachine(_precondition, name) {
      status.machines = status.machines.map((machine) =>
        machine.name === name ? joined(machine) : machine,
      );
    },
    async deleteMachineNode(_precondition, name) {
      status.machines = status.machines.filter((machine) => machine.name !== name);
    },
  };

  const [temporal, connection] = [
    connect({ address, namespace: 'default' }, BUILD),
    await NativeConnection.connect({ address }),
  ];
  const workflowBundle = await bundleWorkflows();
  const [lifecycles, clouds] = await Promise.all([
    Worker.create({
      connection,
      activities,
      taskQueue: queues.lifecycles,
      workflowBundle,
    }),
    Worker.create({ connection, activities, taskQueue: queues.clouds }),
  ]);
  await wake(temporal, SUBJECT);
  await lifecycles.runUntil(
    clouds.runUntil(temporal.workflow.getHandle(workflowIdOf(SUBJECT)).result()),
  );
  await connection.close();
  if (status.version !== TO || status.machines.length !== machines.length) {
    throw new Error(
      `the upgrade ended with ${status.machines.length} machines, of which the oldest has ${status.version}`,
    );
  }
  await reportOnRuns(
    temporal,
    workflowIdOf(SUBJECT),
    `An upgrade of ${machines.length} made-up machines`,
    statusBytes,
  );
  await temporal.connection.close();
}
