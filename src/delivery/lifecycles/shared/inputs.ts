// The inputs that Distributions and Applications have in common.
import type { Cluster } from '../../../api/cluster.ts';
import { digest } from '../../../common/digest.ts';
import type { Problem } from '../../../common/failures.ts';
import { acceptsRequests, type Member } from '../../../members/cluster/member.ts';
import { controlsOf } from '../../../runtime/stages/controls.ts';
import { weakenedGates } from '../../../runtime/stages/gates.ts';
import type { Deliverable } from '../../content/content.ts';
import { rolloutInForceOf } from '../../rollouts/gates.ts';
import { isProtected } from '../../rollouts/protection.ts';
import { FEW_CLUSTERS } from '../../sync/sync-result.ts';

export interface DeliveryInputs {
  /** A digest of the Clusters that concern the object. Listed whole, a large fleet would fill the history. */
  fleet: string;
  /** More than `FEW_CLUSTERS` concern it, or hold its copies. */
  hasManyClusters: boolean;
  /** A rollout applies to it, and it is not being deleted. */
  hasRollout: boolean;
  /** A cluster with `spec.requireApproval` concerns it, or did in the last pass. */
  hasProtectedClusters: boolean;
  /** The hub may still store revisions that it no longer needs. */
  hasLeftoverRevisions: boolean;
  /** When a deletion stops waiting for members, in milliseconds since the epoch. */
  abandonAt?: number;
  /** Why the spec is invalid. Only a pass is given this, so it is not part of the inputs' digest. */
  specProblem?: Problem;
}

/** How one kind reads the fleet. */
export interface FleetReading<M extends Member> {
  members: readonly M[];
  /** Whether the cluster is a target, or could become one without an edit. */
  isCandidate(member: M): boolean;
  /** Whether the cluster's state cannot matter, because the object may not use it. */
  isClosed(member: M): boolean;
  /** Whether the spec names the cluster. */
  isNamed?(member: M): boolean;
  /** The fields that this kind reads, besides those that every delivery reads. */
  extraFieldsOf(member: M): object | undefined;
}

export function deliveryInputs<M extends Member>(
  object: Deliverable,
  fleet: readonly Cluster[],
  reading: FleetReading<M>,
): DeliveryInputs {
  const { metadata, spec, status } = object;
  const { deletionTimestamp } = metadata;
  const holders = new Set(status?.inventory?.clusters);
  // A former target is an input only while it cannot be cleaned. Otherwise cleaning it would change the inputs.
  const cannotBeCleaned = (member: M): boolean =>
    holders.has(member.name) && !acceptsRequests(member);
  function roleOf(member: M): 'concerned' | 'closed' | 'unrelated' {
    if (deletionTimestamp || !reading.isCandidate(member)) {
      return cannotBeCleaned(member) ? 'concerned' : 'unrelated';
    }
    if (!reading.isClosed(member)) return 'concerned';
    // Status says of such a cluster only that it is closed.
    return holders.has(member.name) || reading.isNamed?.(member) ? 'closed' : 'unrelated';
  }
  const byName = reading.members.toSorted((a, b) => (a.name < b.name ? -1 : 1));
  const { concerned = [], closed = [] } = Object.groupBy(byName, roleOf);
  const hasRollout = rolloutInForceOf(object) !== undefined && !deletionTimestamp;
  const guarded = new Set(fleet.filter(isProtected).map((cluster) => cluster.metadata.name));
  const hasProtection = status?.protection !== undefined;
  return {
    fleet: digest([
      // As one text, a large fleet is digested several times faster.
      JSON.stringify(concerned.map(commonFieldsOf)),
      concerned.map((each) => reading.extraFieldsOf(each)),
      closed.map(({ name }) => name),
    ]),
    hasManyClusters: Math.max(concerned.length, holders.size) > FEW_CLUSTERS,
    hasRollout,
    hasProtectedClusters: hasProtection || concerned.some(({ name }) => guarded.has(name)),
    hasLeftoverRevisions:
      (!hasRollout && (status?.rollout ?? spec.rollout) !== undefined) ||
      (hasProtection && deletionTimestamp !== undefined),
    abandonAt: deletionTimestamp
      ? Date.parse(deletionTimestamp) + spec.deletionTimeoutSeconds * 1000
      : undefined,
  };
}

const commonFieldsOf = (member: Member): unknown[] => [
  member.name,
  member.id,
  member.incarnation,
  member.generation,
  member.region,
  member.state,
  member.lastAnswer,
  member.isOpen,
  member.ownerNamespace,
  member.identityProblem?.reason,
];

export const approvalsAndControlsOf = ({ metadata, spec, status }: Deliverable): string =>
  JSON.stringify([
    status?.approvals ?? [],
    controlsOf(metadata),
    status?.rejections,
    status?.protection?.serial ?? 0,
    weakenedGates(status?.gates, spec.rollout),
  ]);
