import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import pLimit from 'p-limit';
import { Histogram } from 'prom-client';
import { lifecycles } from '../../activities/lifecycle-registry.ts';
import { clusters } from '../../src/api/cluster.ts';
import { peerings, type Peering } from '../../src/api/peering.ts';
import { isUnderway } from '../../src/api/status.ts';
import { messageOf } from '../../src/common/failures.ts';
import type { KubeObject, Resource } from '../../src/kube/objects.ts';
import { isUnmanaged, subjectOf } from '../../src/runtime/lifecycle.ts';
import { lacksFinalizer, observe } from '../../src/runtime/observation.ts';
import { CacheNotSynced } from '../../src/runtime/readers.ts';
import { lastReportOf } from '../../src/runtime/status.ts';
import { workflowIdOf, type Subject } from '../../temporal/contract.ts';
import { hasOpenRun, wake, wakeIfRunning } from '../../temporal/signals.ts';
import type { ProcessContext } from '../process-context.ts';
import type { Cache } from './cache.ts';
import { PeerCaches } from './peer-caches.ts';

const delays = new Histogram({
  name: 'slipway_signal_delay_seconds',
  help: 'From a change that the watcher has seen until Temporal has taken the signal.',
  buckets: [0.05, 0.25, 1, 5, 30],
});

const SIGNALS_IN_FLIGHT = 8;
const REQUEUE_MS = 1000;
const LIVE_READ_MS = 5000;
/** Long enough for two watches to agree on a write of Slipway's own. */
const SETTLE_MS = 30;

interface Watched {
  subject: Subject;
  isQueued?: boolean;
  /** Since when it has waited, failed tries included. */
  queuedAt?: number;
  /** Counts the events of the object itself. */
  changes: number;
  /** Also make sure that work in progress has an open run. */
  isResyncDue?: boolean;
  /** The mismatch that was last signalled, so that later events do not signal it again. */
  signalled?: string;
  /** The drift that was last seen, and whether it has been signalled. */
  drift?: { text: string; isSignalled?: boolean };
  waking?: Promise<void>;
}

/** Signals when an object's inputs are not those that its workflow recorded, or what it made has drifted. */
export class Signaller {
  readonly #watched = new Map<string, Watched>();
  readonly #limit = pLimit(SIGNALS_IN_FLIGHT);
  readonly #cache: Cache;
  readonly #peers: PeerCaches;
  readonly #served: readonly Resource[];
  readonly #temporal: Client;
  readonly #context: ProcessContext;
  readonly #ready: Promise<void>;

