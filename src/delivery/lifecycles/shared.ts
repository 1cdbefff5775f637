// What the lifecycles of Distributions and Applications share.
import { clusters as clusterKind } from '../../api/cluster.ts';
import type { DeliveryStatus } from '../../api/delivery.ts';
import type { Report } from '../../api/status.ts';
import { digest } from '../../common/digest.ts';
import { formatList } from '../../common/text.ts';
import type { Member } from '../../members/cluster/member.ts';
import type { ObjectReader } from '../../runtime/readers.ts';
import { controlsOf } from '../../runtime/stages/controls.ts';
import { contentOf, Rendering, type Deliverable } from '../content/content.ts';
import { describeRef, refOf } from '../content/render.ts';
import { specifiedRefsOf } from '../intent/wants.ts';
import { findMissingRevision } from '../rollouts/revision-secrets.ts';
import { applyProgress, currentDigestOf } from '../rollouts/revisions.ts';
import { describeReleased, releasedAfter } from '../status/released.ts';
import { inventoryAfter, isApplied, type DeliveryDetails } from '../status/summary.ts';
import { groupCopies } from '../sync/copies.ts';
import { advanceKnownContent, hasMetNewerContent } from '../sync/known-content.ts';
import type { SyncResults } from '../sync/sync-result.ts';

export interface DeliveryInputs {
  /** A digest of the Clusters that matter. Whole, they would fill the history in a large fleet. */
  fleet: string;
  isStaged: boolean;
  /** It has revisions on the hub that it no longer needs. */
  hasSpareRevisions: boolean;
  /** When deletion stops waiting for members, in milliseconds since the epoch. */
  abandonAt?: number;
}

export function deliveryInputs<M extends Member>(
  { metadata, spec, status }: Deliverable,
  fleet: M[],
  isConsidered: (member: M) => boolean,
): DeliveryInputs {
  const { deletionTimestamp } = metadata;
  const holders = new Set(status?.inventory?.clusters);
  // A former target matters only while it cannot be cleaned, so cleaning one wakes nothing.
  const matters = (member: M): boolean =>
    (!deletionTimestamp && isConsidered(member)) ||
    (holders.has(member.name) && (member.state !== 'Approved' || member.blocker !== undefined));
  const isStaged = spec.rollout !== undefined && !deletionTimestamp;
  return {
    fleet: digest(fleet.filter(matters).sort((a, b) => (a.name < b.name ? -1 : 1))),
    isStaged,
    hasSpareRevisions: !isStaged && (status?.rollout ?? spec.rollout) !== undefined,
    abandonAt: deletionTimestamp
      ? Date.parse(deletionTimestamp) + spec.deletionTimeoutSeconds * 1000
      : undefined,
  };
}

/** A Cluster that has yet to be restored would be taken for one that was deleted, and its copies forgotten. */
export async function findUnrestored(
  object: Deliverable,
  hub: ObjectReader,
): Promise<string | undefined> {
  const holders = object.status?.inventory?.clusters ?? [];
  const fleet = holders.length > 0 ? await hub.list(clusterKind) : [];
  const registered = new Set(fleet.map(({ metadata }) => metadata.name));
  const missing = holders.filter((name) => !registered.has(name));
  return missing.length > 0
    ? `Cluster ${formatList(missing)}, where its copies are`
    : findMissingRevision(object, hub);
}

export const approvalsAndControlsOf = ({ metadata, status }: Deliverable): string =>
  JSON.stringify([status?.approvals ?? [], controlsOf(metadata)]);

export const describeInventory = ({ status }: Deliverable): string =>
  formatList((status?.inventory?.objects ?? []).map(describeRef), 10);

export function deliveryStatusOf(
  object: Deliverable,
  details: DeliveryDetails | undefined,
  now: string,
): Pick<DeliveryStatus, 'copies' | 'inventory' | 'released' | 'knownContent' | 'rollout'> {
  const { copies, inventory, released, knownContent, rollout: stored } = object.status ?? {};
  // A pass that did not look at the members would not do so for the monitor either.
  if (!details) {
    return {
      copies: copies?.map((group) => ({ ...group, observed: undefined })),
      inventory,
      released,
      knownContent,
      rollout: stored,
    };
  }

  const { results, rollout: update } = details;
  const stageOf = new Map(
    update?.stages.flatMap(({ name, clusters }) => clusters.map((cluster) => [cluster, name])),
  );
  const rollout = update ? applyProgress(stored, update, now) : stored;
  const isCurrent = (cluster: string): boolean =>
    results[cluster]?.copy?.revision === rollout?.revision;
  const stages = update?.stages.map(({ name, clusters }) => ({
    name,
    clusters: clusters.length,
    healthy: clusters.filter(
      (cluster) => isCurrent(cluster) && results[cluster]?.outcome === 'Delivered',
    ).length,
  }));
  const groups = groupCopies(results, (cluster) => stageOf.get(cluster));
  // A rollout that moves on gives clusters content that a backup of this record knows nothing of.
  const hasMovedOn = update && update.serial !== update.after && !hasMetNewerContent(groups);
  return {
    copies: groups,
    inventory: inventoryAfter(results, inventory, (holders) =>
      holders.every(isCurrent) && isSpecInForce(object)
        ? new Rendering(contentOf(object), object.metadata).base.flat().map(refOf)
        : undefined,
    ),
    released: releasedBy(object, results),
    knownContent:
      knownContent && hasMovedOn
        ? advanceKnownContent(knownContent, Date.parse(now))
        : knownContent,
    rollout: rollout && { stages, ...rollout },
  };
}

/** False while the spec has a fault, and the revision before it is looked after. */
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

export const messageWithReleased = (
  object: Deliverable,
  { message, details }: Report<DeliveryDetails>,
): string =>
  [
    message,
    describeReleased(releasedBy(object, details?.results ?? {}), object.metadata.generation),
  ]
    .filter(Boolean)
    .join('. ');
