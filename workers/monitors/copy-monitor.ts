import { lifecycles } from '../../activities/lifecycle-registry.ts';
import { clusters, isUsable, type Cluster } from '../../src/api/cluster.ts';
import type { CopyGroup, ObjectRef } from '../../src/api/delivery.ts';
import { NOT_HANDED_OVER } from '../../src/api/tenancy.ts';
import { digest } from '../../src/common/digest.ts';
import { messageOf } from '../../src/common/failures.ts';
import type { Deliverable } from '../../src/delivery/content/content.ts';
import { observedDigest, watchLevelIn } from '../../src/delivery/health/fingerprint.ts';
import type { KubeObject, Resource } from '../../src/kube/objects.ts';
import { credentialsVersionOf, MemberClients } from '../../src/members/access/member-clients.ts';
import { isPaused, subjectOf } from '../../src/runtime/lifecycle.ts';
import { DELIVERY_KINDS, workflowIdOf, type Subject } from '../../temporal/contract.ts';
import type { ProcessContext } from '../process-context.ts';
import { Signaller } from '../signals/signaller.ts';
import { WorkQueue } from '../signals/work-queue.ts';
import { CopyInformers } from './copy-informers.ts';
import { HandOverInformer } from './hand-over-informer.ts';

/** Long enough for a member's watch and the hub's to agree on a write of Slipway's own. */
const SETTLE_MS = 50;
const RETRY_MS = 1000;
/** When a controller in a member fights over a field, its owner is woken `BURST` times at once, and then this often. */
const WAKE_EVERY_MS = 5000;
const BURST = 30;

/** A Distribution or an Application. */
interface Owner {
  subject: Subject;
  /** The value of the owner label on its copies. */
  label: string;
  refs: readonly ObjectRef[];
  /** By cluster: the digest of its copy, as its workflow recorded it in `status.copies[].observed`. */
  recorded: Map<string, string>;
  /** The clusters on which it has stalled because its namespace is not handed over. */
  awaitingHandOver: readonly string[];
  /** By cluster: the difference that was last signalled. */
  signalled: Map<string, string>;
  /** By cluster: when its allowance of signals will be full again. */
  refilledAt: Map<string, number>;
}

interface MemberWatch {
  /** The version of the credentials that the informers use. */
  version: string;
  informers: CopyInformers;
  handOvers: HandOverInformer;
}

/**
 * Watches the objects that Slipway delivered to members. It wakes their owner's workflow when the
 * digest of a copy differs from the one in the owner's status, which covers both drift and health.
 * It also wakes an owner whose namespace has been handed over since it stalled.
 */
export class CopyMonitor {
  /** By the value of the owner label. */
  readonly #owners = new Map<string, Owner>();
  /** By cluster. */
  readonly #watches = new Map<string, MemberWatch>();
  readonly #members: MemberClients;
  readonly #context: ProcessContext;
  readonly #queue: WorkQueue;
  readonly #signaller: Signaller;

  constructor(context: ProcessContext, queue: WorkQueue, signaller: Signaller) {
    this.#context = context;
    this.#queue = queue;
    this.#signaller = signaller;
    this.#members = new MemberClients(context.hub);
  }

