// Delivers one owner's objects to one member: applies each in order, then prunes what is no longer wanted.
import type { Alternatives } from '../../../src/delivery/content/content.ts';
import { describeRef, refOf } from '../../../src/delivery/content/render.ts';
import { jobKeyOf, jobOutcomesIn, isJobOrPod } from '../../../src/delivery/health/jobs.ts';
import { stampOn } from '../../../src/delivery/sync/known-content.ts';
import type { SyncResult } from '../../../src/delivery/sync/sync-result.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import type { Manifest } from '../../../src/kube/objects.ts';
import { findOwned, wouldOverwriteNewer } from '../objects/apply.ts';
import { NewerContent } from '../objects/errors.ts';
import { withJobFinalizer } from '../objects/job-finalizer.ts';
import { fetchCopyHealth, mayPruneNow } from './copy-health.ts';
import { checkRelease } from './preflight.ts';
import { Pruner, type Removal } from './pruner.ts';
import { appliedDigest, resultOfDelivery, type ObjectResult } from './results.ts';
import type { CopyScope, DeliveryScope } from './scope.ts';
import { syncObject } from './sync-object.ts';

/** What has been done on one cluster so far. It is filled in step by step, so that a failure loses none of it. */
export interface SyncLog {
  objects: ObjectResult[];
  removals: Removal[];
}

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

  const { access } = copyScope;
  const objects = await fetchServedObjects(copyScope, assignment.objects);
  await access.prepare(objects);
  const release = { scope, copyScope, objects, isRepeat, outcomes };
  const changes = objects.map((object) => ({ object }));
  try {
    if (changes.length > 1) await checkRelease(release, changes);
    for (const change of changes) log.objects.push(await syncObject(release, change));
  } catch (error) {
    if (!(error instanceof NewerContent)) throw error;
    throw new NewerContent(await findNewerCopies(scope, copyScope, objects), error.changedAt);
  }
  const uids = new Set(log.objects.map(({ live }) => live?.metadata.uid));
  const health = await fetchCopyHealth(release, log.objects);
  if (mayPruneNow(scope.object, health)) {
    await new Pruner(scope, copyScope, objects.map(refOf), uids).run(log.removals);
  }
  return resultOfDelivery(scope.object, assignment, applied, log.objects, health);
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
