// The life of a cluster after its build: repair, upgrade and scaling, the same on every platform.
import { log, workflowInfo } from '@temporalio/workflow';
import type { Goal } from '../../src/clusters/maintenance/goals.ts';
import type { Idle, MachineChange } from '../../src/clusters/maintenance/next-step.ts';
import { formatList } from '../../src/common/text.ts';
import { causeOf, isStepFailure } from '../runtime/failures.ts';
import { mustStartOver, START_OVER, type Pass, type StartOver } from '../runtime/lifecycle.ts';
import { cloudActivity } from './activities.ts';
import { addMachines, retireMachines } from './machine.ts';

type ClusterPass = Pass<'ProvisionedCluster'>;

/** Finishes what an earlier run began, and replaces machines that are broken. */
export const remediate = (pass: ClusterPass): Promise<Idle | StartOver> => followPlanner(pass);

/** Gives a restored cluster the workers that it lost. */
export const addWorkers = (pass: ClusterPass, version: string): Promise<Idle | StartOver> =>
  followPlanner(pass, { role: 'worker', version });

/** Scales, upgrades and replaces machines until they match the spec. The result says what is still wrong, if anything. */
export async function applySpec(pass: ClusterPass): Promise<Pick<Idle, 'blocker'> | StartOver> {
  const { precondition } = pass;
  await pass.progress('Checking', 'Checking that the change can be made');
  const { stages, isUpgrade } = await cloudActivity(
    'Check versions, images and limits',
  ).checkChange(precondition);
  let blocker: Idle['blocker'];
  for (const { version, includesWorkers } of stages) {
    if (isUpgrade) await prepareUpgrade(pass, version);
    const masters = await followPlanner(pass, { role: 'master', version });
    if (mustStartOver(masters) || masters.isGoalBlocked) return masters;
    if (isUpgrade) {
      await pass.progress('Upgrading', `Upgrading to ${version}: updating the add-ons`);
      await cloudActivity(`Upgrade the add-ons to ${version}`).upgradeAddons(precondition);
    }
    if (!includesWorkers) continue;
    const workers = await followPlanner(pass, { role: 'worker', version });
    if (mustStartOver(workers) || workers.isGoalBlocked) return workers;
    blocker = workers.blocker;
  }
  return { blocker };
}

async function prepareUpgrade(pass: ClusterPass, version: string): Promise<void> {
  const { precondition } = pass;
  await cloudActivity(`Check health and removed APIs before ${version}`).checkUpgradeReadiness(
    precondition,
    version,
  );
  await pass.progress('Upgrading', `Upgrading to ${version}: taking a snapshot of etcd`);
  await cloudActivity(`Take a snapshot of etcd before ${version}`).takeSnapshot(
    precondition,
    version,
  );
}

/** Adds and retires machines, one step at a time, until the planner has nothing more to do for `goal`. */
async function followPlanner(pass: ClusterPass, goal?: Goal): Promise<Idle | StartOver> {
  const summary = goal
    ? `Plan the next step for the ${goal.role}s on ${goal.version}`
    : 'Check the health of the machines';
  for (;;) {
    // Status holds all progress, so a long upgrade can go on in a new run.
    if (workflowInfo().continueAsNewSuggested) return START_OVER;
    const step = await cloudActivity(summary).planNextStep(pass.precondition, goal);
    if (step.type === 'idle') return step;
    await pass.progress(step.reason, step.message);
    try {
      await changeMachines(pass, step);
    } catch (error) {
      const mayGoOn = isStepFailure(error) && (await backOut(pass, step, causeOf(error)));
      if (!mayGoOn) throw error;
    }
  }
}

async function changeMachines(
  { precondition }: ClusterPass,
  { type, machines }: MachineChange,
): Promise<void> {
  if (type === 'retire') return retireMachines(precondition, machines);
  await cloudActivity('Choose the image, and set the version in kubeadm-config').prepareToJoin(
    precondition,
    machines,
  );
  await addMachines(precondition, machines);
}

/**
 * Leaves the cluster serving: a machine that did not join is removed, and a machine that would not drain
 * stays. Returns true if only spot or autoscaled pools are left short, which needs no person.
 */
async function backOut(
  pass: ClusterPass,
  { type, machines }: MachineChange,
  cause: string,
): Promise<boolean> {
  const { precondition } = pass;
  try {
    const failed = await cloudActivity('Give up on the unfinished machines').giveUpOnMachines(
      precondition,
      machines,
    );
    if (failed.length === 0) return false;
    const mayGoOn =
      type === 'add' &&
      (await cloudActivity('Let spot and autoscaled pools try again later').backOffPools(
        precondition,
        failed,
        cause,
      ));
    await pass.progress('BackingOut', `Removing ${formatList(failed)}, which did not join`);
    await retireMachines(precondition, failed);
    return mayGoOn;
  } catch (error) {
    if (!isStepFailure(error)) throw error;
    // Status is to show the first failure. The next health check finishes this clean-up.
    log.warn('could not back out of a failed change', { error: causeOf(error) });
    return false;
  }
}