  onChange(
    resource: Resource,
    before: KubeObject | undefined,
    after: KubeObject | undefined,
  ): void {
    const object = after ?? before;
    if (object && resource === clusters) this.#onCluster(object.metadata.name, after);
    const lifecycle = DELIVERY_KINDS.map((kind) => lifecycles[kind]).find(
      ({ kind }) => kind === resource,
    );
    if (!object || !lifecycle) return;
    const subject = subjectOf(lifecycle, object);
    const label = digest(workflowIdOf(subject));
    if (!after) {
      this.#owners.delete(label);
      return;
    }
    const deliverable = after as Deliverable;
    const known = this.#owners.get(label);
    const groups = currentGroupsOf(deliverable);
    this.#owners.set(label, {
      subject,
      label,
      refs: deliverable.status?.inventory?.objects ?? [],
      recorded: recordedDigestsIn(groups),
      awaitingHandOver: groups.flatMap(({ reason, clusters: names }) =>
        reason === NOT_HANDED_OVER ? names : [],
      ),
      signalled: known?.signalled ?? new Map<string, string>(),
      refilledAt: known?.refilledAt ?? new Map<string, number>(),
    });
    this.#enqueue(label);
  }

  /** Stops the watches that nothing needs, and repeats any signal that had no effect. */
  resync(): void {
    const owners = [...this.#owners.values()];
    const needed = owners.flatMap(({ refs }) => refs);
    const awaited = new Set(owners.flatMap(({ awaitingHandOver }) => awaitingHandOver));
    for (const [cluster, { informers, handOvers }] of this.#watches) {
      informers.keepOnly(needed);
      if (!awaited.has(cluster)) handOvers.stop();
    }
    for (const { signalled } of owners) signalled.clear();
    this.#enqueueAll();
  }

  #onCluster(name: string, cluster: Cluster | undefined): void {
    const version = cluster && isUsable(cluster) ? credentialsVersionOf(cluster) : undefined;
    const known = this.#watches.get(name);
    if (known?.version === version) return;
    known?.informers.close();
    known?.handOvers.stop();
    this.#watches.delete(name);
    this.#members.forget(name);
    if (!cluster || !version) return;
    const informers = new CopyInformers(cluster, this.#members, this.#context, {
      onChange: (label) => {
        this.#owners.get(label)?.signalled.delete(name);
        this.#enqueue(label);
      },
      onCurrent: () => this.#enqueueAll(),
    });
    const handOvers = new HandOverInformer(cluster, this.#members, this.#context, (namespace) => {
      for (const { subject, label } of this.#owners.values()) {
        if (subject.namespace === namespace) this.#enqueue(label);
      }
    });
    this.#watches.set(name, { version, informers, handOvers });
    this.#enqueueAll();
  }

  #enqueueAll(): void {
    for (const label of this.#owners.keys()) this.#enqueue(label);
  }

  #enqueue(label: string, delayMs = SETTLE_MS): void {
    const owner = this.#owners.get(label);
    if (!owner?.recorded.size && !owner?.awaitingHandOver.length) return;
    this.#queue.addAfter(`copies ${label}`, delayMs, () => this.#compareCopies(label));
  }

  #compareCopies(label: string): void {
    const owner = this.#owners.get(label);
    if (!owner) return;
    for (const cluster of owner.recorded.keys()) {
      // This may wait for the member, so it must not hold a slot of the queue.
      if (this.#newDifferenceIn(owner, cluster)) void this.#confirmAndSignal(owner, cluster);
    }
    for (const cluster of owner.awaitingHandOver) this.#signalIfHandedOver(owner, cluster);
  }

  #signalIfHandedOver({ subject, signalled }: Owner, cluster: string): void {
    const version = this.#watches.get(cluster)?.handOvers.versionOf(subject.namespace);
    if (!version || signalled.get(cluster) === version) return;
    signalled.set(cluster, version);
    this.#signaller.wakeForMember(subject, cluster);
  }

  /** How the copy in a cluster differs from the record, unless that difference has been signalled. */
  #newDifferenceIn(
    { label, refs, recorded, signalled }: Owner,
    cluster: string,
  ): string | undefined {
    const record = recorded.get(cluster);
    const fingerprints = this.#watches.get(cluster)?.informers.fingerprints(label, refs);
    const seen = record && fingerprints && observedDigest(watchLevelIn(record), fingerprints);
    const difference = seen && seen !== record ? `${record} ${seen}` : undefined;
    if (!difference) signalled.delete(cluster);
    return difference === signalled.get(cluster) ? undefined : difference;
  }

  async #confirmAndSignal({ subject, label, refs }: Owner, cluster: string): Promise<void> {
    try {
      // An object also looks missing when its kind is not watched yet.
      await this.#watches.get(cluster)?.informers.watchKindsOf(refs);
    } catch (error) {
      this.#context.log.warn(
        { workflowId: workflowIdOf(subject), cluster, error: messageOf(error) },
        'could not watch a copy; will try again',
      );
      return this.#enqueue(label, RETRY_MS);
    }
    // The owner's status may have changed meanwhile.
    const owner = this.#owners.get(label);
    const difference = owner && this.#newDifferenceIn(owner, cluster);
    if (!owner || !difference) return;
    if (!takeAllowance(owner, cluster)) return this.#enqueue(label, RETRY_MS);
    owner.signalled.set(cluster, difference);
    this.#signaller.wakeForMember(subject, cluster);
  }
}

/** A token bucket for each copy. Returns false if the bucket is empty. */
function takeAllowance({ refilledAt }: Owner, cluster: string): boolean {
  const now = Date.now();
  const fullAt = Math.max(refilledAt.get(cluster) ?? now, now);
  if (fullAt - now > BURST * WAKE_EVERY_MS) return false;
  refilledAt.set(cluster, fullAt + WAKE_EVERY_MS);
  return true;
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
