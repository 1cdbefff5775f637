import { lifecycles } from '../../activities/lifecycle-registry.ts';
import { isUsable, type Cluster } from '../../src/api/cluster.ts';
import { isUnderway } from '../../src/api/status.ts';
import { digest } from '../../src/common/digest.ts';
import { messageOf } from '../../src/common/failures.ts';
import type { Deliverable } from '../../src/delivery/content/content.ts';
import { observedDigest, watchLevelIn } from '../../src/delivery/health/fingerprint.ts';
import { fetchInventoryObjects } from '../../src/delivery/records/inventory-reader.ts';
import type { KubeObject, Resource } from '../../src/kube/objects.ts';
import { credentialsVersionOf, MemberClients } from '../../src/members/access/member-clients.ts';
import { subjectOf } from '../../src/runtime/lifecycle.ts';
import { lastReportOf } from '../../src/runtime/status.ts';
import { DELIVERY_KINDS, workflowIdOf } from '../../temporal/contract.ts';
import { fairnessKeyOf } from '../../temporal/priorities.ts';
import type { ProcessContext } from '../process-context.ts';
import type { Signaller } from '../signals/signaller.ts';
import type { WorkQueue } from '../signals/work-queue.ts';
import { CopyInformers, typeOf, type CopyChange } from './copy-informers.ts';
import { CopyOwner } from './copy-owner.ts';
import { HandOverInformer } from './hand-over-informer.ts';

/** Long enough for a member's watch and the hub's to agree on a write of Slipway's own. */
const SETTLE_MS = 50;
const RETRY_MS = 1000;
/** A job ends after about this many objects, so that a large delivery to a large fleet holds up no other job. */
const OBJECTS_PER_JOB = 500;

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
 *
 * A copy is compared whenever either side changes or becomes known, and never otherwise. A difference
 * is signalled again at each resync until it has gone.
 */
export class CopyMonitor {
  /** By the value of the owner label. */
  readonly #owners = new Map<string, CopyOwner>();
  /** By cluster. */
  readonly #watches = new Map<string, MemberWatch>();
  readonly #members: MemberClients;
  readonly #context: ProcessContext;
  readonly #queue: WorkQueue;
  readonly #signaller: Signaller;

  constructor(
    context: ProcessContext,
    queue: WorkQueue,
    signaller: Signaller,
    members = new MemberClients(context.hub),
  ) {
    this.#context = context;
    this.#queue = queue;
    this.#signaller = signaller;
    this.#members = members;
  }

  /** Takes an object of the hub that was added, changed or deleted. */
  onChange(
    resource: Resource,
    before: KubeObject | undefined,
    after: KubeObject | undefined,
  ): void {
    const object = after ?? before;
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
    const owner = this.#owners.get(label) ?? new CopyOwner(subject, label);
    this.#owners.set(label, owner);
    const { state } = lastReportOf(lifecycle, after) ?? {};
    this.#enqueue(owner, owner.takeStatus(after as Deliverable, isUnderway(state)));
    this.#followInventory(owner, after as Deliverable);
  }

