import { messageOf } from '../src/domain/failures.ts';
import { listWatch, type Mirror } from '../src/kube/list-watch.ts';
import { keyText, type KubeObject, type ObjectKey, type Resource } from '../src/kube/objects.ts';
import type { HubReader } from '../src/lifecycles/lifecycle.ts';
import type { Surroundings } from './startup.ts';

export type OnChange<T = KubeObject> = (before: T | undefined, after: T | undefined) => void;

/** Mirrors of the hub's objects that remember who read what, and so who a change concerns. */
export class HubCache {
  readonly #surroundings: Surroundings;
  readonly #mirrors = new Map<string, Mirror<KubeObject>>();
  readonly #readersByTopic = new Map<string, Set<string>>();
  readonly #topicsByReader = new Map<string, string[]>();

  constructor(surroundings: Surroundings) {
    this.#surroundings = surroundings;
  }

  mirror(resource: Resource, onChange: OnChange, namespace?: string): void {
    const { hub, log, signal } = this.#surroundings;
    const onError = (error: unknown): void =>
      log.warn({ kind: resource.kind, error: messageOf(error) }, 'watch interrupted');
    this.#mirrors.set(
      resource.kind,
      listWatch(hub, resource, { signal, namespace, onChange, onError }),
    );
  }

  async synced(): Promise<void> {
    await Promise.all([...this.#mirrors.values()].map((mirror) => mirror.synced));
  }

  objects<T extends KubeObject>(resource: Resource<T>): ReadonlyMap<string, T> {
    return (this.#mirrors.get(resource.kind)?.objects ?? new Map()) as ReadonlyMap<string, T>;
  }

  /** A view whose reads replace those that `reader` made before. */
  viewFor(reader: string): HubReader {
    this.forget(reader);
    const note = (topic: string): void => {
      this.#topicsByReader.set(reader, [...(this.#topicsByReader.get(reader) ?? []), topic]);
      this.#readersByTopic.set(
        topic,
        (this.#readersByTopic.get(topic) ?? new Set<string>()).add(reader),
      );
    };
    return {
      get: (resource, key) => {
        note(topicOf(resource, key));
        return Promise.resolve(this.objects(resource).get(keyText(key)));
      },
      list: (resource, { namespace } = {}) => {
        note(topicOf(resource, { namespace }));
        const all = [...this.objects(resource).values()];
        return Promise.resolve(
          all.filter(({ metadata }) => !namespace || metadata.namespace === namespace),
        );
      },
    };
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
}

const topicOf = ({ kind }: Resource, { namespace = '', name = '' }: Partial<ObjectKey>): string =>
  `${kind}/${namespace}/${name}`;
