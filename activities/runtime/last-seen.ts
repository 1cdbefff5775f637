import { LRUCache } from 'lru-cache';
import type { ManagedObject } from '../../src/runtime/lifecycle.ts';
import { workflowIdOf, type Subject } from '../../temporal/contract.ts';

/** Only the passes that are between two steps have an entry. */
const MAX_OBJECTS = 100;
const TTL_MS = 10_000;

/**
 * Hands an object from one step of a pass to the next, to save that step's read. It is only a guess, since
 * the object may have changed. The step must check it with a write that is conditional on its version,
 * before it does anything else that matters.
 */
export class LastSeen {
  readonly #objects = new LRUCache<string, ManagedObject>({
    max: MAX_OBJECTS,
    ttl: TTL_MS,
    ttlAutopurge: true,
  });

  keep(subject: Subject, object: ManagedObject): void {
    this.#objects.set(workflowIdOf(subject), object);
  }

  take(subject: Subject): ManagedObject | undefined {
    const id = workflowIdOf(subject);
    const object = this.#objects.get(id);
    this.#objects.delete(id);
    return object;
  }
}
