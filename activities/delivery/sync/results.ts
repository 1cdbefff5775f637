// Turns what happened on one cluster into its sync result. Nothing here calls a server.
import type { Cluster } from '../../../src/api/cluster.ts';
import type { Copy, ReleasedRef } from '../../../src/api/delivery.ts';
import { labels } from '../../../src/api/names.ts';
import { timestamp } from '../../../src/api/status.ts';
import { messageOf, Stalled, Superseded } from '../../../src/common/failures.ts';
import { asRecord, valueAt, type JsonObject } from '../../../src/common/json.ts';
import { formatList, truncate } from '../../../src/common/text.ts';
import { isApplication, type Deliverable } from '../../../src/delivery/content/content.ts';
import { describeRef } from '../../../src/delivery/content/render.ts';
import { countersIn } from '../../../src/delivery/content/workload.ts';
import {
  fingerprintOf,
  observedDigest,
  type Fingerprint,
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
import { MAX_RELEASED_OBJECTS } from '../../../src/delivery/status/released.ts';
import { unobservedCopy } from '../../../src/delivery/sync/copies.ts';
import {
  appliedDigest,
  basisOf,
  isSpread,
  watchLevelOf,
} from '../../../src/delivery/intent/settled.ts';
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
  /** In place of `live`, for an object that was not read because it is unchanged. */
  fingerprint?: Fingerprint;
}

const MAX_MESSAGE_LENGTH = 1000;
const MAX_WORKLOAD_STATUS_LENGTH = 64_000;
// For all results of one activity together: the characters of their messages, and their released objects.
const MESSAGE_BUDGET = 200_000;
const RELEASED_BUDGET = 2000;

export const describeObject = ({ object, live }: ObjectResult): string =>
  describeRef({ kind: object.kind, ...(live ?? object).metadata });

/** What one member holds after a delivery. */
export interface CopyState {
  objects: readonly ObjectResult[];
  check: HealthCheck & Pick<Copy, 'unhealthySince'>;
  /** The objects that are no longer wanted, and wait to be pruned. The copy monitor still sees them. */
  leftovers: readonly Fingerprint[];
}

/** The result of a delivery that ran to its end. */
export function resultOfDelivery(
  owner: Deliverable,
  assignment: Assignment,
  cluster: Cluster,
  { objects, check, leftovers }: CopyState,
): SyncResult {
  const { copy, content } = assignment;
  const level = watchLevelOf(owner);
  const health = level === 'fields' ? undefined : check.health;
  const isUnhealthy = health !== undefined && health !== 'Healthy';
  const state = driftIn(objects) ?? (isUnhealthy ? unhealthy(check) : DELIVERED);
  const fingerprints = [
    ...objects.flatMap((each) => expectedFingerprintOf(each) ?? []),
    ...leftovers,
  ];
  const workloadStatus = workloadStatusOf(owner, objects[0]?.live);
  return {
    ...state,
    copy: {
      ...copy,
      applied: appliedDigest(owner, assignment),
      content,
      basis: basisOf(owner, assignment, cluster, state.outcome),
      isVerified: true,
      health,
      unhealthySince: check.unhealthySince,
      // An edit takes the field out of Slipway's entry in managedFields, and undoing the edit does not put it
      // back. So while drift is only reported, the monitor compares each object's resourceVersion instead.
      observed: observedDigest(state.outcome === 'Drifted' ? 'version' : level, fingerprints),
      runs: storedJobOutcomes(endedJobsIn(owner, objects), jobOutcomesIn(copy.runs)),
      counters: isSpread(owner) ? countersIn(workloadStatus) : undefined,
    },
    workloadStatus,
  };
}

const unhealthy = ({ health, reason = health, why }: HealthCheck): SyncResult => ({
  outcome: 'Unhealthy',
  reason,
  message: why,
});

function driftIn(objects: readonly ObjectResult[]): SyncResult | undefined {
  const drifted = objects.filter(({ drift }) => drift === 'reported');
  if (drifted.length === 0) return undefined;
  const message = `${formatList(drifted.map(describeObject))} was changed or deleted there, and spec.driftPolicy is Report; "slipway diff" shows how, and "slipway retry" puts it back`;
  return { outcome: 'Drifted', reason: 'Drifted', message };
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
  const hasTraitFailed =
    isApplication(scope.object) &&
    objects.some(({ object }) => object === assignment.objects[0]?.[0]);
  // Status cannot tell afterwards that only a trait was refused, so that is found out again in each pass.
  const basis =
    action === 'deliver' && result.outcome === 'Refused' && !hasTraitFailed
      ? basisOf(scope.object, assignment, scope.clusterNamed(cluster), 'Refused')
      : undefined;
  return {
    ...result,
    copy: { ...unobservedCopy(known, result, timestamp(new Date())), basis },
    hasTraitFailed,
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

/** The fingerprint that the copy monitor is expected to find, if any. */
export function expectedFingerprintOf(result: ObjectResult): Fingerprint | undefined {
  const { object, live, jobOutcome, fingerprint } = result;
  if (!live) return fingerprint;
  // The monitor sees only objects that have the owner label.
  if (!live.metadata.labels?.[labels.owner]) return undefined;
  // An ended job that still has its finalizer is left out on purpose. The monitor then sees a difference
  // and asks for another sync, which removes the finalizer once the outcome is on record.
  return jobOutcome && hasJobFinalizer(live) ? undefined : fingerprintOf(object, live);
}

const endedJobsIn = (owner: Deliverable, objects: readonly ObjectResult[]): JobOutcomes =>
  new Map(
    objects.flatMap(({ object, jobOutcome }) =>
      jobOutcome ? [[jobKeyOf(owner, object, jobOutcome), jobOutcome] as const] : [],
    ),
  );

function workloadStatusOf(
  owner: Deliverable,
  workload: KubeObject | undefined,
): JsonObject | undefined {
  if (!workload || !isApplication(owner)) return undefined;
  const status = asRecord(valueAt(workload, 'status'));
  const isWhole = !isSpread(owner) && JSON.stringify(status).length <= MAX_WORKLOAD_STATUS_LENGTH;
  return isWhole ? status : countersIn(status);
}