  #followInventory(owner: CopyOwner, object: Deliverable): void {
    const { objects, packed } = object.status?.inventory ?? {};
    const inventoryVersion = digest([objects, packed]);
    if (inventoryVersion === owner.inventoryVersion) return;
    owner.inventoryVersion = inventoryVersion;
    owner.unfetched = object;
    void this.#fetchInventory(owner);
  }

  /** `cluster` is undefined for a member that is gone, or that this watcher does not look after. */
  onAssignment(name: string, cluster: Cluster | undefined): void {
    const version = cluster && isUsable(cluster) ? credentialsVersionOf(cluster) : undefined;
    const known = this.#watches.get(name);
    if (known?.version === version) return;
    known?.informers.close();
    known?.handOvers.stop();
    this.#watches.delete(name);
    this.#members.forget(name);
    if (!cluster || !version) return;
    const informers = new CopyInformers(cluster, this.#members, this.#context, {
      onChange: (change) => this.#onCopyChanged(name, change),
      onCurrent: () => this.#enqueueOwnersOn(name),
    });
    const handOvers = new HandOverInformer(cluster, this.#members, this.#context, (namespace) => {
      for (const owner of this.#owners.values()) {
        if (owner.subject.namespace === namespace) this.#enqueue(owner, [name]);
      }
    });
    this.#watches.set(name, { version, informers, handOvers });
    this.#enqueueOwnersOn(name);
  }

  /** Stops the watches that nothing needs, and repeats any signal that had no effect. */
  resync(): void {
    const owners = [...this.#owners.values()];
    const needed = new Set(owners.flatMap(({ kinds }) => kinds.map(typeOf)));
    const awaited = new Set(owners.flatMap(({ awaitingHandOver }) => [...awaitingHandOver]));
    for (const [cluster, { informers, handOvers }] of this.#watches) {
      informers.keepOnly(needed);
      if (!awaited.has(cluster)) handOvers.stop();
    }
    for (const owner of owners) {
      this.#enqueue(owner, owner.resync());
      void this.#fetchInventory(owner);
    }
  }

  /** After a failure, the next resync tries again. */
  async #fetchInventory(owner: CopyOwner): Promise<void> {
    const { hub, log } = this.#context;
    const object = owner.unfetched;
    if (!object) return;
    try {
      const refs = await fetchInventoryObjects(hub, object);
      if (owner.unfetched !== object) return;
      owner.takeInventory(refs);
      this.#enqueue(owner, owner.clusters);
    } catch (error) {
      const details = { workflowId: workflowIdOf(owner.subject), error: messageOf(error) };
      log.warn(details, 'could not read an inventory; will try again');
    }
  }

  #onCopyChanged(cluster: string, { owner: label, before, after, isOwnWrite }: CopyChange): void {
    const owner = this.#owners.get(label);
    const record = owner?.recorded.get(cluster);
    if (!owner || !record) return;
    const level = watchLevelIn(record);
    if (before?.[level] === after?.[level]) return;
    if (isOwnWrite) owner.noteOwnWrite(cluster);
    // The same difference may have been repaired and made again.
    owner.signalled.delete(cluster);
    this.#enqueue(owner, [cluster]);
  }

  #enqueueOwnersOn(cluster: string): void {
    for (const owner of this.#owners.values()) this.#enqueue(owner, [cluster]);
  }

  #enqueue(owner: CopyOwner, clusters: readonly string[], delayMs = SETTLE_MS): void {
    const concerned = clusters.filter(
      (name) =>
        this.#watches.has(name) && (owner.recorded.has(name) || owner.awaitingHandOver.has(name)),
    );
    for (const name of concerned) owner.due.add(name);
    if (concerned.length > 0) this.#schedule(owner, delayMs);
  }

  #schedule({ label, subject }: CopyOwner, delayMs: number): void {
    const lane = { fairnessKey: fairnessKeyOf(subject) };
    this.#queue.addAfter(`copies ${label}`, delayMs, () => this.#compareDue(label), lane);
  }

  #enqueueLater({ label }: CopyOwner, cluster: string, delayMs: number): void {
    this.#queue.addAfter(`copy ${label} ${cluster}`, delayMs, () => {
      const owner = this.#owners.get(label);
      if (owner) this.#enqueue(owner, [cluster], 0);
    });
  }

  #compareDue(label: string): void {
    const owner = this.#owners.get(label);
    if (!owner) return;
    const atOnce = Math.ceil(OBJECTS_PER_JOB / (owner.refs.length + 1));
    for (const cluster of [...owner.due].slice(0, atOnce)) {
      owner.due.delete(cluster);
      // This may wait for the member, so it must not hold a slot of the queue.
      if (this.#newDifferenceIn(owner, cluster)) void this.#confirmAndSignal(owner, cluster);
      if (owner.awaitingHandOver.has(cluster)) this.#signalIfHandedOver(owner, cluster);
    }
    if (owner.due.size > 0) this.#schedule(owner, 0);
  }

  #signalIfHandedOver({ subject, signalled }: CopyOwner, cluster: string): void {
    const version = this.#watches.get(cluster)?.handOvers.versionOf(subject.namespace);
    if (!version || signalled.get(cluster) === version) return;
    signalled.set(cluster, version);
    this.#signaller.wakeForMember(subject, cluster);
  }

  /** How the copy in a cluster differs from the record, unless that has been signalled or cannot be told yet. */
  #newDifferenceIn(owner: CopyOwner, cluster: string): string | undefined {
    const { label, refs, recorded, signalled, unfetched } = owner;
    const record = recorded.get(cluster);
    if (!record || unfetched) return undefined;
    const fingerprints = this.#watches.get(cluster)?.informers.fingerprints(label, refs);
    if (!fingerprints) return undefined;
    const seen = observedDigest(watchLevelIn(record), fingerprints);
    if (seen === record) {
      signalled.delete(cluster);
      owner.endSync(cluster);
      return undefined;
    }
    const difference = `${record} ${seen}`;
    return difference === signalled.get(cluster) ? undefined : difference;
  }

  async #confirmAndSignal(owner: CopyOwner, cluster: string): Promise<void> {
    const { subject, kinds } = owner;
    const watch = this.#watches.get(cluster);
    try {
      // An object also looks missing when its kind is not watched yet.
      await watch?.informers.watchKindsOf(kinds);
    } catch (error) {
      if (this.#watches.get(cluster) !== watch) return;
      this.#context.log.warn(
        { workflowId: workflowIdOf(subject), cluster, error: messageOf(error) },
        'could not watch a copy; will try again',
      );
      return this.#enqueueLater(owner, cluster, RETRY_MS);
    }
    // Whatever replaced one of these meanwhile has asked for a comparison of its own.
    const isCurrent = this.#owners.get(owner.label) === owner && owner.kinds === kinds;
    if (!isCurrent || this.#watches.get(cluster) !== watch) return;
    const difference = this.#newDifferenceIn(owner, cluster);
    if (!difference) return;
    const waitMs = owner.reserveSignal(cluster);
    if (waitMs > 0) return this.#enqueueLater(owner, cluster, waitMs);
    owner.signalled.set(cluster, difference);
    this.#signaller.wakeForMember(subject, cluster);
  }
}
