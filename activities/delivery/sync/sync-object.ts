// Brings one object in one member to what its manifest says, or reports how it differs.
import { isDeepStrictEqual } from 'node:util';
import { refOf } from '../../../src/delivery/content/render.ts';
import {
  appliedFieldsOf,
  withoutBookkeeping,
  withoutPayload,
} from '../../../src/delivery/health/fingerprint.ts';
import { checkHealth, HEALTHY, type HealthCheck } from '../../../src/delivery/health/health.ts';
import { isJobOrPod } from '../../../src/delivery/content/workload.ts';
import {
  recordedOutcomeOf,
  jobKeyOf,
  jobOutcomeOf,
  type JobOutcome,
  type JobOutcomes,
} from '../../../src/delivery/health/jobs.ts';
import { contentDigestOf, stampOn } from '../../../src/delivery/sync/known-content.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { retryOnConflict } from '../../../src/kube/errors.ts';
import type { KubeObject, Manifest } from '../../../src/kube/objects.ts';
import { findOwned, reclaimOwned } from '../objects/apply.ts';
import { previewDrift } from '../objects/dry-run.ts';
import { Refused } from '../objects/errors.ts';
import { hasJobFinalizer, removeJobFinalizer, withJobFinalizer } from '../objects/job-finalizer.ts';
import type { Owner } from '../objects/ownership.ts';
import type { ObjectResult } from './results.ts';
import { writeObject, type Delivery } from './write-object.ts';

/** One delivery to one member. */
export interface Release extends Delivery {
  /** The Jobs and Pods whose end is on record. */
  outcomes: JobOutcomes;
}

/** An object that may have to be written. */
export interface Change {
  object: Manifest;
  /** The owner's copy, if a list has just shown it. */
  before?: KubeObject;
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

export function syncObject(release: Release, change: Change): Promise<ObjectResult> {
  const { access, owner } = release.copyScope;
  const sync = isJobOrPod(change.object) ? syncJob : applyOrReport;
  return access.write(change.object, (member) => sync(release, { member, owner }, change));
}

const applyOrReport = (release: Release, target: Target, change: Change): Promise<ObjectResult> =>
  release.isRepeat && release.scope.object.spec.driftPolicy === 'Report'
    ? retryOnConflict(() => detectDrift(target, change.object))
    : applyObject(release, target, change);

/** A Job or a Pod that has ended is never written again. */
async function syncJob(
  release: Release,
  target: Target,
  { object }: Change,
): Promise<ObjectResult> {
  const jobKey = jobKeyOf(release.scope.object, object);
  const recorded = recordedOutcomeOf(release.outcomes, release.scope.object, object);
  const ended = await retryOnConflict(() =>
    recorded ? releaseRecordedJob(target, object, recorded) : findEndedJob(target, object, jobKey),
  );
  if (ended) return ended;
  return {
    ...(await applyOrReport(release, target, { object: withJobFinalizer(object, jobKey) })),
    object,
  };
}

async function applyObject(
  release: Release,
  { member }: Target,
  { object, before }: Change,
): Promise<ObjectResult> {
  const { live, hasChanged } = await writeObject(release, member, object, before);
  const drift = release.isRepeat && hasChanged ? 'repaired' : undefined;
  return { ...inspect(object, live), drift };
}

export function inspect(object: Manifest, live: KubeObject): ObjectResult {
  const check = checkHealth(object, live);
  const jobOutcome = isJobOrPod(object) ? jobOutcomeOf(object.kind, live, check) : undefined;
  return { object, live, check, jobOutcome };
}

/** For `driftPolicy: Report`. It changes no value, and writes only to own again the fields of an edit that was undone. */
async function detectDrift({ member, owner }: Target, object: Manifest): Promise<ObjectResult> {
  const preview = await previewDrift(member, owner, object).catch((error: unknown) => {
    // The member accepted this object before, so it must be someone's edit that makes it refuse now.
    if (error instanceof Refused) return undefined;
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

/** A job that has ended, and whose outcome is not recorded yet. If it was deleted, only its finalizer still keeps it. */
async function findEndedJob(
  { member, owner }: Target,
  object: Manifest,
  jobKey: string,
): Promise<ObjectResult | undefined> {
  const found = await findOwned(member, owner, refOf(object), withoutPayload);
  if (!found) return undefined;
  const { resource, live } = found;
  const beforeDeletion = { ...live, metadata: { ...live.metadata, deletionTimestamp: undefined } };
  const result = inspect(object, beforeDeletion);
  if (!live.metadata.deletionTimestamp) {
    const isThisJob = stampOn(live)?.digest === contentDigestOf(withJobFinalizer(object, jobKey));
    return result.jobOutcome && isThisJob ? result : undefined;
  }
  if (result.jobOutcome && hasJobFinalizer(live, jobKey)) return { ...result, live };
  // It was deleted before it ended, or it is an earlier job of the same name. Either way it must make room.
  await removeJobFinalizer(member, resource, live);
  return undefined;
}
