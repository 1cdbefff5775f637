import type { LifecycleKind, Subject } from '../../temporal/contract.ts';
import type { LifecycleStatus } from '../api/fields.ts';
import type { Kind } from '../api/kind.ts';
import { annotations } from '../api/names.ts';
import type { Report } from '../api/status.ts';
import { digest } from '../common/digest.ts';
import type { KubeClient } from '../kube/client.ts';
import type { KubeObject } from '../kube/objects.ts';
import type { ApprovalRules } from './approvals/rules.ts';
import type { HostCluster, ObjectReader, CacheReaders } from './readers.ts';

export interface ManagedObject extends KubeObject {
  status?: LifecycleStatus;
}

export interface Records<T> {
  /** Runs after each report, and removes the Secrets that the status no longer names. */
  tidy(hub: KubeClient, before: T, after: T): Promise<void>;
  /** Runs just before the finalizer is removed. */
  discard(hub: KubeClient, object: T): Promise<void>;
}

/** What the watcher and the shared activities need to know about a kind that has a workflow. */
export interface Lifecycle<
  T extends ManagedObject = ManagedObject,
  Inputs = unknown,
  Details = unknown,
> {
  kind: Kind<T, LifecycleKind>;
  /** Slipway adds the first of these, and removes all of them. Empty if the kind has nothing to clean up. */
  finalizers: readonly string[];
  /** Whether Slipway must leave this object alone altogether. */
  isIgnored?(object: T): boolean;
  /** True while nothing can be made for the object yet. */
  needsNoFinalizer?(inputs: Inputs, object: T): boolean;
  /** Why another product has paused the object, if one has. */
  pauseReason?(inputs: Inputs): string | undefined;
  /**
   * The decisions that have been written outside the spec, as text. A change wakes the workflow, so its own
   * reports leave this alone, except where a claim's report is itself a decision, such as an auto-approval.
   */
  approval?(object: T): string | undefined;
  /** Set for a kind whose objects may wait for a person. */
  approvalRules?: ApprovalRules<T>;
  /** Whether the object's run must stay open for a date, although the object has settled. */
  waitsForDate?(object: T): boolean;
  /** Set if the status holds something that cannot be worked out again, so that a copy is kept for restores.
   * The value says whether that copy may be restored to an object whose spec has changed. */
  keepsStatusFor?(object: T): 'this spec' | 'any spec' | undefined;
  /** Names the objects that a restored status refers to, and that have not been restored yet. */
  missingAfterRestore?(object: T, hub: ObjectReader): Promise<string | undefined>;
  /** The report that withdraws an approval given on another hub. Only the worker calls this. */
  refuseForeignApproval?(object: T, hub: ObjectReader): Promise<Report<Details> | undefined>;
  /** Names what may be left behind when a deletion gives up. */
  describeLeftovers?(object: T, hub: KubeClient): Promise<string>;
  /** Set for a kind whose status names Secrets of its own on the hub. */
  records?: Records<T>;
  /**
   * The fields of other objects that the workflow depends on. It is woken when their digest changes.
   *
   * The watcher runs this on its caches, so it returns only named fields: no messages, plans or
   * decisions. Lists come sorted by name. Inputs enter Temporal's history, so they hold no secret.
   * Undefined means that the object is not Slipway's to look after.
   */
  readInputs(object: T, hub: ObjectReader, host: HostCluster): Promise<Inputs>;
  /** Makes the writes that these inputs call for before any work, and returns whether it made any. Only the worker calls this. */
  prepare?(hub: KubeClient, object: T, inputs: Inputs): Promise<boolean>;
  /** Adds to the inputs what only a pass needs to know. Only the worker calls this, and it changes no digest. */
  inputsForPass?(object: T, inputs: Inputs): Promise<Inputs>;
  /**
   * A fingerprint of the work that is due although the inputs are unchanged, or undefined if there is none:
   * an object that the workflow made has drifted, a date has passed, or a missing object has been restored.
   * Only the watcher runs it. Unlike inputs, it may depend on the workflow's own writes.
   */
  findPendingWork?(object: T, caches: CacheReaders, host: HostCluster): Promise<string | undefined>;
  /** Extends a report's message with details that only the stored status has. */
  fullMessage?(object: T, report: Report<Details>): string;
  /** The kind's own part of the status that shows `report`. `statusWithReport` adds what all kinds share. */
  toStatus(object: T, report: Report<Details>, now: string): T['status'];
  /** Whether `toStatus` writes the conditions. Otherwise the kind gets Ready, Reconciling and Stalled. */
  hasOwnConditions?: true;
  /** The types of the conditions that other workflows write. A report leaves them as they are. */
  keptConditions?: readonly string[];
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

/** Whether Slipway has nothing to do with the object: it is ignored, or deleted and already cleaned up. */
export const isUnmanaged = (lifecycle: Lifecycle, object: KubeObject): boolean =>
  object.metadata.deletionTimestamp
    ? !hasFinalizer(lifecycle, object)
    : (lifecycle.isIgnored?.(object) ?? false);

/** A digest of what the object itself asks for. Activities refuse to run once it has changed. */
export function requestDigestOf(lifecycle: Lifecycle, object: ManagedObject): string {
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
