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
   * For a server that may be gone for long. Reads then throw `CacheNotSynced` rather than wait or give an old
   * picture, and this is called whenever a mirror has been listed or has failed.
   */
  onStanding?: () => void;
}

interface Mirrored extends Informer<KubeObject> {
  isSynced?: boolean;
  /** When it began to fail. */
  failingSince?: number;
  /** Rejects when the first list fails. */
  failed: Promise<never>;
  /** Only for one that was started because something read it. */
  stop?: () => void;
}

/**
 * Mirrors of one server's objects that remember who read what, and so who a change concerns. Any other
 * kind, such as a Secret or one of Cluster API's, is mirrored in a namespace while it is read there.
 */
export class Cache {
  readonly #server: KubeClient;
  readonly #options: CacheOptions;
  readonly #mirrors = new Map<string, Mirrored>();
  readonly #readersByTopic = new Map<string, Set<string>>();
  readonly #topicsByReader = new Map<string, string[]>();

  constructor(server: KubeClient, options: CacheOptions) {
    this.#server = server;
    this.#options = options;
  }

  /** Mirrors these everywhere and for good. Resolves when all have been listed. */
  async keep(resources: readonly Resource[]): Promise<void> {
    await Promise.all(resources.map((resource) => this.#start(resource).synced));
  }

  /** Of a kind that is kept. */
  objects<T extends KubeObject>(resource: Resource<T>): ReadonlyMap<string, T> {
    return (this.#mirrors.get(topicOf(resource, {}))?.objects ?? new Map()) as ReadonlyMap<
      string,
      T
    >;
  }

  /** For how long the watch on a kind that is kept has been broken. */
  lagMs(resource: Resource): number {
    const { failingSince } = this.#mirrors.get(topicOf(resource, {})) ?? {};
    return failingSince === undefined ? 0 : Math.max(Date.now() - failingSince, 0);
  }

  /** A view whose reads replace those that `reader` made before. */
  viewFor(reader: string): ObjectReader {
    this.forget(reader);
    const read = async <T extends KubeObject>(
      resource: Resource<T>,
      scope: Partial<ObjectKey>,
    ): Promise<ReadonlyMap<string, T>> => {
      const topic = topicOf(resource, scope);
      this.#topicsByReader.set(reader, [...(this.#topicsByReader.get(reader) ?? []), topic]);
      this.#readersByTopic.set(
        topic,
        (this.#readersByTopic.get(topic) ?? new Set<string>()).add(reader),
      );
      const { namespace } = scope;
      const mirror =
        this.#mirrors.get(topicOf(resource, {})) ??
        this.#mirrors.get(topicOf(resource, { namespace })) ??
        this.#start(resource, { namespace });
      if (this.#options.onStanding) {
        if (!mirror.isCurrent()) throw new CacheNotSynced(mirror.failingSince !== undefined);
      } else if (!mirror.isSynced) {
        await Promise.race([mirror.synced, mirror.failed]);
      }
      return mirror.objects as ReadonlyMap<string, T>;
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

  /** Stops the mirrors that nothing reads any more. */
  prune(): void {
    const topics = [...this.#readersByTopic.keys()];
    for (const [scope, { stop }] of this.#mirrors) {
      if (!stop || topics.some((topic) => topic.startsWith(scope))) continue;
      stop();
      this.#mirrors.delete(scope);
    }
  }

  #start(resource: Resource, onDemand?: { namespace?: string }): Mirrored {
    const { log, signal, onChange, onStanding } = this.#options;
    const failure = Promise.withResolvers<never>();
    failure.promise.catch(() => undefined);
    const unread = new AbortController();
    const mirror = listWatch(this.#server, resource, {
      signal: AbortSignal.any([signal, unread.signal]),
      namespace: onDemand?.namespace,
      onChange: (before, after) => onChange(resource, before, after),
      onListed() {
        mirrored.failingSince = undefined;
        onStanding?.();
      },
      onError(error) {
        const details = { kind: resource.kind, error: messageOf(error) };
        // A handler has thrown. The watch goes on, so no list would come to end the lag.
        if (mirror.isCurrent()) return log.error(details, 'change not handled');
        if (mirrored.failingSince) return;
        mirrored.failingSince = Date.now();
        log.warn(details, 'watch interrupted');
        failure.reject(error);
        onStanding?.();
      },
    });
    const mirrored: Mirrored = {
      ...mirror,
      failed: failure.promise,
      stop: onDemand && (() => unread.abort()),
    };
    void mirror.synced.then(() => (mirrored.isSynced = true));
    this.#mirrors.set(topicOf(resource, onDemand ?? {}), mirrored);
    return mirrored;
  }
}

const topicOf = (
  { apiVersion, kind, labelSelector = '' }: Resource,
  { namespace = '', name = '' }: Partial<ObjectKey>,
): string => `${apiVersion} ${kind} ${labelSelector} /${namespace}/${name}`;
