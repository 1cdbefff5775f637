// Delivers one owner's objects to one member: applies each in order, then prunes what is no longer wanted.
import { isDeepStrictEqual } from 'node:util';
import { Stalled } from '../../../src/common/failures.ts';
import type { Alternatives } from '../../../src/delivery/content/content.ts';
import { describeRef, refOf } from '../../../src/delivery/content/render.ts';
import {
  appliedFieldsOf,
  withoutBookkeeping,
  withoutPayload,
} from '../../../src/delivery/health/fingerprint.ts';
import { checkHealth, HEALTHY, type HealthCheck } from '../../../src/delivery/health/health.ts';
import {
  recordedOutcomeOf,
  jobKeyOf,
  jobOutcomeOf,
  jobOutcomesIn,
  isJobOrPod,
  type JobOutcome,
} from '../../../src/delivery/health/jobs.ts';
import { stampOn } from '../../../src/delivery/sync/known-content.ts';
import type { SyncResult } from '../../../src/delivery/sync/sync-result.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { retryOnConflict } from '../../../src/kube/errors.ts';
import type { KubeObject, Manifest } from '../../../src/kube/objects.ts';
import {
  applyOwned,
  findOwned,
  previewOwned,
  reclaimOwned,
  wouldOverwriteNewer,
} from '../objects/apply.ts';
import { NewerContent } from '../objects/errors.ts';
import { hasJobFinalizer, removeJobFinalizer, withJobFinalizer } from '../objects/job-finalizer.ts';
import type { Owner } from '../objects/ownership.ts';
import { Pruner, type Removal } from './pruner.ts';
import { appliedDigest, resultOfDelivery, type ObjectResult } from './results.ts';
import type { CopyScope, DeliveryScope } from './scope.ts';

/** What has been done on one cluster so far. It is filled in step by step, so that a failure loses none of it. */
export interface SyncLog {
  objects: ObjectResult[];
  removals: Removal[];
}

/** An owner, with the client through which its objects are written. */
interface Target {
  member: KubeClient;
  owner: Owner;
}

const FAILED_JOB: HealthCheck = {
  health: 'Degraded',
  why: 'failed; "slipway retry" runs it again once it is deleted',
};
const MISSING: HealthCheck = { health: 'Missing', why: 'is missing' };

export async function deliverCopy(
  scope: DeliveryScope,
  copyScope: CopyScope,
  log: SyncLog,
): Promise<SyncResult> {
  const assignment = scope.assignmentOf(copyScope.cluster.metadata.name);
  const applied = appliedDigest(scope.object, assignment);
  // If the same content was applied before, any difference in the member is drift.
  const isRepeat = assignment.copy.applied === applied;
  const outcomes = jobOutcomesIn(assignment.copy.runs);

  const syncObject = (target: Target, object: Manifest): Promise<ObjectResult> =>
    isRepeat && scope.object.spec.driftPolicy === 'Report'
      ? retryOnConflict(() => detectDrift(target, object))
      : applyObject(target, object, isRepeat);

  /** A Job or a Pod that has ended is never written again. */
  async function syncJob(target: Target, object: Manifest): Promise<ObjectResult> {
    const jobKey = jobKeyOf(scope.object, object);
    const recorded = recordedOutcomeOf(outcomes, scope.object, object);
    const ended = await retryOnConflict(() =>
      recorded
        ? releaseRecordedJob(target, object, recorded)
        : findDeletedJob(target, object, jobKey),
    );
    return ended ?? { ...(await syncObject(target, withJobFinalizer(object, jobKey))), object };
  }

  const { access, owner } = copyScope;
  const objects = await fetchServedObjects(copyScope, assignment.objects);
  await access.prepare(objects);
  try {
    for (const object of objects) {
      const sync = isJobOrPod(object) ? syncJob : syncObject;
      log.objects.push(await access.write(object, (member) => sync({ member, owner }, object)));
    }
  } catch (error) {
    if (!(error instanceof NewerContent)) throw error;
    throw new NewerContent(await findNewerCopies(scope, copyScope, objects), error.changedAt);
  }
  const uids = new Set(log.objects.map(({ live }) => live?.metadata.uid));
  await new Pruner(scope, copyScope, objects.map(refOf), uids).run(log.removals);
  return resultOfDelivery(scope.object, assignment, applied, log.objects);
}

/** For each object, the alternative that this member serves. */
export async function fetchServedObjects(
  { member }: CopyScope,
  assigned: readonly Alternatives[],
): Promise<Manifest[]> {
  const objects: Manifest[] = [];
  for (const alternatives of assigned) {
    const served = await findServed(member, alternatives);
    if (served) objects.push(served);
  }
  return objects;
}

