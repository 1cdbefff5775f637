import {
  Client,
  Connection,
  defaultGrpcRetryOptions,
  isGrpcServiceError,
  makeGrpcRetryInterceptor,
  WorkflowNotFoundError,
  type ConnectionOptions,
} from '@temporalio/client';
import { required } from '../src/common/failures.ts';
import type { TemporalSettings } from './settings.ts';

export const GRPC = {
  INVALID_ARGUMENT: 3,
  NOT_FOUND: 5,
  ALREADY_EXISTS: 6,
  PERMISSION_DENIED: 7,
  UNIMPLEMENTED: 12,
};
const CALL_DEADLINE_MS = 10_000;

type TemporalClient = Client & { connection: Connection };

const builds = new WeakMap<Client, string>();

/** Connects on first use, and again after any outage. Only a client that is given a `build` can `wake`. */
export function connect(settings: TemporalSettings, build?: string): TemporalClient {
  // Temporal answers RESOURCE_EXHAUSTED to a signal that meets a closing run. The default pause of a second would delay quick edits.
  const retries = defaultGrpcRetryOptions({ initialIntervalMs: () => 20, maxAttempts: 8 });
  const client = newClient(settings, [makeGrpcRetryInterceptor(retries)]);
  if (build) builds.set(client, build);
  return client;
}

/** A client that retries nothing, so that its calls can be aborted. See `disconnect`. */
export const connectForLongPolls = (settings: TemporalSettings): TemporalClient =>
  newClient(settings, []);

function newClient(
  { namespace, ...server }: TemporalSettings,
  interceptors: ConnectionOptions['interceptors'],
): TemporalClient {
  const connection = Connection.lazy({
    ...server,
    interceptors,
    channelArgs: { 'grpc.max_reconnect_backoff_ms': 2000 },
  });
  return new Client({ connection, namespace }) as TemporalClient;
}

/** The build whose task queues get the runs that this client starts. */
export const buildOfClient = (temporal: Client): string =>
  required(builds.get(temporal), 'the build of this Temporal client');

export function grpcCodeOf(error: unknown): number | undefined {
  if (isGrpcServiceError(error)) return Number(error.code);
  return error instanceof Error ? grpcCodeOf(error.cause) : undefined;
}

/** For `.catch()`: a workflow that does not exist gives undefined. */
export function ignoreMissing(error: unknown): undefined {
  if (!(error instanceof WorkflowNotFoundError)) throw error;
  return undefined;
}

const callsUnderway = new WeakMap<Client, Set<Promise<unknown>>>();
const disconnected = new WeakSet<Client>();

/** Makes a call that fails if Temporal does not answer in time, and that `disconnect` waits for. */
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
export async function disconnect(temporal: TemporalClient): Promise<void> {
  disconnected.add(temporal);
  for (const call of callsUnderway.get(temporal) ?? []) await call.catch(() => undefined);
  await temporal.connection.close();
}
