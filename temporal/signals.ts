import { Client, type Workflow } from '@temporalio/client';
import { buildOfClient, GRPC, grpcCodeOf, ignoreMissing, withDeadline } from './connection.ts';
import {
  LOOK_AGAIN,
  LOOK_AT_MEMBERS,
  queuesOf,
  searchAttributesOf,
  WORKFLOW_TASK_TIMEOUT,
  workflowIdOf,
  workflowTypes,
  type Subject,
} from './contract.ts';
import { RunPriorities } from './priorities.ts';
import { registerSearchAttributes } from './search-attributes.ts';

const priorities = new RunPriorities();

const REGISTER_AGAIN_MS = 60_000;
/** When each client last failed to register the search attributes. */
const failedToRegisterAt = new WeakMap<Client, number>();

const lacksSearchAttributes = (temporal: Client): boolean =>
  Date.now() - (failedToRegisterAt.get(temporal) ?? 0) < REGISTER_AGAIN_MS;

/**
 * Signals the subject's workflow to read its inputs again or, given `members`, to check those members.
 * It starts the workflow if it has no open run.
 */
export async function wake(temporal: Client, subject: Subject, members?: string[]): Promise<void> {
  try {
    await signalWithStart(temporal, subject, members);
  } catch (error) {
    // A server that has lost its database has lost the search attributes with it.
    if (grpcCodeOf(error) !== GRPC.INVALID_ARGUMENT) throw error;
    await registerSearchAttributes(temporal).catch(() =>
      failedToRegisterAt.set(temporal, Date.now()),
    );
    await signalWithStart(temporal, subject, members);
  }
}

/** What the Temporal UI shows beside a run, for someone who has never seen one. */
function introductionOf(subject: Subject): { staticSummary: string; staticDetails: string } {
  const { kind, cluster, namespace, name } = subject;
  const target = `${kind.toLowerCase()}/${name}${namespace ? ` -n ${namespace}` : ''}`;
  return {
    staticSummary: `${kind} ${[namespace, name].filter(Boolean).join('/')}${cluster ? ` in ${cluster}` : ''}`,
    staticDetails: `A Running run is still at work. A Failed run needs a person. To try a failed run again, fix the cause that it names. Then **Reset** it to the first event on offer, or run \`slipway retry ${target}\`. A reset is always safe.`,
  };
}

async function signalWithStart(
  temporal: Client,
  subject: Subject,
  members?: string[],
): Promise<void> {
  const build = buildOfClient(temporal);
  await withDeadline(temporal, () =>
    temporal.workflow.signalWithStart<Workflow, string[][]>(workflowTypes[subject.kind], {
      ...introductionOf(subject),
      workflowId: workflowIdOf(subject),
      taskQueue: queuesOf(build).lifecycles,
      priority: priorities.next(subject),
      args: [subject],
      signal: members ? LOOK_AT_MEMBERS : LOOK_AGAIN,
      signalArgs: members ? [members] : [],
      workflowTaskTimeout: WORKFLOW_TASK_TIMEOUT,
      typedSearchAttributes: lacksSearchAttributes(temporal) ? [] : searchAttributesOf(subject),
    }),
  );
}

export async function wakeIfRunning(temporal: Client, subject: Subject): Promise<void> {
  const handle = temporal.workflow.getHandle(workflowIdOf(subject));
  await withDeadline(temporal, () => handle.signal(LOOK_AGAIN)).catch(ignoreMissing);
}

export async function hasOpenRun(temporal: Client, subject: Subject): Promise<boolean> {
  const handle = temporal.workflow.getHandle(workflowIdOf(subject));
  const run = await withDeadline(temporal, () => handle.describe()).catch(ignoreMissing);
  return run?.status.name === 'RUNNING';
}
