import type { LifecycleKind, Subject } from '../../temporal/contract.ts';
import { isObjectKey, type LifecycleStatus } from '../api/fields.ts';
import type { Kind } from '../api/kind.ts';
import { digest } from '../digest.ts';
import { annotations } from '../domain/names.ts';
import type { Report } from '../domain/status.ts';
import { configMaps, secrets, type Secret } from '../kube/builtin.ts';
import { ignoring } from '../kube/errors.ts';
import { metadataOf, type KubeObject, type ObjectKey, type Resource } from '../kube/objects.ts';
import { awaitingReport, findAwaited } from './restore.ts';

export interface Managed extends KubeObject {
  status?: LifecycleStatus;
}

/** The hub, or a member, as the watcher has it cached or as the worker reads it live. */
export interface HubReader {
  get<T extends KubeObject>(resource: Resource<T>, key: ObjectKey): Promise<T | undefined>;
  list<T extends KubeObject>(resource: Resource<T>, within?: { namespace?: string }): Promise<T[]>;
}

/** The cluster that an object is in. The hub's name is empty. */
export interface Home {
  cluster: string;
  member: HubReader;
}

/** The watcher has no current picture of what was read, and will look again when that changes. */
export class Unseen extends Error {
  override readonly name = 'Unseen';
  /** Whether it has tried and failed. */
  readonly isOutage: boolean;

  constructor(isOutage = false) {
    super('not listed yet');
    this.isOutage = isOutage;
  }
}

/** What the watcher sees beyond the hub. Its reads never wait: they throw `Unseen`. */
export interface Lookout {
  hub: HubReader;
  member(name: string): HubReader;
  /** A provider, through one of a consumer's kubeconfigs. */
  through(consumer: string, kubeconfig: Secret, provider?: string): HubReader;
}

/** What the watcher and the shared activities need to know about a kind that has a workflow. */
export interface Lifecycle<T extends Managed = Managed, Facts = unknown, Details = unknown> {
  kind: Kind<T, LifecycleKind>;
  /** The first is added, and all are removed. None if the kind has nothing to clean up. */
  finalizers: readonly string[];
  /** Whether Slipway must leave this object alone altogether. */
  isSomeoneElses?(object: T): boolean;
  /** Whether nothing can be made for it yet, so that it needs no finalizer. */
  isDormant?(facts: Facts): boolean;
  /** Why another product has paused it, if one has. */
  pauseIn?(facts: Facts): string | undefined;
  /** The decisions that people wrote beside the spec. It must not change when the workflow writes. */
  approval?(object: T): string | undefined;
  /** Whether its run must stay open for a date, though it has settled. */
  awaitsDate?(object: T): boolean;
  /** If its status holds what could not be worked out again after a restore: what a copy of it is good for. */
  keepsStatusFor?(object: T): 'this spec' | 'any spec' | undefined;
  /** What its restored status refers to, and has yet to be restored itself. */
  missingAfterRestore?(object: T, hub: HubReader): Promise<string | undefined>;
  /** The report that withdraws an approval which was given on another hub. `hub` is live. */
  refuseForeignApproval?(object: T, hub: HubReader): Promise<Report<Details> | undefined>;
  /** What a deletion that gives up may leave behind. */
  remains?(object: T): string;
  /**
   * All that the workflow is told, and therefore all that can wake it. The same objects must give
   * the same facts, and the facts enter Temporal, so they hold no secret. Undefined facts mean that
   * the object is not Slipway's to look after.
   */
  gather(object: T, hub: HubReader, home: Home): Promise<Facts>;
  /**
   * How what the workflow made differs from what it should be, as a text that changes with the
   * difference. Unlike facts, it may depend on the workflow's own writes.
   */
  driftIn?(object: T, lookout: Lookout, home: Home): Promise<string | undefined>;
  /** The message of a report, with what only the stored status can add to it. */
  fullMessage?(object: T, report: Report<Details>): string;
  /** The status that says `report`. The fields that all kinds share are added to it. */
  toStatus(object: T, report: Report<Details>, now: string): T['status'];
  /** The reverse: what the status last said. */
  lastReport(object: T): Report | undefined;
}

export interface Observation<Facts> {
  revision: string;
  inputs: string;
  deleting: boolean;
  paused: boolean;
  /** Why, if it is not Slipway's own annotation. */
  pause?: string;
  /** Set while it waits for the rest of its backup. It is then all that may be said or done. */
  awaiting?: Report;
  facts: Facts;
}

export const secretVersions = metadataOf(secrets);
export const configMapVersions = metadataOf(configMaps);

/** Undefined if there is no such object, or none that Slipway may read. The step that needs it says which. */
export async function versionOf(
  hub: HubReader,
  resource: Resource,
  key: Required<ObjectKey>,
): Promise<string | undefined> {
  const object = isObjectKey(key) ? await hub.get(resource, key).catch(ignoring(403)) : undefined;
  return object?.metadata.resourceVersion;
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

export const isHeld = ({ finalizers }: Lifecycle, { metadata }: KubeObject): boolean =>
  finalizers.some((finalizer) => metadata.finalizers?.includes(finalizer));

/** Cluster API moves a paused object by taking its finalizers off, so none goes back on. */
export const lacksFinalizer = (
  lifecycle: Lifecycle,
  object: KubeObject,
  { facts, pause }: Observation<unknown>,
): boolean =>
  lifecycle.finalizers.length > 0 &&
  !isHeld(lifecycle, object) &&
  !pause &&
  !lifecycle.isDormant?.(facts);

/** Whether there is nothing for Slipway to do: it is someone else's, or deleted and cleaned up. */
export const isReleased = (lifecycle: Lifecycle, object: KubeObject): boolean =>
  object.metadata.deletionTimestamp
    ? !isHeld(lifecycle, object)
    : (lifecycle.isSomeoneElses?.(object) ?? false);

export function revisionOf(lifecycle: Lifecycle, object: Managed): string {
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

export async function observe<T extends Managed, Facts>(
  lifecycle: Lifecycle<T, Facts>,
  object: T,
  hub: HubReader,
  home: Home = { cluster: '', member: hub },
): Promise<Observation<Facts>> {
  const revision = revisionOf(lifecycle, object);
  const facts = await lifecycle.gather(object, hub, home);
  const deleting = object.metadata.deletionTimestamp !== undefined;
  const pause = lifecycle.pauseIn?.(facts);
  const paused = isPaused(object) || pause !== undefined;
  const awaited = await findAwaited(lifecycle, object, hub);
  const awaiting = awaited ? awaitingReport(awaited) : undefined;
  const inputs = digest([revision, awaited ?? facts]);
  return { revision, inputs, deleting, paused, pause, awaiting, facts };
}
