// The fields of status that Distributions and Applications have in common.
import type { DeliveryStatus } from '../../../api/delivery.ts';
import type { Report } from '../../../api/status.ts';
import { digest } from '../../../common/digest.ts';
import { formatList } from '../../../common/text.ts';
import { contentOf, Rendering, type Deliverable } from '../../content/content.ts';
import { describeRef, refOf } from '../../content/render.ts';
import { specifiedRefsOf } from '../../intent/wants.ts';
import { applyProgress, currentDigestOf } from '../../rollouts/revisions.ts';
import { inventoryAfter } from '../../status/inventory.ts';
import { describeReleased, releasedAfter } from '../../status/released.ts';
import type { DeliveryDetails } from '../../status/summary.ts';
import { groupCopies } from '../../sync/copies.ts';
import { advanceKnownContent, hasFoundNewerContent } from '../../sync/known-content.ts';
import { isApplied, type SyncResults } from '../../sync/sync-result.ts';

type SharedStatus = Pick<
  DeliveryStatus,
  'copies' | 'inventory' | 'released' | 'knownContent' | 'rollout'
>;

export function deliveryStatusOf(
  object: Deliverable,
  details: DeliveryDetails | undefined,
  now: string,
): SharedStatus {
  const { copies, inventory, released, knownContent, rollout: stored } = object.status ?? {};
  if (!details) {
    // A report without details comes from a pass that did not sync the members.
    // The copy monitor wakes an object whose copies differ from `observed`. The woken pass would not sync
    // either, and so could not end the difference. `observed` is therefore cleared until the next sync.
    const unwatched = copies?.map((group) => ({ ...group, observed: undefined }));
    return { copies: unwatched, inventory, released, knownContent, rollout: stored };
  }

  const { results, rollout: update } = details;
  const rollout = update ? applyProgress(stored, update, now) : stored;
  const isAtRevision = (cluster: string): boolean =>
    results[cluster]?.copy?.revision === rollout?.revision;
  const isHealthy = (cluster: string): boolean =>
    isAtRevision(cluster) && results[cluster]?.outcome === 'Delivered';
  const stages = update?.stages.map(({ name, clusters }) => ({
    name,
    clusters: clusters.length,
    healthy: clusters.filter(isHealthy).length,
  }));
  const stageOf = new Map(
    update?.stages.flatMap(({ name, clusters }) => clusters.map((cluster) => [cluster, name])),
  );
  const groups = groupCopies(results, (cluster) => stageOf.get(cluster));
  // Each step of a rollout delivers content that an earlier backup of this status does not know.
  const hasAdvanced = update && update.serial !== update.after && !hasFoundNewerContent(groups);
  return {
    copies: groups,
    inventory: inventoryAfter(results, inventory, (holders) =>
      holders.every(isAtRevision) && isSpecInForce(object)
        ? new Rendering(contentOf(object), object.metadata).base.flat().map(refOf)
        : undefined,
    ),
    released: releasedBy(object, results),
    knownContent:
      knownContent && hasAdvanced
        ? advanceKnownContent(knownContent, Date.parse(now))
        : knownContent,
    rollout: rollout && { stages, ...rollout },
  };
}

/** False while the spec is invalid, and the rollout keeps to the revision before it. */
const isSpecInForce = (object: Deliverable): boolean =>
  !object.status?.rollout || currentDigestOf(object.status.rollout) === digest(contentOf(object));

function releasedBy(object: Deliverable, results: SyncResults): DeliveryStatus['released'] {
  const { released, rollout } = object.status ?? {};
  const specified = released && isSpecInForce(object) ? specifiedRefsOf(object) : [];
  return releasedAfter(released, results, object.metadata.generation, (cluster) => {
    const result = results[cluster];
    return isApplied(result) && result?.copy?.revision === rollout?.revision ? specified : [];
  });
}

/** The report's message, followed by the objects that the current spec has left unmanaged. */
export function messageWithReleased(
  object: Deliverable,
  { message, details }: Report<DeliveryDetails>,
): string {
  const released = releasedBy(object, details?.results ?? {});
  const note = describeReleased(released, object.metadata.generation);
  return note ? `${message}. ${note}` : message;
}

export const describeInventory = ({ status }: Deliverable): string =>
  formatList((status?.inventory?.objects ?? []).map(describeRef), 10);
