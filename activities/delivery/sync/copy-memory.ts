import { LRUCache } from 'lru-cache';
import type { Copy } from '../../../src/api/delivery.ts';
import { annotations } from '../../../src/api/names.ts';
import { digest } from '../../../src/common/digest.ts';
import type { Deliverable } from '../../../src/delivery/content/content.ts';
import { watchLevelIn } from '../../../src/delivery/health/fingerprint.ts';
import { contentDigestOf } from '../../../src/delivery/sync/known-content.ts';
import { watchLevelOf } from '../../../src/delivery/intent/settled.ts';
import type { Manifest } from '../../../src/kube/objects.ts';
import { expectedFingerprintOf, type ObjectResult } from './results.ts';

type Remembered = Pick<ObjectResult, 'check' | 'jobOutcome' | 'fingerprint'>;

/** Each takes about half a kilobyte. */
const MAX_OBJECTS = 50_000;

/**
 * What a cluster's `observed` digest was made from, object by object. With it, an edit can write the objects
 * that changed and work out the new digest without reading the others. If one of those has drifted
 * meanwhile, the copy monitor finds that the new digest is wrong, and asks for a check of that member.
 *
 * The key is the record in status, so an entry cannot go stale, and clusters in the same state share it.
 */
export class CopyMemory {
  readonly #entries = new LRUCache<string, Map<string, Remembered>>({
    maxSize: MAX_OBJECTS,
    sizeCalculation: (objects) => objects.size,
  });

  remember(owner: Deliverable, copy: Copy | undefined, results: readonly ObjectResult[]): void {
    const key = keyOf(owner, copy);
    if (!key || results.length === 0 || this.#entries.has(key)) return;
    const objects = results.map((result): [string, Remembered] => [
      contentDigestOf(result.object),
      {
        check: result.check,
        jobOutcome: result.jobOutcome,
        fingerprint: expectedFingerprintOf(result),
      },
    ]);
    this.#entries.set(key, new Map(objects));
  }

  /** The results of those `objects` that the cluster already holds. Undefined if this worker does not know. */
  recall(
    owner: Deliverable,
    copy: Copy,
    objects: readonly Manifest[],
  ): Map<Manifest, ObjectResult> | undefined {
    const key = keyOf(owner, copy);
    const entry = key && this.#entries.get(key);
    if (!entry) return undefined;
    return new Map(
      objects.flatMap((object) => {
        const known = entry.get(contentDigestOf(object));
        return known ? [[object, { object, ...known }]] : [];
      }),
    );
  }
}

/** Undefined where health counts, since that must be read afresh. A retry changes the key, and so checks every object. */
function keyOf(owner: Deliverable, { basis, observed, runs }: Copy = {}): string | undefined {
  if (!basis || !observed) return undefined;
  if (watchLevelIn(observed) !== 'fields' || watchLevelOf(owner) !== 'fields') return undefined;
  const { uid, annotations: marks } = owner.metadata;
  return digest([uid, marks?.[annotations.retry], basis, observed, runs]);
}