/** The last alternative is the fallback, so the member is not asked about it. */
async function findServed(
  member: KubeClient,
  alternatives: Alternatives,
): Promise<Manifest | undefined> {
  for (const object of alternatives.slice(0, -1)) {
    if (await member.discover(object, { afresh: true })) return object;
  }
  return alternatives.at(-1);
}

async function applyObject(
  { member, owner }: Target,
  object: Manifest,
  isRepair: boolean,
): Promise<ObjectResult> {
  const { live, hasChanged } = await applyOwned(member, owner, object, { isRepair });
  return { ...inspect(object, live), drift: isRepair && hasChanged ? 'repaired' : undefined };
}

function inspect(object: Manifest, live: KubeObject): ObjectResult {
  const check = checkHealth(object, live);
  const jobOutcome = isJobOrPod(object) ? jobOutcomeOf(object.kind, live, check) : undefined;
  return { object, live, check, jobOutcome };
}

/** For `driftPolicy: Report`. It changes no value, and writes only to own again the fields of an edit that was undone. */
async function detectDrift({ member, owner }: Target, object: Manifest): Promise<ObjectResult> {
  const preview = await previewOwned(member, owner, object).catch((error: unknown) => {
    // The member accepted this object before, so it must be someone's edit that makes it refuse now.
    if (error instanceof Stalled && error.reason === 'ResourceRefused') return undefined;
    throw error;
  });
  if (!preview) {
    const found = await findOwned(member, owner, refOf(object), withoutPayload);
    return drifted(object, found?.live);
  }
  const { live, next } = preview;
  if (!live || !isDeepStrictEqual(withoutBookkeeping(live), withoutBookkeeping(next))) {
    return drifted(object, live);
  }
  const ownsAllFields = isDeepStrictEqual(appliedFieldsOf(live), appliedFieldsOf(next));
  return inspect(object, ownsAllFields ? live : await reclaimOwned(member, owner, object, live));
}

const drifted = (object: Manifest, live: KubeObject | undefined): ObjectResult => ({
  ...(live ? inspect(object, live) : { object, check: MISSING }),
  drift: 'reported',
});

/** The job's outcome is in status, so the member may now delete it. */
async function releaseRecordedJob(
  { member, owner }: Target,
  object: Manifest,
  jobOutcome: JobOutcome,
): Promise<ObjectResult> {
  const found = await findOwned(member, owner, refOf(object), withoutPayload);
  const live = found && (await removeJobFinalizer(member, found.resource, found.live));
  if (jobOutcome === 'Succeeded') return { object, live, jobOutcome, check: HEALTHY };
  // While the failed job is still there, its own status gives the cause.
  const check = live && checkHealth(object, live);
  return { object, live, jobOutcome, check: check?.health === 'Degraded' ? check : FAILED_JOB };
}

/** A job that ended and was deleted before its outcome was recorded. Only its finalizer still keeps it. */
async function findDeletedJob(
  { member, owner }: Target,
  object: Manifest,
  jobKey: string,
): Promise<ObjectResult | undefined> {
  const found = await findOwned(member, owner, refOf(object), withoutPayload);
  if (!found?.live.metadata.deletionTimestamp) return undefined;
  const { resource, live } = found;
  const beforeDeletion = { ...live, metadata: { ...live.metadata, deletionTimestamp: undefined } };
  const result = inspect(object, beforeDeletion);
  if (result.jobOutcome && hasJobFinalizer(live, jobKey)) return { ...result, live };
  // It was deleted before it ended, or it is an earlier job of the same name. Either way it must make room.
  await removeJobFinalizer(member, resource, live);
  return undefined;
}

/** Every object whose copy is newer than the hub knows, so that one message can name them all. */
async function findNewerCopies(
  scope: DeliveryScope,
  { member, owner }: CopyScope,
  objects: readonly Manifest[],
): Promise<string[]> {
  const newer: string[] = [];
  for (const object of objects) {
    const live = (await findOwned(member, owner, refOf(object)))?.live;
    const stamp = live && stampOn(live);
    const written = isJobOrPod(object)
      ? withJobFinalizer(object, jobKeyOf(scope.object, object))
      : object;
    if (stamp && wouldOverwriteNewer(owner, written, stamp)) {
      newer.push(describeRef({ kind: object.kind, ...live.metadata }));
    }
  }
  return newer;
}
