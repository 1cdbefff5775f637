import { clusters } from '../../src/api/cluster.ts';
import { peerings, type Peering } from '../../src/api/peering.ts';
import { isUnderway } from '../../src/api/status.ts';
import type { KubeObject, Resource } from '../../src/kube/objects.ts';
import { isUnmanaged, subjectOf, type Lifecycle } from '../../src/runtime/lifecycle.ts';
import { lacksFinalizer, observe } from '../../src/runtime/observation.ts';
import { CacheNotSynced, hubAsHost } from '../../src/runtime/readers.ts';
import { lastReportOf } from '../../src/runtime/status.ts';
import { isDelivery, MEMBER_KINDS, workflowIdOf, type Subject } from '../../temporal/contract.ts';
import { fairnessKeyOf } from '../../temporal/priorities.ts';
import type { ProcessContext } from '../process-context.ts';
import type { Signaller } from '../signals/signaller.ts';
import type { WorkQueue } from '../signals/work-queue.ts';
import type { Cache } from './cache.ts';
import { FleetObservations } from './fleet-observations.ts';
import { PeerCaches } from './peer-caches.ts';
import { PendingWorkDetector } from './pending-work-detector.ts';

const LIVE_READ_MS = 5000;
/** Long enough for two watches to agree on a write of Slipway's own. */
const SETTLE_MS = 30;

export interface InputDetectorOptions {
  /** The hub's objects. */
  cache: Cache;
  /** The lifecycles of the kinds that this hub serves, and of the kinds in members. */
  lifecycles: readonly Lifecycle[];
  queue: WorkQueue;
  signaller: Signaller;
}

interface Watched {
  subject: Subject;
  lifecycle: Lifecycle;
  /** Counts the watch events of the object itself. */
  events: number;
  /** Whether the next check must also make sure that work in progress has an open run. */
  isResyncDue: boolean;
  /** The mismatch that was last signalled, so that later events do not signal it again. */
  signalledMismatch?: string;
}

/**
 * Wakes a workflow when the digest of its object's inputs differs from `status.observedInputs`. The
 * caches remember which objects each check has read, so a change is checked only where it matters.
 */
export class InputDetector {
  /** By workflow id. */
  readonly #watched = new Map<string, Watched>();
  readonly #deliveries = new FleetObservations();
  readonly #peers: PeerCaches;
  readonly #pendingWork: PendingWorkDetector;
  readonly #context: ProcessContext;
  readonly #options: InputDetectorOptions;

