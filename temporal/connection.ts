import {
  Client,
  Connection,
  defaultGrpcRetryOptions,
  isGrpcServiceError,
  makeGrpcRetryInterceptor,
  WorkflowNotFoundError,
  type Workflow,
} from '@temporalio/client';
import { messageOf } from '../src/common/failures.ts';
import {
  LOOK_AGAIN,
  LOOK_AT_MEMBERS,
  queuesOf,
  SEARCH_ATTRIBUTES,
  searchAttributesOf,
  WORKFLOW_TASK_TIMEOUT,
  workflowIdOf,
  workflowTypes,
  type Subject,
} from './contract.ts';
import type { TemporalSettings } from './settings.ts';

export const GRPC = {
  INVALID_ARGUMENT: 3,
  NOT_FOUND: 5,
  ALREADY_EXISTS: 6,
  PERMISSION_DENIED: 7,
  UNIMPLEMENTED: 12,
};
const KEYWORD = 2;
const CALL_DEADLINE_MS = 10_000;

const builds = new WeakMap<Client, string>();

/** Connects on first use, and again after any outage. Only a client that is given a `build` can `wake`. */
export function connect(
  { namespace, ...server }: TemporalSettings,
  build?: string,
): Client & { connection: Connection } {
  // A signal that meets a closing run is refused as exhausted, and the default pause is a second.
  const retries = defaultGrpcRetryOptions({ initialIntervalMs: () => 20, maxAttempts: 8 });
  const connection = Connection.lazy({
    ...server,
    interceptors: [makeGrpcRetryInterceptor(retries)],
    channelArgs: { 'grpc.max_reconnect_backoff_ms': 2000 },
  });
  const client = new Client({ connection, namespace }) as Client & { connection: Connection };
  if (build) builds.set(client, build);
  return client;
}

export const howToRegister = ({ options }: Client): string =>
  `add the search attributes ${Object.values(SEARCH_ATTRIBUTES).join(', ')} to Temporal's namespace ${options.namespace} as Keyword, each with "temporal operator search-attribute create --name NAME --type Keyword", or on Temporal Cloud in the namespace's settings`;

/** False if this server does not let clients do that. */
export async function registerSearchAttributes(temporal: Client): Promise<boolean> {
  const names = Object.values(SEARCH_ATTRIBUTES);
  try {
    await withDeadline(temporal, () =>
      (temporal.connection as Connection).operatorService.addSearchAttributes({
        namespace: temporal.options.namespace,
        searchAttributes: Object.fromEntries(names.map((name) => [name, KEYWORD])),
      }),
    );
  } catch (error) {
    const code = grpcCodeOf(error);
    if (code === GRPC.PERMISSION_DENIED || code === GRPC.UNIMPLEMENTED) return false;
    if (code !== GRPC.ALREADY_EXISTS) throw error;
  }
  return true;
}

/** Tells the subject's workflow to look again, at the hub or at `members`, and starts it if it has no open run. */
export async function wake(temporal: Client, subject: Subject, members?: string[]): Promise<void> {
  try {
    await signalWithStart(temporal, subject, members);
  } catch (error) {
    // A server that has lost its database has lost the search attributes with it.
    if (grpcCodeOf(error) !== GRPC.INVALID_ARGUMENT) throw error;
    const isRegistered = await registerSearchAttributes(temporal);
    if (!isRegistered) {
      throw new Error(`${messageOf((error as Error).cause)}; ${howToRegister(temporal)}`);
    }
    await signalWithStart(temporal, subject, members);
  }
}

export function grpcCodeOf(error: unknown): number | undefined {
  if (isGrpcServiceError(error)) return Number(error.code);
  return error instanceof Error ? grpcCodeOf(error.cause) : undefined;
}

/** What the Temporal UI shows beside a run, for someone who has never seen one. */
function introductionOf(subject: Subject): { staticSummary: string; staticDetails: string } {
  const { kind, cluster, namespace, name } = subject;
  const target = `${kind.toLowerCase()}/${name}${namespace ? ` -n ${namespace}` : ''}`;
  return {
    staticSummary: `${kind} ${[namespace, name].filter(Boolean).join('/')}${cluster ? ` in ${cluster}` : ''}`,
    staticDetails: `Running means in progress, and Failed means that it needs a person. To try a failed run again, mend what it names, and **Reset** it to the first event on offer, or run \`slipway retry ${target}\`. A reset is always safe.`,
  };
}

async function signalWithStart(
  temporal: Client,
  subject: Subject,
  members?: string[],
): Promise<void> {
  const build = builds.get(temporal);
  if (!build) throw new Error('this client of Temporal was not told which build starts runs');
  await withDeadline(temporal, () =>
    temporal.workflow.signalWithStart<Workflow, string[][]>(workflowTypes[subject.kind], {
      ...introductionOf(subject),
      workflowId: workflowIdOf(subject),
      taskQueue: queuesOf(build).lifecycles,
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

const callsUnderway = new WeakMap<Client, Set<Promise<unknown>>>();
const disconnected = new WeakSet<Client>();

export async function withDeadline<T>(
  temporal: Client,
  call: () => Promise<T>,
  timeoutMs = CALL_DEADLINE_MS,
): Promise<T> {
  if (disconnected.has(temporal)) throw new Error('the connection to Temporal is closed');
  const calls = callsUnderway.get(temporal) ?? new Set();
  const result = temporal.withDeadline(Date.now() + timeoutMs, call);
  callsUnderway.set(temporal, calls.add(result));
  return result.finally(() => calls.delete(result));
}

/**
 * Lets the calls made `withDeadline` end first. The SDK retries from a timer, where a closed
 * connection throws and takes the process with it.
 */
export async function disconnect(temporal: Client & { connection: Connection }): Promise<void> {
  disconnected.add(temporal);
  for (const call of callsUnderway.get(temporal) ?? []) await call.catch(() => undefined);
  await temporal.connection.close();
}
