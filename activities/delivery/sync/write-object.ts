// Writes one object of a release. If it needs what another of the owner's objects holds, that one makes way.
import pLimit from 'p-limit';
import { memoize } from '../../../src/common/memoize.ts';
import { refOf } from '../../../src/delivery/content/render.ts';
import { holdingsOf } from '../../../src/delivery/fields/exclusive.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import type { KubeObject, Manifest } from '../../../src/kube/objects.ts';
import { applyOwned, type Written } from '../objects/apply.ts';
import { Refused } from '../objects/errors.ts';
import { findHandover, type Destination } from './handover.ts';
import { Pruner, type Removal } from './pruner.ts';

export interface Delivery extends Destination {
  /** The same content was applied before, so any difference in the member is drift. */
  isRepeat: boolean;
  /** Whatever is deleted to make way for an object is added here. */
  removals: Removal[];
}

/** The objects of a delivery are written side by side, and a member frees a port only as a write ends. */
const trafficOf = memoize(() => ({
  writes: new Set<Promise<Written>>(),
  oneAtATime: pLimit(1),
}));

export async function writeObject(
  delivery: Delivery,
  member: KubeClient,
  object: Manifest,
  before?: KubeObject,
): Promise<Written> {
  const { writes, oneAtATime } = trafficOf(delivery);
  const firstTry = apply(delivery, member, object, before);
  writes.add(firstTry);
  try {
    return await firstTry;
  } catch (error) {
    if (!(error instanceof Refused) || holdingsOf(object, object).size === 0) throw error;
  } finally {
    writes.delete(firstTry);
  }
  // It is tried again even if no holder is found, since that may have just let go.
  return oneAtATime(async () => {
    await makeWay(delivery, member, object);
    await Promise.allSettled(writes);
    return apply(delivery, member, object);
  });
}

async function makeWay(delivery: Delivery, member: KubeClient, object: Manifest): Promise<void> {
  const { scope, copyScope, removals } = delivery;
  const handover = await findHandover(delivery, member, object);
  if (!handover) return;
  for (const sibling of handover.siblings) await apply(delivery, member, sibling);
  await Pruner.of(scope, copyScope, handover.predecessors).run(removals);
}

const apply = (
  { copyScope, isRepeat, removals }: Delivery,
  member: KubeClient,
  object: Manifest,
  before?: KubeObject,
): Promise<Written> =>
  applyOwned(member, copyScope.owner, object, {
    isRepair: isRepeat,
    before,
    onSacrifice(sacrifice, { metadata: { namespace = '' } }) {
      const ref = { ...refOf(object), namespace };
      removals.push({ ref, decision: { action: 'delete' }, sacrifice });
    },
  });