  constructor(context: ProcessContext, options: InputDetectorOptions) {
    this.#context = context;
    this.#options = options;
    this.#pendingWork = new PendingWorkDetector(options.signaller, (id) =>
      this.#enqueue(id, { delayMs: SETTLE_MS }),
    );
    this.#peers = new PeerCaches(options.cache, context, {
      onObjectChanged: (cluster, resource, object) => this.#watch(resource, object, cluster),
      onMemberChanged: (cluster) => this.#resyncWhere((subject) => subject.cluster === cluster),
      onReadsChanged: (readers) => readers.forEach((id) => this.#enqueue(id)),
    });
  }

  /** Takes an object of the hub that was added, changed or deleted. */
  onChange(resource: Resource, object: KubeObject): void {
    if (resource === clusters) this.#onCluster(object.metadata.name);
    if (resource === peerings) {
      const { consumer, provider } = (object as Peering).spec;
      for (const name of [consumer, provider]) this.#peers.updateWatch(name);
    }
    for (const id of this.#options.cache.readersOf(resource, object.metadata)) this.#enqueue(id);
    // Liqo's kinds are looked after only in members.
    if (!MEMBER_KINDS.some((kind) => kind === resource.kind)) this.#watch(resource, object);
  }

  /** Checks every object again. This finds runs that Temporal has lost. */
  resync(): void {
    this.#peers.prune();
    this.#resyncWhere(() => true, { isResync: true });
  }

  #onCluster(name: string): void {
    this.#peers.updateWatch(name);
    const cluster = this.#options.cache.objects(clusters).get(name);
    for (const id of this.#deliveries.onCluster(name, cluster)) this.#enqueue(id);
  }

  #resyncWhere(isConcerned: (subject: Subject) => boolean, { isResync = false } = {}): void {
    for (const [id, watched] of this.#watched) {
      if (!isConcerned(watched.subject)) continue;
      watched.isResyncDue = true;
      this.#enqueue(id, { isResync });
    }
  }

  #watch(resource: Resource, object: KubeObject, cluster?: string): void {
    const lifecycle = this.#options.lifecycles.find(({ kind }) => kind === resource);
    if (!lifecycle) return;
    const subject = subjectOf(lifecycle, object, cluster);
    const id = workflowIdOf(subject);
    // The runs of a member's objects end while it is offline, so any that had a timer must start again.
    const isResyncDue = cluster !== undefined;
    const watched = this.#watched.get(id) ?? { subject, lifecycle, events: 0, isResyncDue };
    watched.events++;
    this.#watched.set(id, watched);
    this.#enqueue(id);
  }

  #enqueue(id: string, { delayMs = 0, isResync = false } = {}): void {
    const watched = this.#watched.get(id);
    if (!watched) return;
    const { queue } = this.#options;
    const job = (seenAt: number): Promise<void> => this.#runCheck(id, seenAt);
    const lane = { fairnessKey: fairnessKeyOf(watched.subject), isResync };
    if (delayMs > 0) queue.addAfter(`inputs ${id}`, delayMs, job, lane);
    else queue.add(`inputs ${id}`, job, lane);
  }

  async #runCheck(id: string, seenAt: number): Promise<void> {
    const watched = this.#watched.get(id);
    if (!watched) return;
    const isResync = watched.isResyncDue;
    watched.isResyncDue = false;
    try {
      await this.#check(watched, { isResync, seenAt });
    } catch (error) {
      watched.isResyncDue ||= isResync;
      // The cache adds the object to the queue again once it has synced.
      if (!(error instanceof CacheNotSynced)) throw error;
    }
  }

  async #check(
    watched: Watched,
    { isResync, seenAt }: { isResync: boolean; seenAt: number },
  ): Promise<void> {
    const { cache, signaller } = this.#options;
    const { subject, lifecycle, events } = watched;
    const id = workflowIdOf(subject);
    if (subject.cluster && !this.#peers.isWatching(subject.cluster)) {
      return this.#dismiss(watched, events);
    }
    const hub = cache.readerFor(id);
    const caches = this.#peers.readersFor(id, hub);
    const host = subject.cluster
      ? { cluster: subject.cluster, reader: caches.member(subject.cluster) }
      : hubAsHost(hub);
    const object = await host.reader.get(lifecycle.kind, subject);
    if (!object) return this.#dismiss(watched, events);
    if (isUnmanaged(lifecycle, object)) return;

    const seen = isDelivery(subject)
      ? await this.#deliveries.observe(id, lifecycle, object, hub)
      : await observe(lifecycle, object, hub, host);
    if (seen.inputs === undefined) return;
    const recorded = object.status?.observedInputs;
    const isObserved = seen.inputsDigest === recorded && !lacksFinalizer(lifecycle, object, seen);
    const mismatch = isObserved ? undefined : `${recorded}/${seen.inputsDigest}`;
    const isNewMismatch = mismatch !== undefined && mismatch !== watched.signalledMismatch;
    watched.signalledMismatch = mismatch;
    if (isNewMismatch) return signaller.wake(subject, seenAt);

    const state = lastReportOf(lifecycle, object)?.state;
    const isInProgress = isUnderway(state) || lifecycle.waitsForDate?.(object);
    if (isResync && (mismatch || isInProgress)) {
      // A run that waits only for a free worker will see the change. One that waits for a signal may not.
      const mayHaveMissedSignal = mismatch && isInProgress;
      if (mayHaveMissedSignal || (await this.#hasLostRun(watched, object))) {
        return signaller.wake(subject, seenAt);
      }
    }
    if (mismatch || seen.paused || seen.deleting) return;
    if (isResync && state !== 'Stalled') this.#pendingWork.forget(subject);
    this.#pendingWork.note(subject, await lifecycle.findPendingWork?.(object, caches, host));
  }

  /** The live read tells a lost run from one that has just ended, whose last report the cache lacks. */
  async #hasLostRun({ subject, lifecycle }: Watched, cached: KubeObject): Promise<boolean> {
    if (await this.#options.signaller.isRunningOrStarting(subject)) return false;
    const server = subject.cluster ? this.#peers.serverOf(subject.cluster) : this.#context.hub;
    const live = await server
      ?.until(AbortSignal.timeout(LIVE_READ_MS))
      .get(lifecycle.kind, subject);
    return live?.metadata.resourceVersion === cached.metadata.resourceVersion;
  }

  /** Without the signal, a run that was waiting when its finalizer was removed by hand would wait for ever. */
  async #dismiss(watched: Watched, eventsChecked: number): Promise<void> {
    const { subject } = watched;
    // The signal that `dismiss` drops must be sent again if the object comes back.
    watched.signalledMismatch = undefined;
    await this.#options.signaller.dismiss(subject);
    if (watched.events !== eventsChecked) return;
    const id = workflowIdOf(subject);
    this.#watched.delete(id);
    this.#options.cache.forget(id);
    this.#deliveries.forget(id);
    this.#peers.forget(id);
    this.#pendingWork.forget(subject);
  }
}
