import type { Report } from '../api/status.ts';
import { digest } from '../common/digest.ts';
import type { KubeObject } from '../kube/objects.ts';
import {
  hasFinalizer,
  isPaused,
  requestDigestOf,
  type Lifecycle,
  type ManagedObject,
} from './lifecycle.ts';
import { hubAsHost, withSortedLists, type HostCluster, type ObjectReader } from './readers.ts';
import { awaitingRestoreReport, findMissingFromBackup } from './restore.ts';

/** An object and its inputs, as one read found them. The watcher and the worker make it with the same code. */
export interface Observation<Inputs> {
  requestDigest: string;
  inputsDigest: string;
  deleting: boolean;
  paused: boolean;
  /** Why the object is paused, if the cause is not Slipway's own annotation. */
  pauseReason?: string;
  /** Set while the object waits for the rest of its backup. The workflow then only reports this. */
  awaitingRestore?: Report;
  inputs: Inputs;
}

/** Cluster API moves a paused object by removing its finalizers, so Slipway must not add one back. */
export const lacksFinalizer = (
  lifecycle: Lifecycle,
  object: KubeObject,
  { inputs, pauseReason }: Observation<unknown>,
): boolean =>
  lifecycle.finalizers.length > 0 &&
  !hasFinalizer(lifecycle, object) &&
  !pauseReason &&
  !lifecycle.needsNoFinalizer?.(inputs, object);

/** The value of `status.observedInputs` for these inputs. */
export const inputsDigestOf = (requestDigest: string, inputs: unknown): string =>
  digest([requestDigest, inputs]);

export async function observe<T extends ManagedObject, Inputs>(
  lifecycle: Lifecycle<T, Inputs>,
  object: T,
  hub: ObjectReader,
  host: HostCluster = hubAsHost(hub),
): Promise<Observation<Inputs>> {
  const sortedHub = withSortedLists(hub);
  const sortedHost = { ...host, member: withSortedLists(host.reader) };
  const requestDigest = requestDigestOf(lifecycle, object);
  const inputs = await lifecycle.readInputs(object, sortedHub, sortedHost);
  const deleting = object.metadata.deletionTimestamp !== undefined;
  const pauseReason = lifecycle.pauseReason?.(inputs);
  const paused = isPaused(object) || pauseReason !== undefined;
  const missing = await findMissingFromBackup(lifecycle, object, sortedHub);
  const awaitingRestore = missing ? awaitingRestoreReport(missing) : undefined;
  const inputsDigest = inputsDigestOf(requestDigest, missing ?? inputs);
  return { requestDigest, inputsDigest, deleting, paused, pauseReason, awaitingRestore, inputs };
}
