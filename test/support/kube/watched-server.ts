// An API server in memory that has only what informers need: lists and watches.
import { EventEmitter, on } from 'node:events';
import { keyText } from '../../../src/kube/objects.ts';

export class WatchedServer {
  /** The kinds whose lists and watches fail. */
  broken = new Set();
  /** `kind namespace` for each watch that is open. */
  watches = new Set();
  #objects = new Map();
  #events = new EventEmitter().setMaxListeners(0);
  #version = 0;

  /** Creates or replaces an object. */
  put({ kind }, object) {
    const key = `${kind} ${keyText(object.metadata)}`;
    const metadata = { uid: key, ...object.metadata, resourceVersion: String(++this.#version) };
    const stored = { ...object, metadata };
    this.#objects.set(key, stored);
    this.#events.emit(kind, { type: 'MODIFIED', object: stored });
    return stored;
  }

  remove({ kind }, key) {
    const object = this.#objects.get(`${kind} ${keyText(key)}`);
    this.#objects.delete(`${kind} ${keyText(key)}`);
    this.#events.emit(kind, { type: 'DELETED', object });
  }

  /** Ends the watches of a kind, and fails its lists until it is taken out of `broken`. */
  break({ kind }) {
    this.broken.add(kind);
    this.#events.emit(kind, { type: 'BROKEN' });
  }

  get = async ({ kind }, key) => this.#objects.get(`${kind} ${keyText(key)}`);

  /** Sorted by name, as a real server's list is. */
  list = async ({ kind }, { namespace } = {}) =>
    [...this.#objects.keys()]
      .map(String)
      .filter((key) => key.startsWith(`${kind} ${namespace ? `${namespace}/` : ''}`))
      .toSorted()
      .map((key) => this.#objects.get(key));

  until(signal) {
    let events;
    const { watches, broken, list } = this;
    const emitter = this.#events;
    return {
      get: this.get,
      async *pages(resource, selection) {
        if (broken.has(resource.kind)) throw new Error('connection refused');
        events = on(emitter, resource.kind, { signal });
        yield { items: await list(resource, selection), resourceVersion: '0' };
      },
      async *watch({ kind }, { namespace }) {
        watches.add(`${kind} ${namespace}`);
        try {
          for await (const [event] of events) {
            if (event.type === 'BROKEN') throw new Error('connection reset');
            if (!namespace || event.object.metadata.namespace === namespace) yield event;
          }
        } finally {
          watches.delete(`${kind} ${namespace}`);
        }
      },
    };
  }
}
