// Which clusters a pass can leave alone. Each entry of `status.copies` has a `basis`, a digest of all
// that its state was reached from. While that still holds, and the copy monitor has seen no change
// in the cluster, another sync would only reach the same state.
import type { Cluster } from '../../api/cluster.ts';
import type { Copy } from '../../api/delivery.ts';
import { annotations } from '../../api/names.ts';
import { digest } from '../../common/digest.ts';
import { memoize } from '../../common/memoize.ts';
import { hasVaryingObjects, isApplication, type Deliverable } from '../content/content.ts';
import type { WatchLevel } from '../health/fingerprint.ts';
import type { Assignment, Intent } from './intent.ts';
import { runningIn } from '../placement/moves.ts';
import { rolloutInForceOf } from '../rollouts/gates.ts';
import { groupsByCluster, endOfStartup } from '../sync/copies.ts';
import { contentDigestOf } from '../sync/known-content.ts';
import { DELIVERED, type SyncOutcome, type SyncResult } from '../sync/sync-result.ts';

/** The outcomes that last until something changes. */
const SETTLED_OUTCOMES: SyncOutcome[] = ['Delivered', 'Unhealthy', 'Drifted', 'Refused'];

const shortDigest = (value: unknown): string => digest(value).slice(0, 12);

/** Whether a chart's tests are asked for. They wait for health, and are part of it. */
export const runsTests = (owner: Deliverable): boolean =>
  !isApplication(owner) && owner.spec.source?.helm?.test === true;

export const watchLevelOf = memoize((owner: Deliverable): WatchLevel => {
  // The copy monitor evaluates no health check, so it reports every change of a status.
  if (owner.spec.healthChecks?.length) return 'status';
  if (runsTests(owner)) return 'health';
  if (!isApplication(owner)) {
    return rolloutInForceOf(owner) || owner.status?.dependents ? 'health' : 'fields';
  }
  return isSpread(owner) ? 'counters' : 'status';
});

/** Whether this is an Application on several clusters, whose status shows only the sums of their counters. */
export const isSpread = memoize(
  (owner: Deliverable): boolean =>
    isApplication(owner) && runningIn(owner.status?.placement).size > 1,
);

/** An invalid edit does not count, since it changes nothing. The record's source ends in the generation. */
function generationInForceOf({ metadata, status }: Deliverable): number | undefined {
  const source = status?.lastValidSpec?.source;
  return source ? Number(source.split('/').at(-1)) : metadata.generation;
}

/** Most clusters share one array of objects, which is then digested once. */
const digestsOfObjects = memoize((owner: Deliverable) =>
  memoize((objects: Assignment['objects']) => {
    const { uid, annotations: marks } = owner.metadata;
    const generation = generationInForceOf(owner);
    const retry = marks?.[annotations.retry];
    const manifests = objects.flat().map(contentDigestOf);
    const settings = [watchLevelOf(owner), isSpread(owner), owner.spec.healthChecks];
    // To digest each cluster's own objects whole would cost their size for every cluster.
    const content = hasVaryingObjects(owner) ? manifests : objects;
    return {
      applied: shortDigest([uid, generation, retry, content]),
      wanted: shortDigest([uid, retry, settings, manifests]),
    };
  }),
);

/** A new release of a chart has its hooks to run, even if its other objects are the same. */
function digestsOf(
  owner: Deliverable,
  { objects, helmRelease }: Assignment,
): { applied: string; wanted: string } {
  const digests = digestsOfObjects(owner)(objects);
  if (!helmRelease) return digests;
  const { applied, wanted } = digests;
  const { id } = helmRelease;
  return { applied: shortDigest([applied, id]), wanted: shortDigest([wanted, id]) };
}

/** The value of `status.copies[].applied`. Any valid edit or retry changes it, and so overwrites drift that was only reported. */
export const appliedDigest = (owner: Deliverable, assignment: Assignment): string =>
  digestsOf(owner, assignment).applied;

