// Turns what happened on one cluster into its sync result. Nothing here calls a server.
import type { ReleasedRef } from '../../../src/api/delivery.ts';
import { annotations, labels } from '../../../src/api/names.ts';
import { timestamp } from '../../../src/api/status.ts';
import { digest } from '../../../src/common/digest.ts';
import { messageOf, Stalled, Superseded } from '../../../src/common/failures.ts';
import { asRecord, valueAt, type JsonObject } from '../../../src/common/json.ts';
import { memoize } from '../../../src/common/memoize.ts';
import { formatList, truncate } from '../../../src/common/text.ts';
import { isApplication, type Deliverable } from '../../../src/delivery/content/content.ts';
import { describeRef } from '../../../src/delivery/content/render.ts';
import { countersIn } from '../../../src/delivery/content/workload.ts';
import {
  fingerprintOf,
  observedDigest,
  type Fingerprint,
  type WatchLevel,
} from '../../../src/delivery/health/fingerprint.ts';
import type { HealthCheck } from '../../../src/delivery/health/health.ts';
import {
  jobKeyOf,
  jobOutcomesIn,
  storedJobOutcomes,
  type JobOutcome,
  type JobOutcomes,
} from '../../../src/delivery/health/jobs.ts';
import type { Assignment } from '../../../src/delivery/intent/intent.ts';
import { runningIn } from '../../../src/delivery/placement/moves.ts';
import { rolloutInForceOf } from '../../../src/delivery/rollouts/gates.ts';
import { MAX_RELEASED_OBJECTS } from '../../../src/delivery/status/released.ts';
import { unobservedCopy } from '../../../src/delivery/sync/copies.ts';
import {
  DELIVERED,
  KEPT,
  UNREACHABLE,
  type SyncResult,
} from '../../../src/delivery/sync/sync-result.ts';
import { UnreachableError } from '../../../src/kube/errors.ts';
import type { KubeObject, Manifest } from '../../../src/kube/objects.ts';
import { RetryLater } from '../objects/errors.ts';
import { hasJobFinalizer } from '../objects/job-finalizer.ts';
import type { Removal } from './pruner.ts';
import type { DeliveryScope } from './scope.ts';

/** One object, after it was synced. */
export interface ObjectResult {
  object: Manifest;
  live?: KubeObject;
  check: HealthCheck;
  drift?: 'repaired' | 'reported';
  /** For a Job or a Pod that has ended. */
  jobOutcome?: JobOutcome;
}

const MAX_MESSAGE_LENGTH = 1000;
const MAX_WORKLOAD_STATUS_LENGTH = 64_000;
// For all results of one activity together: the characters of their messages, and their released objects.
const MESSAGE_BUDGET = 200_000;
const RELEASED_BUDGET = 2000;

export const describeObject = ({ object, live }: ObjectResult): string =>
  describeRef({ kind: object.kind, ...(live ?? object).metadata });

/** The value of `status.copies[].applied`. Any edit or retry changes it, and so overwrites drift that was only reported. */
export function appliedDigest({ metadata }: Deliverable, { objects }: Assignment): string {
  const retry = metadata.annotations?.[annotations.retry];
  const version = [metadata.uid, metadata.generation, retry];
  const known = appliedDigestsOf(objects);
  const applied = known.get(version.join()) ?? digest([...version, objects]).slice(0, 12);
  known.set(version.join(), applied);
  return applied;
}

/** Most clusters share one array of objects, which is then digested once. */
const appliedDigestsOf = memoize<Assignment['objects'], Map<string, string>>(() => new Map());

/** The result of a delivery that ran to its end. `applied` is the assignment's `appliedDigest`. */
export function resultOfDelivery(
  owner: Deliverable,
  { copy, content }: Assignment,
  applied: string,
  objects: readonly ObjectResult[],
  { health, why }: HealthCheck,
): SyncResult {
  const level = watchLevelOf(owner);
  const countsHealth = level !== 'fields';
  const isUnhealthy = countsHealth && health !== 'Healthy';
  const deadlineStart = copy.applied === applied ? copy.unhealthySince : undefined;
  const drifted = objects.filter(({ drift }) => drift === 'reported');
  const record = {
    copy: {
      ...copy,
      applied,
      content,
      isVerified: true,
      health: countsHealth ? health : undefined,
      unhealthySince: isUnhealthy ? (deadlineStart ?? timestamp(new Date())) : undefined,
      // An edit takes the field out of Slipway's entry in managedFields, and undoing the edit does not put it
      // back. So while drift is only reported, the monitor compares each object's resourceVersion instead.
      observed: observedDigest(drifted.length > 0 ? 'version' : level, fingerprintsOf(objects)),
      runs: storedJobOutcomes(endedJobsIn(owner, objects), jobOutcomesIn(copy.runs)),
    },
    workloadStatus: workloadStatusOf(objects[0]?.live, level),
  };
  if (drifted.length > 0) {
    const message = `${formatList(drifted.map(describeObject))} was changed or deleted there, and spec.driftPolicy is Report; "slipway diff" shows how, and "slipway retry" puts it back`;
    return { outcome: 'Drifted', reason: 'Drifted', message, ...record };
  }
  return isUnhealthy
    ? { outcome: 'Unhealthy', reason: health, message: why, ...record }
    : { ...DELIVERED, ...record };
}