  constructor(
    cache: Cache,
    served: readonly Resource[],
    temporal: Client,
    context: ProcessContext,
    ready: Promise<void>,
  ) {
    this.#cache = cache;
    this.#served = served;
    this.#temporal = temporal;
    this.#context = context;
    this.#ready = ready;
    this.#peers = new PeerCaches(cache, context, {
      onObject: (cluster, resource, object) => this.#watch(resource, object, cluster),
      onMember: (cluster) => this.#resync((subject) => subject.cluster === cluster),
      onNews: (readers) => [...readers].forEach((id) => this.#enqueue(id)),
    });
  }

  onChange(
    resource: Resource,
    before: KubeObject | undefined,
    after: KubeObject | undefined,
  ): void {
    const object = after ?? before;
    if (!object) return;
    if (resource === clusters) this.#peers.review(object.metadata.name);
    if (resource === peerings) {
      const { consumer, provider } = (object as Peering).spec;
      for (const name of [consumer, provider]) this.#peers.review(name);
    }
    for (const id of this.#cache.readersOf(resource, object.metadata)) this.#enqueue(id);
    // Where another product serves a kind, Slipway may read its objects but not look after them.
    if (this.#served.includes(resource)) this.#watch(resource, object);
  }

  resync(): void {
    this.#peers.prune();
    this.#resync(() => true);
  }

  #resync(isConcerned: (subject: Subject) => boolean): void {
    for (const [id, watched] of this.#watched) {
      if (!isConcerned(watched.subject)) continue;
      watched.isResyncDue = true;
      this.#enqueue(id);
    }
  }

  #watch(resource: Resource, object: KubeObject, cluster?: string): void {
    const lifecycle = Object.values(lifecycles).find(({ kind }) => kind === resource);
    if (!lifecycle) return;
    const subject = subjectOf(lifecycle, object, cluster);
    const id = workflowIdOf(subject);
    // The timers of a member's objects end while it is offline.
    const watched = this.#watched.get(id) ?? {
      subject,
      changes: 0,
      isResyncDue: cluster !== undefined,
    };
    watched.changes++;
    this.#watched.set(id, watched);
    this.#enqueue(id);
  }

  #enqueue(id: string): void {
    const watched = this.#watched.get(id);
    const { log, signal } = this.#context;
    if (!watched || watched.isQueued || signal.aborted) return;
    watched.isQueued = true;
    watched.queuedAt ??= performance.now();
    this.#limit(async () => {
      await this.#ready;
      watched.isQueued = false;
      const { isResyncDue = false } = watched;
      watched.isResyncDue = false;
      await this.#examine(id, watched, isResyncDue).catch((error: unknown) => {
        if (!(error instanceof CacheNotSynced)) throw error;
        watched.isResyncDue ||= isResyncDue;
      });
      watched.queuedAt = undefined;
    }).catch(async (error: unknown) => {
      log.warn({ workflowId: id, error: messageOf(error) }, 'could not signal; will try again');
      watched.signalled = watched.drift = undefined;
      await sleep(REQUEUE_MS);
      this.#enqueue(id);
    });
  }

  async #examine(id: string, watched: Watched, isResyncDue: boolean): Promise<void> {
    const { subject, changes } = watched;
    const { cluster = '' } = subject;
    const lifecycle = lifecycles[subject.kind];
    if (cluster && !this.#peers.isWatching(cluster)) return this.#dismiss(id, watched, changes);
    const hub = this.#cache.viewFor(id);
    const caches = this.#peers.lookoutFor(id, hub);
    const home = { cluster, member: cluster ? caches.member(cluster) : hub };
    const object = await home.member.get(lifecycle.kind, subject);
    if (!object) return this.#dismiss(id, watched, changes);
    if (isUnmanaged(lifecycle, object)) return;

    const seen = await observe(lifecycle, object, hub, home);
    if (seen.inputs === undefined) return;
    const recorded = object.status?.observedInputs;
    const mismatch =
      seen.inputsDigest === recorded && !lacksFinalizer(lifecycle, object, seen)
        ? undefined
        : `${recorded}/${seen.inputsDigest}`;
    const isNews = mismatch !== undefined && mismatch !== watched.signalled;
    watched.signalled = mismatch;
    if (isNews) return this.#wake(watched);

    const state = lastReportOf(lifecycle, object)?.state;
    const isInProgress = isUnderway(state) || lifecycle.waitsForDate?.(object);
    if (isResyncDue && (mismatch || isInProgress)) {
      // A run that is only waiting its turn will see the change. One that waits for a signal may not.
      if ((mismatch && isInProgress) || (await this.#isOrphaned(watched, object))) {
        return this.#wake(watched);
      }
    }
    if (mismatch || seen.paused || seen.deleting) return;
    if (isResyncDue && state !== 'Stalled') watched.drift = undefined;
    await this.#onDrift(id, watched, await lifecycle.findDrift?.(object, caches, home));
  }

  /** Each difference is signalled once, if it lasts. */
  async #onDrift(id: string, watched: Watched, text: string | undefined): Promise<void> {
    const { drift, subject } = watched;
    if (!text || !drift || text !== drift.text) {
      watched.drift = text ? { text } : undefined;
      if (text) setTimeout(() => this.#enqueue(id), SETTLE_MS).unref();
    } else if (!drift.isSignalled) {
      drift.isSignalled = true;
      await this.#wake(watched, [subject.cluster ?? subject.name]);
    }
  }

  #wake(watched: Watched, members?: string[]): Promise<void> {
    const { queuedAt = performance.now() } = watched;
    watched.waking = wake(this.#temporal, watched.subject, members).then(() =>
      delays.observe((performance.now() - queuedAt) / 1000),
    );
    return watched.waking;
  }

  /** No open run, and not because one is just starting, or has just ended ahead of the cache. */
  async #isOrphaned({ subject, waking }: Watched, cached: KubeObject): Promise<boolean> {
    await waking?.catch(() => undefined);
    if (await hasOpenRun(this.#temporal, subject)) return false;
    const server = subject.cluster ? this.#peers.serverOf(subject.cluster) : this.#context.hub;
    const live = await server
      ?.until(AbortSignal.timeout(LIVE_READ_MS))
      .get(lifecycles[subject.kind].kind, subject);
    return live?.metadata.resourceVersion === cached.metadata.resourceVersion;
  }

  /** A run that was waiting when its finalizer was removed by hand would otherwise wait forever. */
  async #dismiss(id: string, watched: Watched, changes: number): Promise<void> {
    await wakeIfRunning(this.#temporal, watched.subject);
    if (watched.changes !== changes || this.#watched.get(id) !== watched) return;
    this.#watched.delete(id);
    this.#cache.forget(id);
    this.#peers.forget(id);
  }
}
