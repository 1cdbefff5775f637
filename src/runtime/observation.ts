import type { Report } from '../api/status.ts';
import { digest } from '../common/digest.ts';
import type { KubeObject } from '../kube/objects.ts';
import {
  hasFinalizer,
  isPaused,
  revisionOf,
  type Lifecycle,
  type ManagedObject,
} from './lifecycle.ts';
import type { HostCluster, ObjectReader } from './readers.ts';
import { awaitingRestoreReport, findMissingFromBackup } from './restore.ts';

export interface Observation<Inputs> {
  revision: string;
  inputsDigest: string;
  deleting: boolean;
  paused: boolean;
  /** Why, if it is not Slipway's own annotation. */
  pauseReason?: string;
  /** Set while it waits for the rest of its backup. It is then all that may be said or done. */
  awaitingRestore?: Report;
  inputs: Inputs;
}

/** Cluster API moves a paused object by taking its finalizers off, so none goes back on. */
export const lacksFinalizer = (
  lifecycle: Lifecycle,
  object: KubeObject,
  { inputs, pauseReason }: Observation<unknown>,
): boolean =>
  lifecycle.finalizers.length > 0 &&
  !hasFinalizer(lifecycle, object) &&
  !pauseReason &&
  !lifecycle.needsNoFinalizer?.(inputs);

/** The value of `status.observedInputs` for these inputs. */
export const inputsDigestOf = (revision: string, inputs: unknown): string =>
  digest([revision, inputs]);

export async function observe<T extends ManagedObject, Inputs>(
  lifecycle: Lifecycle<T, Inputs>,
  object: T,
  hub: ObjectReader,
  host: HostCluster = { cluster: '', member: hub },
): Promise<Observation<Inputs>> {
  const revision = revisionOf(lifecycle, object);
  const inputs = await lifecycle.readInputs(object, hub, host);
  const deleting = object.metadata.deletionTimestamp !== undefined;
  const pauseReason = lifecycle.pauseReason?.(inputs);
  const paused = isPaused(object) || pauseReason !== undefined;
  const awaited = await findMissingFromBackup(lifecycle, object, hub);
  const awaitingRestore = awaited ? awaitingRestoreReport(awaited) : undefined;
  const inputsDigest = inputsDigestOf(revision, awaited ?? inputs);
  return { revision, inputsDigest, deleting, paused, pauseReason, awaitingRestore, inputs };
}
