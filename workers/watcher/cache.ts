import { messageOf } from '../../src/common/failures.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { listWatch, type Informer } from '../../src/kube/list-watch.ts';
import { keyText, type KubeObject, type ObjectKey, type Resource } from '../../src/kube/objects.ts';
import { CacheNotSynced, type ObjectReader } from '../../src/runtime/readers.ts';
import type { ProcessContext } from '../process-context.ts';

export type OnChange = (
  resource: Resource,
  before: KubeObject | undefined,
  after: KubeObject | undefined,
) => void;

export interface CacheOptions extends Pick<ProcessContext, 'log' | 'signal'> {
  onChange: OnChange;
  /**
   * Set this for a server that may be away for long. Reads then throw `CacheNotSynced` instead of waiting
   * or returning old objects, and this is called whenever an informer has synced or failed.
   */
  onSyncChange?: () => void;
}

interface CachedInformer extends Informer<KubeObject> {
  isSynced?: boolean;
  /** When its watch began to fail. */
  failingSince?: number;
  /** Rejects when the first list fails. */
  failed: Promise<never>;
  /** Stops an on-demand informer. Permanent ones have none. */
  stop?: () => void;
}

/**
 * The informers for one API server. The cache remembers what each reader has read, so that it can say
 * which readers a change concerns. A reader is named by its workflow id.
 *
 * A kind that was not given to `watchAll`, such as Secret, gets an on-demand informer in each namespace
 * where it is read, for as long as it is read there.
 */
export class Cache {
  readonly #server: KubeClient;
  readonly #options: CacheOptions;
  readonly #informers = new Map<string, CachedInformer>();
  readonly #readersByTopic = new Map<string, Set<string>>();
  readonly #topicsByReader = new Map<string, Set<string>>();

  constructor(server: KubeClient, options: CacheOptions) {
    this.#server = server;
    this.#options = options;
  }

  /** Starts permanent informers for all namespaces. Resolves when they have synced. */
  async watchAll(resources: readonly Resource[]): Promise<void> {
    await Promise.all(resources.map((resource) => this.#start(resource).synced));
  }

  /** The objects of a kind that has a permanent informer. */
  objects<T extends KubeObject>(resource: Resource<T>): ReadonlyMap<string, T> {
    return (this.#informers.get(topicOf(resource, {}))?.objects ?? new Map()) as ReadonlyMap<
      string,
      T
    >;
  }

  /** For how long the watch of a permanent informer has been broken. */
  lagMs(resource: Resource): number {
    const { failingSince } = this.#informers.get(topicOf(resource, {})) ?? {};
    return failingSince === undefined ? 0 : Math.max(Date.now() - failingSince, 0);
  }

  /** Reads from the cache on behalf of `reader`. What it read before is forgotten. */
  readerFor(reader: string): ObjectReader {
    this.forget(reader);
    const read = async <T extends KubeObject>(
      resource: Resource<T>,
      scope: Partial<ObjectKey>,
    ): Promise<ReadonlyMap<string, T>> => {
      const topic = topicOf(resource, scope);
      this.#topicsByReader.set(
        reader,
        (this.#topicsByReader.get(reader) ?? new Set<string>()).add(topic),
      );
      this.#readersByTopic.set(
        topic,
        (this.#readersByTopic.get(topic) ?? new Set<string>()).add(reader),
      );
      const { namespace } = scope;
      const informer =
        this.#informers.get(topicOf(resource, {})) ??
        this.#informers.get(topicOf(resource, { namespace })) ??
        this.#start(resource, { namespace });
      if (this.#options.onSyncChange) {
        if (!informer.isCurrent()) throw new CacheNotSynced(informer.failingSince !== undefined);
      } else if (!informer.isSynced) {
        await Promise.race([informer.synced, informer.failed]);
      }
      return informer.objects as ReadonlyMap<string, T>;
    };
    return {
      get: async (resource, key) => (await read(resource, key)).get(keyText(key)),
      list: async (resource, { namespace } = {}) =>
        [...(await read(resource, { namespace })).values()].filter(
          ({ metadata }) => !namespace || metadata.namespace === namespace,
        ),
    };
  }

  get readers(): string[] {
    return [...this.#topicsByReader.keys()];
  }

  /** The readers that got this object, or listed its namespace or its kind. */
  readersOf(resource: Resource, key: ObjectKey): string[] {
    const topics = [{}, { namespace: key.namespace }, key].map((scope) => topicOf(resource, scope));
    return topics.flatMap((topic) => [...(this.#readersByTopic.get(topic) ?? [])]);
  }

  forget(reader: string): void {
    for (const topic of this.#topicsByReader.get(reader) ?? []) {
      const readers = this.#readersByTopic.get(topic);
      readers?.delete(reader);
      if (readers?.size === 0) this.#readersByTopic.delete(topic);
    }
    this.#topicsByReader.delete(reader);
  }

  /** Stops the on-demand informers that nothing reads any more. */
  prune(): void {
    const topics = [...this.#readersByTopic.keys()];
    for (const [scope, { stop }] of this.#informers) {
      if (!stop || topics.some((topic) => topic.startsWith(scope))) continue;
      stop();
      this.#informers.delete(scope);
    }
  }

  #start(resource: Resource, onDemand?: { namespace?: string }): CachedInformer {
    const { log, signal, onChange, onSyncChange } = this.#options;
    const failure = Promise.withResolvers<never>();
    failure.promise.catch(() => undefined);
    const unread = new AbortController();
    const informer = listWatch(this.#server, resource, {
      signal: AbortSignal.any([signal, unread.signal]),
      namespace: onDemand?.namespace,
      onChange: (before, after) => onChange(resource, before, after),
      onListed() {
        cached.failingSince = undefined;
        onSyncChange?.();
      },
      onError(error) {
        const details = { kind: resource.kind, error: messageOf(error) };
        // `onChange` has thrown. The watch itself is healthy, so this must not count as lag.
        if (informer.isCurrent()) return log.error(details, 'change not handled');
        if (cached.failingSince) return;
        cached.failingSince = Date.now();
        log.warn(details, 'watch interrupted');
        failure.reject(error);
        onSyncChange?.();
      },
    });
    const cached: CachedInformer = {
      ...informer,
      failed: failure.promise,
      stop: onDemand && (() => unread.abort()),
    };
    void informer.synced.then(() => (cached.isSynced = true));
    this.#informers.set(topicOf(resource, onDemand ?? {}), cached);
    return cached;
  }
}

/** Names what a read covers: a kind, a kind in one namespace, or one object. */
const topicOf = (
  { apiVersion, kind, labelSelector = '' }: Resource,
  { namespace = '', name = '' }: Partial<ObjectKey>,
): string => `${apiVersion} ${kind} ${labelSelector} /${namespace}/${name}`;
