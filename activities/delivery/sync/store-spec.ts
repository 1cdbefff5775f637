// Stores the last valid spec beside the writes to the members, and not before them.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import type { LastValidSpec } from '../../../src/api/inventory.ts';
import { memoize } from '../../../src/common/memoize.ts';
import type { Deliverable } from '../../../src/delivery/content/content.ts';
import { storeLastValidSpec } from '../../../src/delivery/records/last-valid-spec.ts';
import type { KubeClient } from '../../../src/kube/client.ts';

const REMEMBERED_WRITES = 1000;

/** By the spec's source. The retries of many members may begin before status says that the spec is stored. */
const writesTo = memoize<KubeClient, LRUCache<string, Promise<void>>>(
  () => new LRUCache({ max: REMEMBERED_WRITES }),
);

/** `stored` is the object as it was read, and `record` is what its status has been given since. */
export function startStoringSpec(
  hub: KubeClient,
  stored: Deliverable,
  record: LastValidSpec | undefined,
): Promise<void> {
  if (!record || record.isStored) return Promise.resolve();
  const writes = writesTo(hub);
  // Packing a large spec takes a while, so the requests to the members go first.
  const write =
    writes.get(record.source) ?? nextTurn().then(() => storeLastValidSpec(hub, stored, record));
  writes.set(record.source, write);
  write.catch(() => writes.delete(record.source));
  return write;
}
