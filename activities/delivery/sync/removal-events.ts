import { log } from '@temporalio/activity';
import { formatList } from '../../../src/common/text.ts';
import type { Deliverable } from '../../../src/delivery/content/content.ts';
import { describeRef } from '../../../src/delivery/content/render.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { refIdOf } from '../../../src/kube/refs.ts';
import { recordEvent } from '../../runtime/events.ts';
import type { Removal } from './pruner.ts';

/** The objects on one cluster that one Event names. */
interface Batch extends Pick<Removal, 'decision' | 'sacrifice'> {
  cluster: string;
  objects: string;
}

/** An Event's message is cut at 1,000 characters, and every object must be named. */
const OBJECTS_PER_EVENT = 10;
/** Each Event is a write to the hub, and one pass may remove thousands of objects. */
const MAX_EVENTS = 20;

/** Records what was deleted, released and handed over. Clusters where the same thing happened share an Event. */
export async function recordRemovals(
  hub: KubeClient,
  owner: Deliverable,
  byCluster: ReadonlyMap<string, readonly Removal[]>,
): Promise<void> {
  const batches = [...byCluster].flatMap(([cluster, removals]) =>
    batchesOf(cluster, unreported(owner, cluster, removals)),
  );
  // What was only deleted as the spec asks is the least surprising, so it comes last.
  const isPlain = ({ decision, sacrifice }: Batch): number =>
    Number(decision.action === 'delete' && !sacrifice);
  const alike = Map.groupBy(
    batches.toSorted((a, b) => isPlain(a) - isPlain(b)),
    ({ decision, sacrifice, objects }) => JSON.stringify([decision, sacrifice, objects]),
  );
  for (const [index, group] of [...alike.values()].entries()) {
    const [first] = group;
    if (!first) continue;
    const clusters = group.map(({ cluster }) => cluster).sort();
    const event = eventFor(first, `${first.objects} on ${formatList(clusters)}`);
    // Logged as well, because a hub namespace that is being deleted accepts no Events.
    log.info(event.message, { clusters });
    if (index < MAX_EVENTS) await recordEvent(hub, owner, { type: 'Normal', ...event });
  }
  if (alike.size > MAX_EVENTS) {
    const message = `Removed more objects than ${MAX_EVENTS} Events can name. The worker's log names them all`;
    await recordEvent(hub, owner, { type: 'Normal', reason: 'Removed', message });
  }
}

/** A repeated release counts as unreported until status has it: the try that made it may have ended too early. */
function unreported(owner: Deliverable, cluster: string, removals: readonly Removal[]): Removal[] {
  const inStatus = new Set(
    owner.status?.released
      ?.filter(({ clusters }) => clusters.includes(cluster))
      .flatMap(({ objects }) => objects.map((ref) => refIdOf(ref))),
  );
  return removals.filter(
    ({ ref, decision, isRepeat }) =>
      !isRepeat || (decision.action !== 'delete' && !inStatus.has(refIdOf(ref))),
  );
}

function batchesOf(cluster: string, removals: readonly Removal[]): Batch[] {
  const batches: Batch[] = [];
  const groups = Map.groupBy(removals, (it) => JSON.stringify([it.decision, it.sacrifice]));
  for (const alike of groups.values()) {
    for (const [index, { decision, sacrifice }] of alike.entries()) {
      if (index % OBJECTS_PER_EVENT !== 0) continue;
      const names = alike
        .slice(index, index + OBJECTS_PER_EVENT)
        .map(({ ref }) => describeRef(ref));
      batches.push({ cluster, decision, sacrifice, objects: names.join(', ') });
    }
  }
  return batches;
}

function eventFor(
  { decision, sacrifice }: Batch,
  objects: string,
): { reason: string; message: string } {
  if (sacrifice) {
    const fields = formatList(sacrifice.fields);
    return sacrifice.action === 'replace'
      ? { reason: 'Replaced', message: `Replaced ${objects}, because ${fields} is immutable` }
      : {
          reason: 'FieldsCleared',
          message: `Removed ${fields} from ${objects}. Someone had added it there, and it made the manifest invalid`,
        };
  }
  switch (decision.action) {
    case 'delete':
      return { reason: 'Removed', message: `Deleted ${objects}` };
    case 'handOver':
      return { reason: 'HandedOver', message: `Handed ${objects} over to ${decision.to}` };
    case 'release':
      return {
        reason: 'Released',
        message: `Left ${objects} in place and no longer managed${decision.why ? `, because ${decision.why}` : ''}. To remove it, delete it in the member`,
      };
  }
}
