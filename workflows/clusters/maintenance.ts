// The life of a cluster after its build: repair, upgrade and scaling, the same on every platform.
import { workflowInfo } from '@temporalio/workflow';
import type { Blocker } from '../../src/clusters/maintenance/observed-state.ts';
import type { Goal } from '../../src/clusters/maintenance/planner.ts';
import type { NextStep } from '../../src/clusters/maintenance/records.ts';
import { formatList } from '../../src/common/text.ts';
import { stalledBy, startOver } from '../runtime/failures.ts';
import type { Pass } from '../runtime/lifecycle.ts';
import { cloudActivity } from './activities.ts';
import { addMachines, retireMachines } from './machine.ts';

type ClusterPass = Pass<'ProvisionedCluster'>;
type Rest = Extract<NextStep, { do: 'nothing' }>;

/** Finishes what an earlier run began, and replaces what is broken. */
export const mend = (pass: ClusterPass): Promise<Rest> => work(pass);

/** Makes the machines what the spec says. Returns what is still wrong, if anything. */
export async function change(pass: ClusterPass): Promise<Blocker | undefined> {
  const { precondition } = pass;
  await pass.progress('Checking', 'Checking that the change can be made');
  const { path, isUpgrade } = await cloudActivity('Check versions, images and limits').checkChange(
    precondition,
  );
  let hold: Blocker | undefined;
  for (const version of path) {
    if (isUpgrade) {
      await cloudActivity(`Check health and removed APIs before ${version}`).checkFitness(
        precondition,
        version,
      );
      await pass.progress('Upgrading', `Upgrading to ${version}: taking a snapshot of etcd`);
      await cloudActivity(`Take a snapshot of etcd before ${version}`).takeSnapshot(
        precondition,
        version,
      );
    }
    const masters = await work(pass, { role: 'master', version });
    if (masters.isBlocked) return masters.hold;
    if (isUpgrade) {
      await pass.progress('Upgrading', `Upgrading to ${version}: add-ons`);
      await cloudActivity(`Upgrade the add-ons to ${version}`).upgradeAddons(precondition);
    }
    const workers = await work(pass, { role: 'worker', version });
    if (workers.isBlocked) return workers.hold;
    ({ hold } = workers);
  }
  return hold;
}

/** Adds and removes machines, one move at a time, until there is nothing more to do for `goal`. */
async function work(pass: ClusterPass, goal?: Goal): Promise<Rest> {
  const summary = goal
    ? `Plan the next move for the ${goal.role}s on ${goal.version}`
    : 'Look for machines to repair';
  for (;;) {
    // Status holds all progress, so a long upgrade can go on in a new run.
    if (workflowInfo().continueAsNewSuggested) throw startOver();
    const turn = await cloudActivity(summary).planNextMove(pass.precondition, goal);
    if (turn.do === 'nothing') return turn;
    await pass.progress(turn.reason, turn.message);
    try {
      await take(pass, turn);
    } catch (error) {
      // This throws on anything but a step that has failed for good.
      stalledBy(error);
      await backOut(pass, turn.machines).catch(stalledBy);
      throw error;
    }
  }
}

async function take({ precondition }: ClusterPass, turn: Exclude<NextStep, Rest>): Promise<void> {
  if (turn.do === 'remove') return retireMachines(precondition, turn.machines);
  await cloudActivity('Choose the image, and set the version in kubeadm-config').prepareToJoin(
    precondition,
    turn.machines[0] ?? '',
  );
  await addMachines(precondition, turn.machines);
}

/** Leaves the cluster serving: a machine that did not join is removed, and one that would not drain stays. */
async function backOut(pass: ClusterPass, machines: string[]): Promise<void> {
  const { precondition } = pass;
  const failed = await cloudActivity('Give up on what has not finished').giveUpOnMachines(
    precondition,
    machines,
  );
  if (failed.length === 0) return;
  await pass.progress('BackingOut', `Removing ${formatList(failed)}, which did not join`);
  await retireMachines(precondition, failed);
}
