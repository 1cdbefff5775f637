// What an owner may have delivered, and how it goes on if a part of that record is lost for good.
import type { ObjectRef } from '../../../src/api/delivery.ts';
import { annotations, AWAITING_RESTORE } from '../../../src/api/names.ts';
import type { Deliverable } from '../../../src/delivery/content/content.ts';
import { subjectOfDeliverable } from '../../../src/delivery/intent/owner-id.ts';
import { specifiedRefsOf } from '../../../src/delivery/intent/wants.ts';
import { deliveryLifecycleOf } from '../../../src/delivery/lifecycles/by-kind.ts';
import { keyOfRef } from '../../../src/delivery/records/inventory-parts.ts';
import {
  describePart,
  fetchWhatIsLeft,
  INVENTORY_LOST,
  inventoryLost,
} from '../../../src/delivery/records/inventory-reader.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { lastReportOf } from '../../../src/runtime/status.ts';
import { recordEvent } from '../../runtime/events.ts';

export interface Delivered {
  objects: ObjectRef[];
  /** The spec's objects stand in for a part that is lost, so the inventory must be written anew. */
  isMended?: true;
}

/** Throws Stalled if a part of the inventory is lost, until someone who was told so asks for a retry. */
export async function fetchDelivered(hub: KubeClient, owner: Deliverable): Promise<Delivered> {
  const {
    objects,
    lost: [lost],
  } = await fetchWhatIsLeft(hub, owner);
  if (!lost) return { objects };
  if (!isLossAccepted(owner)) throw inventoryLost(lost);
  const message = `Going on without ${describePart(lost)}. Any of those that the spec no longer names stays in the members`;
  await recordEvent(hub, owner, { type: 'Warning', reason: INVENTORY_LOST, message });
  const byKey = new Map([...objects, ...specifiedRefsOf(owner)].map((ref) => [keyOfRef(ref), ref]));
  return { objects: [...byKey.values()], isMended: true };
}

function isLossAccepted(owner: Deliverable): boolean {
  const retry = owner.metadata.annotations?.[annotations.retry];
  const shown = lastReportOf(deliveryLifecycleOf(subjectOfDeliverable(owner)), owner)?.reason;
  return (
    retry !== undefined &&
    retry !== owner.status?.knownContent?.handledRetry &&
    (shown === INVENTORY_LOST || shown === AWAITING_RESTORE)
  );
}
