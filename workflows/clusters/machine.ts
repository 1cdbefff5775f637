// The four workflows of one machine. The planner and the activities use the same verbs.
//
// - While nobody uses the cluster (its build, a restore and its teardown), machines are created and removed.
// - While the cluster is in use, they are added and retired. To add is to create and then verify. To
//   retire is to drain, leave the load balancer and etcd, remove, and delete the Node.
import {
  ChildWorkflowFailure,
  TerminatedFailure,
  WorkflowExecutionAlreadyStartedError,
} from '@temporalio/common';
import { executeChild, getExternalWorkflowHandle, sleep, workflowInfo } from '@temporalio/workflow';
import type { Machine } from '../../src/api/provisioned-cluster.ts';
import { MACHINES_AT_ONCE, roleOf } from '../../src/clusters/maintenance/machines.ts';
import {
  machineWorkflowIdOf,
  searchAttributesOf,
  WORKFLOW_TASK_TIMEOUT,
  type Precondition,
} from '../../temporal/contract.ts';
import { cloudActivity } from './activities.ts';

type RecordedMachine = Pick<Machine, 'name' | 'phase'>;

/** Takes one machine from Planned to Joined. */
export async function createMachine(precondition: Precondition, name: string): Promise<void> {
  await cloudActivity(`Launch ${name}`).launchMachine(precondition, name);
  // The boot data comes second, because it names the instance and holds a token that expires.
  await cloudActivity(`Send ${name} its boot data`).sendBootData(precondition, name);
  await cloudActivity(`Wait for ${name} to join`).awaitNode(precondition, name);
}

/** Removes a machine that failed during the build, or a machine of a cluster that is being restored or deleted. */
export async function removeMachine(precondition: Precondition, name: string): Promise<void> {
  await cloudActivity(`Destroy ${name}`).removeMachine(precondition, name);
}

/** Creates a machine in a cluster that is in use. There it counts only once it is healthy and has the right version. */
export async function addMachine(precondition: Precondition, name: string): Promise<void> {
  await createMachine(precondition, name);
  await cloudActivity(`Verify the version and health of ${name}`).verifyMachine(precondition, name);
}

/** Takes a machine out of a cluster that is in use. */
export async function retireMachine(precondition: Precondition, name: string): Promise<void> {
  await cloudActivity(`Drain ${name}`).drainMachine(precondition, name);
  if (roleOf(name) === 'master') {
    // An API server fails every request once its member of etcd is gone, so clients move on first.
    await cloudActivity(`Stop sending API requests to ${name}`).leaveBalancer(precondition, name);
    // It leaves etcd before it is removed. Of two members, the survivor alone could not vote the other out.
    await cloudActivity(`Remove ${name} from etcd`).leaveEtcd(precondition, name);
  }
  await cloudActivity(`Destroy ${name}`).removeRetiredMachine(precondition, name);
  await cloudActivity(`Delete the Node of ${name}`).deleteMachineNode(precondition, name);
}

export const addMachines = (precondition: Precondition, names: string[]): Promise<void> =>
  forEachMachine(names, (name) => runChild(addMachine, `Add machine ${name}`, precondition, name));

export const retireMachines = (precondition: Precondition, names: string[]): Promise<void> =>
  forEachMachine(names, (name) =>
    runChild(retireMachine, `Retire machine ${name}`, precondition, name),
  );

export const createMachines = (
  precondition: Precondition,
  machines: RecordedMachine[],
): Promise<void> =>
  forEachMachine(
    machines.filter(({ phase }) => phase !== 'Joined').map(({ name }) => name),
    (name) => runChild(createMachine, `Create machine ${name}`, precondition, name),
  );

export const removeMachines = (
  precondition: Precondition,
  machines: Pick<Machine, 'name'>[],
): Promise<void> =>
  forEachMachine(
    machines.map(({ name }) => name),
    (name) => runChild(removeMachine, `Remove machine ${name}`, precondition, name),
  );

/** If one machine fails, the others of its batch still finish, so that nothing is running when the failure is reported. */
async function forEachMachine(
  names: string[],
  work: (name: string) => Promise<void>,
): Promise<void> {
  for (let start = 0; start < names.length; start += MACHINES_AT_ONCE) {
    const batch = names.slice(start, start + MACHINES_AT_ONCE).map(work);
    await Promise.allSettled(batch);
    await Promise.all(batch);
  }
}

async function runChild(
  workflow: typeof createMachine,
  staticSummary: string,
  precondition: Precondition,
  name: string,
): Promise<void> {
  const workflowId = machineWorkflowIdOf(precondition, name);
  const options = {
    workflowId,
    staticSummary,
    workflowTaskTimeout: WORKFLOW_TASK_TIMEOUT,
    // The parent has none if they are not registered, and starting a child with them would then fail.
    typedSearchAttributes: searchAttributesOf(precondition).filter(({ key }) =>
      workflowInfo().typedSearchAttributes.get(key),
    ),
  } as const;
  for (;;) {
    try {
      return await executeChild(workflow, { ...options, args: [precondition, name] });
    } catch (error) {
      // Someone terminated the child, but its work is still wanted.
      if (error instanceof ChildWorkflowFailure && error.cause instanceof TerminatedFailure) {
        continue;
      }
      if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
    }
    // The id belongs to the child of a run that was reset or terminated. This run cannot await that
    // child, so it cancels it. The cancellation fails if the child has just ended.
    await getExternalWorkflowHandle(workflowId)
      .cancel()
      .catch(() => undefined);
    await sleep('2s', { summary: `Wait for an earlier run on ${name} to stop` });
  }
}
