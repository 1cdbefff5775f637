import { memberKinds } from '../../activities/lifecycle-registry.ts';
import { clusters, isUsable } from '../../src/api/cluster.ts';
import { peerings } from '../../src/api/peering.ts';
import { messageOf } from '../../src/common/failures.ts';
import type { Secret } from '../../src/kube/builtin.ts';
import { KubeClient } from '../../src/kube/client.ts';
import { keyText, type KubeObject, type Resource } from '../../src/kube/objects.ts';
import { fetchMemberEndpoint } from '../../src/members/access/endpoints.ts';
import { credentialsVersionOf } from '../../src/members/access/member-clients.ts';
import { openLink } from '../../src/peering/peers/link.ts';
import { peerSecrets, tenantNamespaces } from '../../src/peering/peers/lookups.ts';
import { CacheNotSynced, type CacheReaders, type ObjectReader } from '../../src/runtime/readers.ts';
import type { ProcessContext } from '../process-context.ts';
import { Cache } from './cache.ts';

export interface PeerListener {
  /** An object in a member has changed. */
  onObjectChanged(cluster: string, resource: Resource, object: KubeObject): void;
  /** The watch on a member has started or stopped. */
  onMemberChanged(cluster: string): void;
  /** Something that these readers read, or tried to read, has changed. */
  onReadsChanged(readers: readonly string[]): void;
}

interface Watch {
  version: string;
  stop: AbortController;
  /** Both are absent until it has connected. */
  server?: KubeClient;
  cache?: Cache;
  hasFailed?: boolean;
}

/** Caches of the members that take part in peerings, and of providers as their consumers see them. */
export class PeerCaches {
  readonly #members = new Map<string, Watch>();
  readonly #links = new Map<string, Watch>();
  /** The readers that asked for a cache before it had connected. */
  readonly #waitingForCache = new Set<string>();
  readonly #hub: Cache;
  readonly #context: ProcessContext;
  readonly #listener: PeerListener;

  constructor(hub: Cache, context: ProcessContext, listener: PeerListener) {
    this.#hub = hub;
    this.#context = context;
    this.#listener = listener;
  }

  /** Starts or stops the watch on a member. It is watched while it answers and takes part in peering. */
  updateWatch(name: string): void {
    const cluster = this.#hub.objects(clusters).get(name);
    const isPeered = (): boolean =>
      [...this.#hub.objects(peerings).values()].some(
        ({ spec, status }) => status?.consumer && [spec.consumer, spec.provider].includes(name),
      );
    const version =
      cluster && isUsable(cluster) && (cluster.status?.peering || isPeered())
        ? credentialsVersionOf(cluster)
        : undefined;
    if (this.#members.get(name)?.version === version) return;
    close(this.#members, name);
    if (cluster && version) {
      const server = fetchMemberEndpoint(this.#context.hub, cluster).then((endpoint) =>
        KubeClient.to(endpoint),
      );
      this.#members.set(name, this.#open(version, server, name));
    }
    this.#listener.onMemberChanged(name);
  }

  isWatching(name: string): boolean {
    return this.#members.has(name);
  }

  serverOf(name: string): KubeClient | undefined {
    return this.#members.get(name)?.server;
  }

  /** Reads from these caches on behalf of `reader`. What it read before is forgotten. */
  readersFor(reader: string, hub: ObjectReader): CacheReaders {
    this.forget(reader);
    const views = new Map<Cache, ObjectReader>();
    const viewOf = (watch: Watch | undefined): ObjectReader => {
      if (!watch?.cache) {
        this.#waitingForCache.add(reader);
        throw new CacheNotSynced(watch?.hasFailed);
      }
      const view = views.get(watch.cache) ?? watch.cache.readerFor(reader);
      views.set(watch.cache, view);
      return view;
    };
    return {
      hub,
      member: (name) => viewOf(this.#members.get(name)),
      through: (consumer, kubeconfig, provider) =>
        viewOf(this.#linkFor(consumer, kubeconfig, provider)),
    };
  }

  forget(reader: string): void {
    this.#waitingForCache.delete(reader);
    for (const { cache } of [...this.#members.values(), ...this.#links.values()]) {
      cache?.forget(reader);
    }
  }

  /** Stops what nothing reads, and tries again what could not connect. */
  prune(): void {
    for (const [key, { cache }] of this.#links) {
      if (cache?.readers.length) cache.prune();
      else close(this.#links, key);
    }
    for (const [name, { cache, hasFailed }] of new Map(this.#members)) {
      cache?.prune();
      if (hasFailed) close(this.#members, name);
      this.updateWatch(name);
    }
  }

  #linkFor(consumer: string, kubeconfig: Secret, provider?: string): Watch {
    const key = `${consumer}/${keyText(kubeconfig.metadata)}`;
    const version = [
      kubeconfig.metadata.resourceVersion,
      provider && this.#members.get(provider)?.version,
    ].join();
    const known = this.#links.get(key);
    if (known?.version === version) return known;
    this.#listener.onReadsChanged(known?.cache?.readers ?? []);
    close(this.#links, key);
    const watch = this.#open(
      version,
      openLink(this.#context.hub, kubeconfig, provider, consumer).then(({ client }) => client),
    );
    this.#links.set(key, watch);
    return watch;
  }

  /** Without `member` it opens a consumer's link to a provider, which has only on-demand informers. */
  #open(version: string, connecting: Promise<KubeClient>, member?: string): Watch {
    const watch: Watch = { version, stop: new AbortController() };
    const signal = AbortSignal.any([this.#context.signal, watch.stop.signal]);
    const log = this.#context.log.child({ cluster: member });
    const start = (server: KubeClient): void => {
      if (signal.aborted) return;
      const cache: Cache = new Cache(server, {
        log,
        signal,
        onChange: (resource, before, after) => {
          const object = after ?? before;
          if (object) this.#listener.onReadsChanged(cache.readersOf(resource, object.metadata));
          if (object && member) this.#listener.onObjectChanged(member, resource, object);
        },
        onSyncChange: () => this.#listener.onReadsChanged(cache.readers),
      });
      Object.assign(watch, { server, cache });
      if (member) void cache.watchAll([...memberKinds, peerSecrets, tenantNamespaces]);
    };
    void connecting
      .then(start, (error: unknown) => {
        watch.hasFailed = true;
        log.warn({ error: messageOf(error) }, 'cannot watch a peer');
      })
      .then(() => this.#listener.onReadsChanged([...this.#waitingForCache]));
    return watch;
  }
}

function close(watches: Map<string, Watch>, key: string): void {
  const { stop, server } = watches.get(key) ?? {};
  stop?.abort();
  server?.close();
  watches.delete(key);
}