export function resultOfError(error: unknown): SyncResult {
  if (error instanceof Superseded) throw error;
  const message = truncate(messageOf(error), MAX_MESSAGE_LENGTH);
  if (error instanceof Stalled) return { outcome: 'Refused', reason: error.reason, message };
  if (error instanceof RetryLater) return { outcome: 'Retrying', reason: error.reason, message };
  const reason = error instanceof UnreachableError ? UNREACHABLE : 'MemberError';
  return { outcome: 'Retrying', reason, message };
}

export function withReleasedObjects(result: SyncResult, removals: readonly Removal[]): SyncResult {
  const released = removals.toReversed().flatMap(({ ref, decision }): ReleasedRef[] => {
    if (decision.action === 'delete') return [];
    return [decision.action === 'handOver' ? { ...ref, handedTo: decision.to } : ref];
  });
  if (released.length === 0) return result;
  return {
    ...result,
    ...(result.outcome === 'Removed' && {
      reason: KEPT,
      message: `Left in place: ${formatList(released.map(describeRef))}`,
    }),
    released: released.slice(0, MAX_RELEASED_OBJECTS),
  };
}

/** Carries a cluster's entry in `status.copies` forward when no delivery ran to its end there. */
export function withCopyRecord(
  result: SyncResult,
  scope: DeliveryScope,
  cluster: string,
  objects: readonly ObjectResult[] = [],
): SyncResult {
  // A former target that still has its copies keeps their record too, or its Jobs would run again.
  const needsRecord = scope.targets.has(cluster) || result.outcome === 'Stranded';
  if (result.copy || !needsRecord) return result;
  const action = scope.plan.get(cluster)?.action;
  const assignment = scope.assignmentOf(cluster);
  const { copy } = assignment;
  // The cluster may not hold the objects, so there is nothing to record about them.
  if (result.isClean || action === 'remove' || action === 'removeSecrets') {
    return { ...result, copy: { revision: copy.revision } };
  }
  const mayBeHalfWritten =
    action === 'deliver' && copy.applied !== appliedDigest(scope.object, assignment);
  const known = {
    ...copy,
    runs: storedJobOutcomes(
      new Map([...jobOutcomesIn(copy.runs), ...endedJobsIn(scope.object, objects)]),
    ),
    applied: mayBeHalfWritten ? undefined : copy.applied,
  };
  return {
    ...result,
    copy: unobservedCopy(known, result, timestamp(new Date())),
    hasTraitFailed: isApplication(scope.object) && objects.length > 0,
  };
}

/** Shortens a result, so that `clusterCount` of them together fit in a Temporal payload. */
export function trimResult(result: SyncResult, clusterCount: number): SyncResult {
  const messageLength = Math.min(MAX_MESSAGE_LENGTH, Math.floor(MESSAGE_BUDGET / clusterCount));
  return {
    ...result,
    message: truncate(result.message, messageLength),
    released: result.released?.slice(0, Math.ceil(RELEASED_BUDGET / clusterCount)),
  };
}

function watchLevelOf(owner: Deliverable): WatchLevel {
  if (!isApplication(owner)) return rolloutInForceOf(owner) ? 'health' : 'fields';
  return runningIn(owner.status?.placement).size > 1 ? 'counters' : 'status';
}

/** The fingerprints that the copy monitor is expected to find. */
const fingerprintsOf = (objects: readonly ObjectResult[]): Fingerprint[] =>
  objects.flatMap(({ object, live, jobOutcome }) => {
    // The monitor sees only objects that have the owner label.
    if (!live?.metadata.labels?.[labels.owner]) return [];
    // An ended job that still has its finalizer is left out on purpose. The monitor then sees a difference
    // and asks for another sync, which removes the finalizer once the outcome is on record.
    if (jobOutcome && hasJobFinalizer(live)) return [];
    return [fingerprintOf(object, live)];
  });

const endedJobsIn = (owner: Deliverable, objects: readonly ObjectResult[]): JobOutcomes =>
  new Map(
    objects.flatMap(({ object, jobOutcome }) =>
      jobOutcome ? [[jobKeyOf(owner, object, jobOutcome), jobOutcome] as const] : [],
    ),
  );

function workloadStatusOf(
  workload: KubeObject | undefined,
  level: WatchLevel,
): JsonObject | undefined {
  if (!workload || (level !== 'status' && level !== 'counters')) return undefined;
  const status = asRecord(valueAt(workload, 'status'));
  const isWhole = level === 'status' && JSON.stringify(status).length <= MAX_WORKLOAD_STATUS_LENGTH;
  return isWhole ? status : countersIn(status);
}
