import {
  Client,
  Connection,
  defaultGrpcRetryOptions,
  isGrpcServiceError,
  makeGrpcRetryInterceptor,
  WorkflowNotFoundError,
  type Workflow,
} from '@temporalio/client';
import {
  LOOK_AGAIN,
  LOOK_AT_MEMBERS,
  queues,
  SEARCH_ATTRIBUTES,
  searchAttributesOf,
  WORKFLOW_TASK_TIMEOUT,
  workflowIdOf,
  workflowTypes,
  type Subject,
} from './contract.ts';
import type { TemporalSettings } from './settings.ts';

const GRPC = { ALREADY_EXISTS: 6, PERMISSION_DENIED: 7, UNIMPLEMENTED: 12 };
const KEYWORD = 2;
const CALL_DEADLINE_MS = 10_000;

/** Connects on first use, and again after any outage. */
export function connect({
  namespace,
  ...server
}: TemporalSettings): Client & { connection: Connection } {
  // A signal that meets a closing run is refused as exhausted, and the default pause is a second.
  const retries = defaultGrpcRetryOptions({ initialIntervalMs: () => 20, maxAttempts: 8 });
  const connection = Connection.lazy({
    ...server,
    interceptors: [makeGrpcRetryInterceptor(retries)],
    channelArgs: { 'grpc.max_reconnect_backoff_ms': 2000 },
  });
  return new Client({ connection, namespace }) as Client & { connection: Connection };
}

/** Returns the attributes that this server does not let clients register. */
export async function registerSearchAttributes(
  temporal: ReturnType<typeof connect>,
): Promise<string[]> {
  const names = Object.values(SEARCH_ATTRIBUTES);
  try {
    await withDeadline(temporal, () =>
      temporal.connection.operatorService.addSearchAttributes({
        namespace: temporal.options.namespace,
        searchAttributes: Object.fromEntries(names.map((name) => [name, KEYWORD])),
      }),
    );
  } catch (error) {
    const code = isGrpcServiceError(error) ? Number(error.code) : undefined;
    if (code === GRPC.PERMISSION_DENIED || code === GRPC.UNIMPLEMENTED) return names;
    if (code !== GRPC.ALREADY_EXISTS) throw error;
  }
  return [];
}

/** Tells the subject's workflow to look again, at the hub or at `members`, and starts it if it has no open run. */
export async function wake(temporal: Client, subject: Subject, members?: string[]): Promise<void> {
  await withDeadline(temporal, () =>
    temporal.workflow.signalWithStart<Workflow, string[][]>(workflowTypes[subject.kind], {
      workflowId: workflowIdOf(subject),
      taskQueue: queues.lifecycles,
      args: [subject],
      signal: members ? LOOK_AT_MEMBERS : LOOK_AGAIN,
      signalArgs: members ? [members] : [],
      workflowTaskTimeout: WORKFLOW_TASK_TIMEOUT,
      typedSearchAttributes: searchAttributesOf(subject),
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

export function ignoreMissing(error: unknown): undefined {
  if (!(error instanceof WorkflowNotFoundError)) throw error;
  return undefined;
}

export const withDeadline = <T>(temporal: Client, call: () => Promise<T>): Promise<T> =>
  temporal.withDeadline(Date.now() + CALL_DEADLINE_MS, call);
