// What the lifecycles of Distributions and Applications share.
import type { DeliveryStatus } from '../api/delivery.ts';
import { contentOf, Rendering, type Deliverable } from '../delivery/content.ts';
import { digest } from '../digest.ts';
import { groupCopies } from '../domain/copies.ts';
import { inventoryAfter, type DeliveryDetails } from '../domain/delivery-status.ts';
import type { Member } from '../domain/member.ts';
import { describeRef, refOf } from '../domain/render.ts';
import { advance, digestOf } from '../domain/revisions.ts';
import { steeringIn } from '../domain/steering.ts';
import { listed } from '../domain/text.ts';

export interface DeliveryFacts {
  /** A digest of the Clusters that matter. Whole, they would fill the history in a large fleet. */
  fleet: string;
  isStaged: boolean;
  /** It has revisions on the hub that it no longer needs. */
  hasSpareRevisions: boolean;
  /** When deletion stops waiting for members, in milliseconds since the epoch. */
  abandonAt?: number;
}

export function deliveryFacts<M extends Member>(
  { metadata, spec, status }: Deliverable,
  fleet: M[],
  isConsidered: (member: M) => boolean,
): DeliveryFacts {
  const { deletionTimestamp } = metadata;
  const holders = new Set(status?.inventory?.clusters);
  // A former target matters only while it cannot be cleaned, so cleaning one wakes nothing.
  const matters = (member: M): boolean =>
    (!deletionTimestamp && isConsidered(member)) ||
    (holders.has(member.name) && member.state !== 'Approved');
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

export const decisionsOn = ({ metadata, status }: Deliverable): string =>
  JSON.stringify([status?.approvals ?? [], steeringIn(metadata)]);

export const remainsOf = ({ status }: Deliverable): string =>
  listed((status?.inventory?.objects ?? []).map(describeRef), 10);

export function deliveryStatusOf(
  object: Deliverable,
  details: DeliveryDetails | undefined,
  now: string,
): Pick<DeliveryStatus, 'copies' | 'inventory' | 'rollout'> {
  const { copies, inventory, rollout: stored } = object.status ?? {};
  // A pass that did not look at the members would not do so for the monitor either.
  if (!details) {
    return {
      copies: copies?.map((group) => ({ ...group, observed: undefined })),
      inventory,
      rollout: stored,
    };
  }

  const { verdicts, staging } = details;
  const stageOf = new Map(
    staging?.stages.flatMap(({ name, clusters }) => clusters.map((cluster) => [cluster, name])),
  );
  const rollout = staging ? advance(stored, staging, now) : stored;
  const isCurrent = (cluster: string): boolean =>
    verdicts[cluster]?.copy?.revision === rollout?.revision;
  const stages = staging?.stages.map(({ name, clusters }) => ({
    name,
    clusters: clusters.length,
    healthy: clusters.filter(
      (cluster) => isCurrent(cluster) && verdicts[cluster]?.outcome === 'Delivered',
    ).length,
  }));
  return {
    copies: groupCopies(verdicts, (cluster) => stageOf.get(cluster)),
    inventory: inventoryAfter(verdicts, inventory, (holders) =>
      holders.every(isCurrent) && (!rollout || digestOf(rollout) === digest(contentOf(object)))
        ? new Rendering(contentOf(object), object.metadata).base.flat().map(refOf)
        : undefined,
    ),
    rollout: rollout && { stages, ...rollout },
  };
}
