import {
  ChildWorkflowFailure,
  TerminatedFailure,
  WorkflowExecutionAlreadyStartedError,
} from '@temporalio/common';
import { executeChild, getExternalWorkflowHandle, sleep } from '@temporalio/workflow';
import type { Machine } from '../src/api/provisioned-cluster.ts';
import { MACHINES_AT_ONCE, roleOf } from '../src/domain/machines.ts';
import {
  machineWorkflowIdOf,
  searchAttributesOf,
  WORKFLOW_TASK_TIMEOUT,
  type Ticket,
} from '../temporal/contract.ts';
import { inCloud } from './steps.ts';

type Planned = Pick<Machine, 'name' | 'phase'>;

/** Takes one machine from Planned to Joined. */
export async function createMachine(ticket: Ticket, name: string): Promise<void> {
  await inCloud(`Launch ${name}`).launchMachine(ticket, name);
  // Only now, because the boot data names the instance and holds a token that expires.
  await inCloud(`Send ${name} its boot data`).sendBootData(ticket, name);
  await inCloud(`Wait for ${name} to join`).awaitNode(ticket, name);
}

export async function removeMachine(ticket: Ticket, name: string): Promise<void> {
  await inCloud(`Destroy ${name}`).destroyMachine(ticket, name);
}

/** The same for a cluster that is in use, where a node counts only once it is healthy and of the right version. */
export async function addMachine(ticket: Ticket, name: string): Promise<void> {
  await createMachine(ticket, name);
  await inCloud(`Verify the version and health of ${name}`).verifyMachine(ticket, name);
}

/** Takes a machine out of a cluster that is in use. */
export async function retireMachine(ticket: Ticket, name: string): Promise<void> {
  await inCloud(`Drain ${name}`).drainMachine(ticket, name);
  // Before it is destroyed: with two members, the one that is left could not vote the other out.
  if (roleOf(name) === 'master') await inCloud(`Remove ${name} from etcd`).leaveEtcd(ticket, name);
  await inCloud(`Destroy ${name}`).destroyRetiredMachine(ticket, name);
  await inCloud(`Delete the Node of ${name}`).forgetMachine(ticket, name);
}

export const addMachines = (ticket: Ticket, names: string[]): Promise<void> =>
  forEachMachine(names, (name) => runChild(addMachine, `Add machine ${name}`, ticket, name));

export const retireMachines = (ticket: Ticket, names: string[]): Promise<void> =>
  forEachMachine(names, (name) => runChild(retireMachine, `Retire machine ${name}`, ticket, name));

export const createMachines = (ticket: Ticket, machines: Planned[]): Promise<void> =>
  forEachMachine(
    machines.filter(({ phase }) => phase !== 'Joined').map(({ name }) => name),
    (name) => runChild(createMachine, `Create machine ${name}`, ticket, name),
  );

export const removeMachines = (ticket: Ticket, machines: Planned[]): Promise<void> =>
  forEachMachine(
    machines.map(({ name }) => name),
    (name) => runChild(removeMachine, `Remove machine ${name}`, ticket, name),
  );

/** A failure stops no machine that has started, so that nothing is going on when it is reported. */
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
  ticket: Ticket,
  name: string,
): Promise<void> {
  const workflowId = machineWorkflowIdOf(ticket, name);
  const options = {
    workflowId,
    staticSummary,
    workflowTaskTimeout: WORKFLOW_TASK_TIMEOUT,
    typedSearchAttributes: searchAttributesOf(ticket),
  } as const;
  for (;;) {
    try {
      return await executeChild(workflow, { ...options, args: [ticket, name] });
    } catch (error) {
      if (error instanceof ChildWorkflowFailure && error.cause instanceof TerminatedFailure) {
        continue;
      }
      if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
    }
    // The child of a run that was reset or terminated. It cannot be awaited, so it makes way.
    await getExternalWorkflowHandle(workflowId)
      .cancel()
      .catch(() => undefined);
    await sleep('2s', { summary: `Wait for an earlier run on ${name} to stop` });
  }
}
