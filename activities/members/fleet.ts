import { clusters, type Cluster } from '../../src/api/cluster.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { listWatch, type Informer } from '../../src/kube/list-watch.ts';
import { SharedRequest } from '../../src/kube/shared-request.ts';

/** Up to here a list costs the hub less than a write does. */
const MAX_LISTED = 32;

/**
 * All Clusters, for the activities of one worker. A small fleet is listed live. A large one is watched, since
 * every pass would otherwise cost as much as the whole fleet. Its copy is then as current as the watcher's own,
 * and if it should ever lag behind a signal, the watcher finds the inputs unobserved and signals again.
 */
export class Fleet {
  readonly #hub: KubeClient;
  readonly #list = new SharedRequest(() => this.#fetch());
  readonly #closed = new AbortController();
  #informer?: Informer<Cluster>;

  constructor(hub: KubeClient) {
    this.#hub = hub;
  }

  current(): Promise<Cluster[]> {
    return this.#watched() ?? this.#list.fresh();
  }

  /** The same, but a list that was sent within the last `ms` will do. */
  recent(ms: number): Promise<Cluster[]> {
    return this.#watched() ?? this.#list.recent(ms);
  }

  close(): void {
    this.#closed.abort();
  }

  /** Undefined while the watch is broken, too. */
  #watched(): Promise<Cluster[]> | undefined {
    if (!this.#informer?.isCurrent()) return undefined;
    const all = [...this.#informer.objects.values()];
    return Promise.resolve(all.sort((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1)));
  }

  async #fetch(): Promise<Cluster[]> {
    const listed = await this.#hub.list(clusters);
    if (listed.length > MAX_LISTED) {
      this.#informer ??= listWatch(this.#hub, clusters, { signal: this.#closed.signal });
    }
    return listed;
  }
}
