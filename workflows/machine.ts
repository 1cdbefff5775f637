import {
  ChildWorkflowFailure,
  TerminatedFailure,
  WorkflowExecutionAlreadyStartedError,
} from '@temporalio/common';
import { executeChild, getExternalWorkflowHandle, sleep } from '@temporalio/workflow';
import type { Machine } from '../src/api/provisioned-cluster.ts';
import {
  machineWorkflowIdOf,
  searchAttributesOf,
  WORKFLOW_TASK_TIMEOUT,
  type Ticket,
} from '../temporal/contract.ts';
import { inCloud } from './steps.ts';

type Planned = Pick<Machine, 'name' | 'phase'>;

/** Keeps a large cluster within a cloud's rate limits and Temporal's limit on pending children. */
const MACHINES_AT_ONCE = 25;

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

export const createMachines = (ticket: Ticket, machines: Planned[]): Promise<void> =>
  forEachMachine(
    machines.filter(({ phase }) => phase !== 'Joined'),
    (name) => runChild(createMachine, `Create machine ${name}`, ticket, name),
  );

export const removeMachines = (ticket: Ticket, machines: Planned[]): Promise<void> =>
  forEachMachine(machines, (name) =>
    runChild(removeMachine, `Remove machine ${name}`, ticket, name),
  );

/** A failure stops no machine that has started, so that nothing is going on when it is reported. */
async function forEachMachine(
  machines: Planned[],
  work: (name: string) => Promise<void>,
): Promise<void> {
  for (let start = 0; start < machines.length; start += MACHINES_AT_ONCE) {
    const batch = machines.slice(start, start + MACHINES_AT_ONCE).map(({ name }) => work(name));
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
