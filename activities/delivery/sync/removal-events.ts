import { log } from '@temporalio/activity';
import { formatList } from '../../../src/common/text.ts';
import type { Deliverable } from '../../../src/delivery/content/content.ts';
import { describeRef } from '../../../src/delivery/content/render.ts';
import type { PruneDecision } from '../../../src/delivery/sync/pruning.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { refIdOf } from '../../../src/kube/refs.ts';
import { recordEvent } from '../../runtime/events.ts';
import type { Removal } from './pruner.ts';

/** So that each object is named, in Events of at most 1,000 characters. */
const OBJECTS_PER_EVENT = 10;

/** Records what was deleted, released and handed over. Clusters where the same happened share an Event. */
export async function recordRemovals(
  hub: KubeClient,
  owner: Deliverable,
  byCluster: ReadonlyMap<string, readonly Removal[]>,
): Promise<void> {
  const happenings = [...byCluster].flatMap(([cluster, removals]) => {
    const onRecord = new Set(
      owner.status?.released
        ?.filter(({ clusters }) => clusters.includes(cluster))
        .flatMap(({ objects }) => objects.map((ref) => refIdOf(ref))),
    );
    // The try that released an object may have ended before it could say so.
    const news = removals.filter(
      ({ ref, decision: fate, isRepeat }) =>
        !isRepeat || (fate.action !== 'delete' && !onRecord.has(refIdOf(ref))),
    );
    return [...Map.groupBy(news, ({ decision: fate }) => JSON.stringify(fate)).values()].flatMap(
      (alike) =>
        alike.flatMap(({ decision: fate }, index) => {
          if (index % OBJECTS_PER_EVENT !== 0) return [];
          const objects = alike.slice(index, index + OBJECTS_PER_EVENT);
          return [
            { cluster, fate, objects: objects.map(({ ref }) => describeRef(ref)).join(', ') },
          ];
        }),
    );
  });
  const groups = Map.groupBy(happenings, ({ fate, objects }) => JSON.stringify([fate, objects]));
  for (const [first, ...others] of groups.values()) {
    if (!first) continue;
    const clusters = [first, ...others].map(({ cluster }) => cluster).sort();
    const event = describe(first.fate, `${first.objects} on ${formatList(clusters)}`);
    // A hub namespace that is being deleted takes no Events.
    log.info(event.message, { clusters });
    await recordEvent(hub, owner, { type: 'Normal', ...event });
  }
}

function describe(fate: PruneDecision, what: string): { reason: string; message: string } {
  switch (fate.action) {
    case 'delete':
      return { reason: 'Removed', message: `Deleted ${what}` };
    case 'handOver':
      return { reason: 'HandedOver', message: `Handed ${what} over to ${fate.to}` };
    case 'release':
      return {
        reason: 'Released',
        message: `Left ${what} in place and no longer managed${fate.why ? `, because ${fate.why}` : ''}. To remove it, delete it in the member`,
      };
  }
}
