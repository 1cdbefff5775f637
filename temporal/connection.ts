import { addAbortListener } from 'node:events';
import {
  Client,
  Connection,
  defaultGrpcRetryOptions,
  isGrpcServiceError,
  makeGrpcRetryInterceptor,
  WorkflowNotFoundError,
  type ConnectionOptions,
} from '@temporalio/client';
import { messageOf, required } from '../src/common/failures.ts';
import type { TemporalSettings } from './settings.ts';

export const GRPC = {
  INVALID_ARGUMENT: 3,
  DEADLINE_EXCEEDED: 4,
  NOT_FOUND: 5,
  ALREADY_EXISTS: 6,
  PERMISSION_DENIED: 7,
  UNIMPLEMENTED: 12,
};
const CALL_DEADLINE_MS = 10_000;

export type TemporalClient = Client & { connection: Connection };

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
    // The SDK writes into this object, and the settings are compared to find new credentials.
    metadata: { ...server.metadata },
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

/** Why a call that names only the namespace has failed, and the way out. */
export function explainFailure(error: unknown, { address, namespace }: TemporalSettings): string {
  return grpcCodeOf(error) === GRPC.NOT_FOUND
    ? `${address} has no namespace ${namespace}; create it with "temporal operator namespace create", or set TEMPORAL_NAMESPACE`
    : `cannot use ${address} (${messageOf(error)}); check TEMPORAL_ADDRESS, TEMPORAL_TLS_* and TEMPORAL_API_KEY`;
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

/** Makes a call that ends with the signal, on a client from `connectForLongPolls`. */
export async function longPoll<T>(
  temporal: Client,
  call: () => Promise<T>,
  { signal, timeoutMs }: { signal: AbortSignal; timeoutMs: number },
): Promise<T> {
  signal.throwIfAborted();
  // The SDK never removes its listener, which would pile up on a signal that outlives many calls.
  const own = new AbortController();
  using _ = addAbortListener(signal, () => own.abort());
  return await temporal.withAbortSignal(own.signal, () => withDeadline(temporal, call, timeoutMs));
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