/**
 * The value of `status.copies[].basis`. A delivery stands for as long as the cluster is due the same objects, and
 * allows a team the same kinds. A problem is looked at again after any edit of the owner, and a refusal after any
 * edit of the Cluster too, since that may be the cure. Clusters share an entry only if this is the same.
 */
export function basisOf(
  owner: Deliverable,
  assignment: Assignment,
  { metadata, spec }: Cluster,
  outcome: SyncOutcome,
): string {
  const { applied, wanted } = digestsOf(owner, assignment);
  const edits = [outcome !== 'Delivered' && applied, outcome === 'Refused' && metadata.generation];
  return shortDigest([wanted, spec?.allowedKinds, outcome, edits]);
}

/** The result that status records for the cluster, if it still stands. */
export function settledResultOf(
  owner: Deliverable,
  assignment: Assignment,
  cluster: Cluster,
): SyncResult | undefined {
  const { name } = cluster.metadata;
  const { copy, content } = assignment;
  const { reason, message } = groupsByCluster(owner.status?.copies).get(name) ?? {};
  if (!copy.basis || !reason || needsFreshHealth(owner, name, copy)) return undefined;
  const outcome = SETTLED_OUTCOMES.find(
    (each) => basisOf(owner, assignment, cluster, each) === copy.basis,
  );
  const state =
    outcome === 'Delivered' ? DELIVERED : outcome && message && { outcome, reason, message };
  if (!state) return undefined;
  if (outcome === 'Refused') return { ...state, copy };
  // Without `observed` the copy monitor does not watch the cluster, and may have missed a change.
  if (!copy.observed) return undefined;
  const isOnlyCluster = isApplication(owner) && !isSpread(owner);
  return {
    ...state,
    copy: { ...copy, applied: appliedDigest(owner, assignment), content },
    workloadStatus: isOnlyCluster ? owner.status?.applicationDetails : copy.counters,
  };
}

/**
 * Whether the pass may promote, roll back or finish a move because of this cluster's health. The record is not
 * good enough for that: after an outage of Slipway, the pass may run before the copy monitor has caught up.
 * A workload that is starting is read too, because nothing watches its pods.
 */
function needsFreshHealth(owner: Deliverable, cluster: string, copy: Copy): boolean {
  if (endOfStartup(copy) > Date.now()) return true;
  if (isApplication(owner) && owner.status?.placement?.arriving?.includes(cluster)) return true;
  const rollout = rolloutInForceOf(owner) && owner.status?.rollout;
  if (!rollout) return false;
  const isOnTrial = rollout.phase === 'Progressing' && copy.revision === rollout.revision;
  return isOnTrial || (copy.health ?? 'Healthy') !== 'Healthy';
}

/**
 * The owner's status, without what was observed of the clusters that this plan is about to change.
 * It must be stored first: if the sync is cut short and the edit is then undone, the old record would seem to stand.
 * It is `owner.status` itself if there is nothing to drop.
 */
export function withoutOutdatedCopies(
  owner: Deliverable,
  { plan, assignmentOf, clusterNamed }: Intent & { clusterNamed: (name: string) => Cluster },
): Deliverable['status'] {
  const { status } = owner;
  if (!status?.copies || owner.metadata.deletionTimestamp) return status;
  const stored = status.copies;
  const isChanging = (group: Copy, cluster: string): boolean => {
    const action = plan.get(cluster)?.action ?? 'none';
    if (action === 'none' || !group.observed) return false;
    if (action !== 'deliver') return true;
    const assignment = assignmentOf(cluster);
    return (
      group.basis !== basisOf(owner, assignment, clusterNamed(cluster), 'Delivered') &&
      group.applied !== appliedDigest(owner, assignment)
    );
  };
  const copies = stored.flatMap((group) => {
    const { changing, same } = Object.groupBy(group.clusters, (cluster) =>
      isChanging(group, cluster) ? 'changing' : 'same',
    );
    if (!changing) return [group];
    const forgotten = { ...group, clusters: changing, basis: undefined, observed: undefined };
    return same ? [{ ...group, clusters: same }, forgotten] : [forgotten];
  });
  return copies.some((group, index) => group !== stored[index]) ? { ...status, copies } : status;
}
