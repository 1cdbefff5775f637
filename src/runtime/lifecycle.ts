import type { LifecycleKind, Subject } from '../../temporal/contract.ts';
import type { LifecycleStatus } from '../api/fields.ts';
import type { Kind } from '../api/kind.ts';
import { annotations } from '../api/names.ts';
import type { Report } from '../api/status.ts';
import { digest } from '../common/digest.ts';
import type { KubeObject } from '../kube/objects.ts';
import type { HostCluster, ObjectReader, CacheReaders } from './readers.ts';

export interface ManagedObject extends KubeObject {
  status?: LifecycleStatus;
}

/** What the watcher and the shared activities need to know about a kind that has a workflow. */
export interface Lifecycle<
  T extends ManagedObject = ManagedObject,
  Inputs = unknown,
  Details = unknown,
> {
  kind: Kind<T, LifecycleKind>;
  /** The first is added, and all are removed. None if the kind has nothing to clean up. */
  finalizers: readonly string[];
  /** Whether Slipway must leave this object alone altogether. */
  isIgnored?(object: T): boolean;
  /** Whether nothing can be made for it yet, so that it needs no finalizer. */
  needsNoFinalizer?(inputs: Inputs): boolean;
  /** Why another product has paused it, if one has. */
  pauseReason?(inputs: Inputs): string | undefined;
  /** The decisions that people wrote beside the spec. It must not change when the workflow writes. */
  approval?(object: T): string | undefined;
  /** Whether its run must stay open for a date, though it has settled. */
  waitsForDate?(object: T): boolean;
  /** If its status holds what could not be worked out again after a restore: what a copy of it is good for. */
  keepsStatusFor?(object: T): 'this spec' | 'any spec' | undefined;
  /** What its restored status refers to, and has yet to be restored itself. */
  missingAfterRestore?(object: T, hub: ObjectReader): Promise<string | undefined>;
  /** The report that withdraws an approval which was given on another hub. `hub` is live. */
  refuseForeignApproval?(object: T, hub: ObjectReader): Promise<Report<Details> | undefined>;
  /** What a deletion that gives up may leave behind. */
  describeLeftovers?(object: T): string;
  /**
   * All that the workflow is told, and therefore all that can wake it. The same objects must give
   * the same inputs, and the inputs enter Temporal, so they hold no secret. Undefined inputs mean that
   * the object is not Slipway's to look after.
   */
  readInputs(object: T, hub: ObjectReader, host: HostCluster): Promise<Inputs>;
  /**
   * How what the workflow made differs from what it should be, as a text that changes with the
   * difference. Unlike inputs, it may depend on the workflow's own writes.
   */
  findDrift?(object: T, caches: CacheReaders, host: HostCluster): Promise<string | undefined>;
  /** The message of a report, with what only the stored status can add to it. */
  fullMessage?(object: T, report: Report<Details>): string;
  /** The status that says `report`. The fields that all kinds share are added to it. */
  toStatus(object: T, report: Report<Details>, now: string): T['status'];
  /** Whether `toStatus` writes the conditions. Otherwise the kind gets Ready, Reconciling and Stalled. */
  hasOwnConditions?: true;
  /** The report that the status shows, for a kind whose conditions do not tell. */
  lastReport?(object: T): Report | undefined;
}

export const subjectOf = (
  lifecycle: Lifecycle,
  { metadata }: KubeObject,
  cluster?: string,
): Subject => ({
  kind: lifecycle.kind.kind,
  cluster,
  name: metadata.name,
  namespace: metadata.namespace,
});

export const isPaused = ({ metadata }: KubeObject): boolean =>
  metadata.annotations?.[annotations.paused] === 'true';

export const hasFinalizer = ({ finalizers }: Lifecycle, { metadata }: KubeObject): boolean =>
  finalizers.some((finalizer) => metadata.finalizers?.includes(finalizer));

/** Whether there is nothing for Slipway to do: it is someone else's, or deleted and cleaned up. */
export const isUnmanaged = (lifecycle: Lifecycle, object: KubeObject): boolean =>
  object.metadata.deletionTimestamp
    ? !hasFinalizer(lifecycle, object)
    : (lifecycle.isIgnored?.(object) ?? false);

export function revisionOf(lifecycle: Lifecycle, object: ManagedObject): string {
  const { uid, generation, deletionTimestamp } = object.metadata;
  const retry = object.metadata.annotations?.[annotations.retry];
  return digest([
    uid,
    generation,
    deletionTimestamp,
    isPaused(object),
    retry,
    lifecycle.approval?.(object),
  ]);
}
