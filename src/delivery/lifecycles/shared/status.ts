// The fields of status that Distributions and Applications have in common.
import type { DeliveryStatus } from '../../../api/delivery.ts';
import type { Report } from '../../../api/status.ts';
import { messageWithRequests } from '../../../runtime/approvals/rejections.ts';
import { acceptedGates } from '../../../runtime/stages/gates.ts';
import { hasVaryingObjects, type Deliverable } from '../../content/content.ts';
import { findContentProblem, sourceOf } from '../../intent/spec-problems.ts';
import { specifiedRefsOf } from '../../intent/wants.ts';
import { renderedRefsOf } from '../../records/inventory-parts.ts';
import { afterSync } from '../../records/last-valid-spec.ts';
import { isOver } from '../../rollouts/protection.ts';
import { applyProgress } from '../../rollouts/revisions.ts';
import { inventoryAfter } from '../../status/inventory.ts';
import { describeReleased, releasedAfter } from '../../status/released.ts';
import type { DeliveryDetails } from '../../status/summary.ts';
import { groupCopies } from '../../sync/copies.ts';
import { advanceKnownContent, hasFoundNewerContent } from '../../sync/known-content.ts';
import { isApplied, type SyncResult, type SyncResults } from '../../sync/sync-result.ts';
import { allRequestsOf } from './approval-requests.ts';

type SharedStatus = Pick<
  DeliveryStatus,
  | 'copies'
  | 'inventory'
  | 'lastValidSpec'
  | 'released'
  | 'knownContent'
  | 'rollout'
  | 'gates'
  | 'protection'
>;

/** A sync follows these reports at once, and needs the records to tell which members it can leave alone. */
const REASONS_BEFORE_SYNC = ['Scheduled', 'Delivering'];

export function deliveryStatusOf(
  object: Deliverable,
  { reason, details }: Pick<Report<DeliveryDetails>, 'reason' | 'details'>,
  now: string,
): SharedStatus {
  const { copies, inventory, released, knownContent, rollout: stored } = object.status ?? {};
  const { protection, lastValidSpec } = object.status ?? {};
  const isRefused = details ? !isSpecInForce(object) : findContentProblem(object) !== undefined;
  const gates = isRefused
    ? object.status?.gates
    : acceptedGates(object.status?.gates, object.spec.rollout);
  if (!details) {
    // Most reports without details come from a pass that does not sync the members.
    // The copy monitor wakes an object whose copies differ from `observed`. The woken pass would not sync
    // either, and so could not end the difference. `observed` is therefore cleared until the next sync.
    const unwatched = copies?.map((group) => ({ ...group, observed: undefined }));
    return {
      copies: REASONS_BEFORE_SYNC.includes(reason) ? copies : unwatched,
      inventory,
      released,
      knownContent,
      rollout: stored,
      gates: gates ?? object.status?.gates,
      protection,
    };
  }

  const { results, rollout: update } = details;
  const rollout = update ? applyProgress(stored, update, now) : stored;
  const isAtRevision = (cluster: string): boolean => holdsSpec(results[cluster], rollout);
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
    inventory: inventoryAfter(results, inventory, (holders) => {
      if (!holders.every(isAtRevision) || !isSpecInForce(object)) return undefined;
      return hasVaryingObjects(object) ? 'recorded' : renderedRefsOf(object);
    }),
    lastValidSpec: lastValidSpec && afterSync(lastValidSpec),
    released: releasedBy(object, results),
    knownContent:
      knownContent && hasAdvanced
        ? advanceKnownContent(knownContent, Date.parse(now))
        : knownContent,
    rollout: rollout && { stages, ...rollout },
    // These go only with a full report, because that also withdraws the Approvals that they asked for.
    gates,
    protection: protection && !isOver(protection) ? protection : undefined,
  };
}

/** Whether the cluster has been given the spec's content, and not an earlier one. */
const holdsSpec = (result: SyncResult | undefined, rollout: DeliveryStatus['rollout']): boolean =>
  result?.copy?.revision === rollout?.revision && !result?.copy?.awaitsApproval;

/** After a sync: false if it delivered the last valid spec, because the present one is invalid. */
function isSpecInForce(object: Deliverable): boolean {
  const kept = object.status?.lastValidSpec;
  if (kept) return kept.source === sourceOf(object);
  return !object.metadata.deletionTimestamp && !findContentProblem(object);
}

function releasedBy(object: Deliverable, results: SyncResults): DeliveryStatus['released'] {
  const { released, rollout } = object.status ?? {};
  const specified = released && isSpecInForce(object) ? specifiedRefsOf(object) : [];
  return releasedAfter(released, results, object.metadata.generation, (cluster) => {
    const result = results[cluster];
    return isApplied(result) && holdsSpec(result, rollout) ? specified : [];
  });
}

/** The report's message, followed by the objects that the current spec has left unmanaged, and by what approvers have to say. */
export function fullDeliveryMessage(
  object: Deliverable,
  { reason, message, details }: Report<DeliveryDetails>,
): string {
  const released = releasedBy(object, details?.results ?? {});
  const note = describeReleased(released, object.metadata.generation);
  const report = { reason, message: note ? `${message}. ${note}` : message };
  return messageWithRequests(report, object, allRequestsOf(object));
}
