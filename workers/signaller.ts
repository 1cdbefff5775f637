import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import pLimit from 'p-limit';
import { messageOf } from '../src/domain/failures.ts';
import { isUnderway } from '../src/domain/status.ts';
import { keyText, type KubeObject, type Resource } from '../src/kube/objects.ts';
import { lifecycles } from '../src/lifecycles/index.ts';
import { isReleased, lacksFinalizer, observe, subjectOf } from '../src/lifecycles/lifecycle.ts';
import { hasOpenRun, wake, wakeIfRunning } from '../temporal/connection.ts';
import { workflowIdOf, type Subject } from '../temporal/contract.ts';
import type { HubCache } from './hub-cache.ts';
import type { Surroundings } from './startup.ts';

const SIGNALS_IN_FLIGHT = 8;
const REQUEUE_MS = 1000;

interface Watched {
  subject: Subject;
  isQueued?: boolean;
  /** Also make sure that work in progress has an open run. */
  isResyncDue?: boolean;
  /** The mismatch that was last signalled, so that later events do not signal it again. */
  signalled?: string;
  waking?: Promise<void>;
}

/** Compares each object's inputs with those its workflow recorded, and signals when they differ. */
export class Signaller {
  readonly #watched = new Map<string, Watched>();
  readonly #limit = pLimit(SIGNALS_IN_FLIGHT);
  readonly #cache: HubCache;
  readonly #served: readonly Resource[];
  readonly #temporal: Client;
  readonly #surroundings: Surroundings;
  readonly #ready: Promise<void>;

  constructor(
    cache: HubCache,
    served: readonly Resource[],
    temporal: Client,
    surroundings: Surroundings,
    ready: Promise<void>,
  ) {
    this.#cache = cache;
    this.#served = served;
    this.#temporal = temporal;
    this.#surroundings = surroundings;
    this.#ready = ready;
  }

  onChange(
    resource: Resource,
    before: KubeObject | undefined,
    after: KubeObject | undefined,
  ): void {
    const object = after ?? before;
    if (!object) return;
    for (const id of this.#cache.readersOf(resource, object.metadata)) this.#enqueue(id);
    const lifecycle = Object.values(lifecycles).find(({ kind }) => kind === resource);
    // Where another product serves a kind, Slipway may read its objects but not look after them.
    if (!lifecycle || !this.#served.includes(resource)) return;
    const subject = subjectOf(lifecycle, object);
    const id = workflowIdOf(subject);
    if (!this.#watched.has(id)) this.#watched.set(id, { subject });
    this.#enqueue(id);
  }

  resync(): void {
    for (const [id, watched] of this.#watched) {
      watched.isResyncDue = true;
      this.#enqueue(id);
    }
  }

  #enqueue(id: string): void {
    const watched = this.#watched.get(id);
    const { log, signal } = this.#surroundings;
    if (!watched || watched.isQueued || signal.aborted) return;
    watched.isQueued = true;
    this.#limit(async () => {
      await this.#ready;
      watched.isQueued = false;
      await this.#examine(id, watched);
    }).catch(async (error: unknown) => {
      log.warn({ workflowId: id, error: messageOf(error) }, 'could not signal; will try again');
      watched.signalled = undefined;
      await sleep(REQUEUE_MS);
      this.#enqueue(id);
    });
  }

  async #examine(id: string, watched: Watched): Promise<void> {
    const { subject, isResyncDue } = watched;
    watched.isResyncDue = false;
    const lifecycle = lifecycles[subject.kind];
    const object = this.#cache.objects(lifecycle.kind).get(keyText(subject));
    if (!object) return this.#dismiss(id, watched);
    if (isReleased(lifecycle, object)) return;

    const seen = await observe(lifecycle, object, this.#cache.viewFor(id));
    const recorded = object.status?.observedInputs;
    const mismatch =
      seen.inputs === recorded && !lacksFinalizer(lifecycle, object, seen)
        ? undefined
        : `${recorded}/${seen.inputs}`;
    const isNews = mismatch !== undefined && mismatch !== watched.signalled;
    watched.signalled = mismatch;
    if (isNews) return this.#wake(watched);
    if (!isResyncDue) return;

    const isInProgress =
      isUnderway(lifecycle.lastReport(object)?.state) || lifecycle.awaitsDate?.(object);
    // A run that is only waiting its turn will see the change. One that waits for a signal may not.
    if (mismatch && isInProgress) return this.#wake(watched);
    if ((mismatch || isInProgress) && (await this.#isOrphaned(watched, object))) {
      await this.#wake(watched);
    }
  }

  #wake(watched: Watched): Promise<void> {
    watched.waking = wake(this.#temporal, watched.subject);
    return watched.waking;
  }

  /** No open run, and not because one is just starting, or has just ended ahead of the cache. */
  async #isOrphaned({ subject, waking }: Watched, cached: KubeObject): Promise<boolean> {
    await waking?.catch(() => undefined);
    if (await hasOpenRun(this.#temporal, subject)) return false;
    const live = await this.#surroundings.hub.get(lifecycles[subject.kind].kind, subject);
    return live?.metadata.resourceVersion === cached.metadata.resourceVersion;
  }

  /** A run that was waiting when its finalizer was removed by hand would otherwise wait forever. */
  async #dismiss(id: string, { subject }: Watched): Promise<void> {
    await wakeIfRunning(this.#temporal, subject);
    if (this.#cache.objects(lifecycles[subject.kind].kind).has(keyText(subject))) return;
    this.#watched.delete(id);
    this.#cache.forget(id);
  }
}
