import type { CopyGroup, ObjectRef } from '../../src/api/delivery.ts';
import { NOT_HANDED_OVER } from '../../src/api/tenancy.ts';
import type { Deliverable } from '../../src/delivery/content/content.ts';
import { isPaused } from '../../src/runtime/lifecycle.ts';
import type { Subject } from '../../temporal/contract.ts';
import { typeOf } from './copy-informers.ts';

/** When a controller in a member fights over a field, its owner is woken `BURST` times at once, and then this often. */
const WAKE_EVERY_MS = 5000;
const BURST = 30;
/** How long after a sync's latest write its record is waited for. */
const RECORD_PATIENCE_MS = 5000;
/** A member's watch may report a write this long after the hub's has reported its record. */
const WATCH_LAG_MS = 1000;

/** What the copy monitor knows of a Distribution or an Application. */
export class CopyOwner {
  readonly subject: Subject;
  /** The value of the owner label on its copies. */
  readonly label: string;
  /** The clusters that are to be compared next. */
  readonly due = new Set<string>();
  /** By cluster: the difference that was last signalled. */
  readonly signalled = new Map<string, string>();
  /** By cluster: the digest of its copy, as its workflow recorded it in `status.copies[].observed`. */
  recorded: ReadonlyMap<string, string> = new Map();
  /** The clusters on which it has stalled because its namespace is not handed over. */
  awaitingHandOver: ReadonlySet<string> = new Set();
  refs: readonly ObjectRef[] = [];
  /** One of `refs` for each kind. */
  kinds: readonly ObjectRef[] = [];
  /** Identifies the inventory that status names. */
  inventoryVersion?: string;
  /** The object whose inventory is still to be fetched. Nothing is compared until then. */
  unfetched?: Deliverable;
  /** By cluster: when its allowance of signals will be full again. */
  readonly #refilledAt = new Map<string, number>();
  /** By cluster: until when a difference is put down to a sync that is under way. */
  readonly #syncingUntil = new Map<string, number>();
  #latestRecords = { at: 0, clusters: new Set<string>() };
  #isUnderway = false;

  constructor(subject: Subject, label: string) {
    this.subject = subject;
    this.label = label;
  }

  get clusters(): string[] {
    return [...this.recorded.keys(), ...this.awaitingHandOver];
  }

  /** Returns the clusters that the new status gives a reason to compare. */
  takeStatus(object: Deliverable, isUnderway: boolean): string[] {
    const groups = currentGroupsOf(object);
    const recorded = recordedDigestsIn(groups);
    const changed = [...recorded.keys()].filter(
      (name) => recorded.get(name) !== this.recorded.get(name),
    );
    this.recorded = recorded;
    this.awaitingHandOver = new Set(
      groups.flatMap(({ reason, clusters }) => (reason === NOT_HANDED_OVER ? clusters : [])),
    );
    this.#isUnderway = isUnderway;
    if (changed.length > 0) this.#latestRecords = { at: Date.now(), clusters: new Set(changed) };
    const synced = this.#isUnderway ? changed : [...changed, ...this.#syncingUntil.keys()];
    for (const name of synced) this.endSync(name);
    return [...synced, ...this.awaitingHandOver];
  }

  takeInventory(refs: readonly ObjectRef[]): void {
    this.refs = refs;
    this.kinds = [...new Map(refs.map((ref) => [typeOf(ref), ref])).values()];
    this.unfetched = undefined;
  }

  /** A workflow that is at work will record its own write, and need not be told of it. */
  noteOwnWrite(cluster: string): void {
    const { at, clusters } = this.#latestRecords;
    const isRecorded = clusters.has(cluster) && Date.now() - at < WATCH_LAG_MS;
    if (!this.#isUnderway || isRecorded) return;
    this.#syncingUntil.set(cluster, Date.now() + RECORD_PATIENCE_MS);
  }

  endSync(cluster: string): void {
    this.#syncingUntil.delete(cluster);
  }

  /** Returns 0 if a signal about this cluster may be sent now, and counts it. Otherwise returns how long to wait. */
  reserveSignal(cluster: string): number {
    const now = Date.now();
    const fullAt = Math.max(this.#refilledAt.get(cluster) ?? now, now);
    const allowedAt = Math.max(
      fullAt - BURST * WAKE_EVERY_MS,
      this.#syncingUntil.get(cluster) ?? 0,
    );
    if (allowedAt > now) return allowedAt - now;
    this.endSync(cluster);
    this.#refilledAt.set(cluster, fullAt + WAKE_EVERY_MS);
    return 0;
  }

  /** Forgets what was signalled, and returns the clusters that still differed or were waited for. */
  resync(): string[] {
    const unanswered = [...this.signalled.keys(), ...this.awaitingHandOver];
    this.signalled.clear();
    for (const [cluster, fullAt] of this.#refilledAt) {
      if (fullAt < Date.now()) this.#refilledAt.delete(cluster);
    }
    return unanswered;
  }
}

/** Empty while the owner is paused or being deleted, or its workflow has a new spec to deliver anyway. */
function currentGroupsOf(object: Deliverable): CopyGroup[] {
  const { metadata, status } = object;
  if (!status || isPaused(object) || metadata.deletionTimestamp) return [];
  return status.observedGeneration === metadata.generation ? (status.copies ?? []) : [];
}

const recordedDigestsIn = (groups: readonly CopyGroup[]): Map<string, string> =>
  new Map(
    groups.flatMap(({ clusters: names, observed: record }) =>
      record ? names.map((name) => [name, record]) : [],
    ),
  );
