// Which clusters get no new content yet, because of `spec.dependsOn`.
import type { Distribution } from '../../api/distribution.ts';
import { acceptsRequests, type Member } from '../../members/cluster/member.ts';
import type { Deliverable } from '../content/content.ts';
import type { Assignment, IntentSources } from '../intent/intent.ts';
import { lateGroupOf } from '../rollouts/late-clusters.ts';
import {
  currentDigestOf,
  digestOfRevision,
  isRolledBack,
  revisionFor,
} from '../rollouts/revisions.ts';
import { groupsByCluster } from '../sync/copies.ts';
import { awaitingDependency } from '../sync/sync-result.ts';
import {
  copyWithContent,
  mayHoldCopies,
  recordedTargetsOf,
  specifiedContentOf,
} from './held-content.ts';

/** The targets that are still to be given the spec's content. No other cluster ever waits for a dependency. */
export function clustersDueNewContent(object: Distribution, fleet: readonly Member[]): Member[] {
  const targets = recordedTargetsOf(object, fleet);
  const content = specifiedContentOf(object);
  const { rollout } = object.status ?? {};
  const hasRolloutEnded =
    rollout !== undefined &&
    rollout.phase !== 'Progressing' &&
    currentDigestOf(rollout) === content;
  return fleet.filter(
    (member) =>
      targets.has(member.name) &&
      acceptsRequests(member) &&
      !copyWithContent(object, member, content) &&
      !(hasRolloutEnded && isDueEarlierRevision(object, member.name)),
  );
}

/** Whether the cluster is being rolled back, or is due the last good revision and has run that before. */
function isDueEarlierRevision(object: Deliverable, cluster: string): boolean {
  const { rollout, copies } = object.status ?? {};
  if (!rollout || !mayHoldCopies(object, cluster)) return false;
  if (isRolledBack(cluster, rollout)) return true;
  const due = revisionFor(cluster, groupsByCluster(copies).get(cluster), rollout);
  return due !== undefined && due === rollout.stableRevision && !lateGroupOf(rollout.late, cluster);
}

/** Keeps the clusters in `waits` from getting anything new. */
export function waitingFor(
  object: Deliverable,
  fleet: readonly Member[],
  waits: ReadonlyMap<string, string>,
): IntentSources['withWait'] {
  const members = new Map(fleet.map((member) => [member.name, member]));
  return (name, assignment) => {
    const [member, waitsFor] = [members.get(name), waits.get(name)];
    return member && waitsFor ? whileWaiting(object, member, assignment, waitsFor) : assignment;
  };
}

/**
 * The assignment of a cluster on which a dependency is not ready. If it is due only what it has had before,
 * it is still synced, so that drift is repaired. A rollout then reads from `waitsFor` that it must not move it on.
 */
function whileWaiting(
  object: Deliverable,
  member: Member,
  assignment: Assignment,
  waitsFor: string,
): Assignment {
  const copy = { ...assignment.copy, waitsFor };
  const isDueNothingNew = copy.awaitsApproval
    ? mayHoldCopies(object, member.name)
    : isDueEarlierRevision(object, member.name) ||
      copyWithContent(object, member, digestOfRevision(object.status?.rollout, copy.revision));
  if (isDueNothingNew) return { ...assignment, copy };
  // A protected cluster's record has the new revision from the start, beside what was applied of an older one.
  const wasHeldBack = groupsByCluster(object.status?.copies).get(member.name)?.awaitsApproval;
  return {
    copy: wasHeldBack && copy.revision !== undefined ? { ...copy, applied: undefined } : copy,
    objects: assignment.objects,
    skipResult: awaitingDependency(waitsFor),
  };
}
