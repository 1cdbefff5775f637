// Delivers one owner's objects to one member: writes those that differ, then prunes what is no longer wanted.
import type { ObjectRef } from '../../../src/api/delivery.ts';
import type { Alternatives } from '../../../src/delivery/content/content.ts';
import { deliveryRankOf, describeRef, refOf } from '../../../src/delivery/content/render.ts';
import { jobOutcomesIn } from '../../../src/delivery/health/jobs.ts';
import { stampOn } from '../../../src/delivery/sync/known-content.ts';
import { appliedDigest } from '../../../src/delivery/intent/settled.ts';
import type { SyncResult } from '../../../src/delivery/sync/sync-result.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import type { Manifest } from '../../../src/kube/objects.ts';
import { refIdOf } from '../../../src/kube/refs.ts';
import type { HelmDelivery } from '../helm/helm-delivery.ts';
import { wouldOverwriteNewer } from '../objects/apply.ts';
import { NewerContent } from '../objects/errors.ts';
import { fetchCopyHealth, mayPruneNow } from './copy-health.ts';
import type { CopyMemory } from './copy-memory.ts';
import type { HelmReleases } from './helm-releases.ts';
import { fetchLeftoverFingerprints } from './leftovers.ts';
import { checkRelease } from './preflight.ts';
import { Pruner, type Removal } from './pruner.ts';
import { resultOfDelivery, type ObjectResult } from './results.ts';
import type { CopyScope, DeliveryScope } from './scope.ts';
import { sideBySide } from './side-by-side.ts';
import { asWritten, fetchCopies, hasEnded, hasStampOf, isUpToDate } from './survey.ts';
import { inspect, syncObject, type Change, type Release } from './sync-object.ts';

/** What has been done on one cluster so far. It is filled in step by step, so that a failure loses none of it. */
export class SyncLog {
  /** The objects that are as they should be, whether or not they had to be written. */
  readonly objects = new Map<Manifest, ObjectResult>();
  readonly removals: Removal[] = [];
  /** How many objects have to be written. Zero until that is known. */
  changeCount = 0;
  hasRunHooks = false;
}

export interface DeliveryOptions {
  memory: CopyMemory;
  releases: HelmReleases;
  /** The member may not be as status records it, so every copy is read. */
  mayHaveDrifted: boolean;
}

export async function deliverCopy(
  scope: DeliveryScope,
  copyScope: CopyScope,
  log: SyncLog,
  { memory, releases, mayHaveDrifted }: DeliveryOptions,
): Promise<SyncResult> {
  const { object: owner } = scope;
  const assignment = scope.assignmentOf(copyScope.cluster.metadata.name);
  const objects = await fetchServedObjects(copyScope, assignment.objects);
  const release = {
    scope,
    copyScope,
    objects,
    isRepeat: assignment.copy.applied === appliedDigest(owner, assignment),
    outcomes: jobOutcomesIn(assignment.copy.runs),
    removals: log.removals,
  };

  const known = mayHaveDrifted
    ? undefined
    : memory.recall(owner, assignment.copy, withoutNamesakes(objects, scope.inventory));
  for (const [object, result] of known ?? []) log.objects.set(object, result);
  const unknown = objects.filter((object) => !log.objects.has(object));
  await copyScope.access.prepare(unknown);
  const needsSurvey = !known && !copyScope.owner.isNewHere;
  const changes = needsSurvey ? await survey(release, log) : unknown.map((object) => ({ object }));
  log.changeCount = changes.length;
  const untried = changes.filter((change) => isUntried(release, change));
  const helm = await releases.open(release, untried.length > 0);
  await writeChanges(release, { changes, untried, helm }, log);
  await helm?.runPostHooks();

  const results = objects.flatMap((object) => log.objects.get(object) ?? []);
  const check = await fetchCopyHealth(release, results, helm);
  const mayPrune = mayPruneNow(owner, check);
  if (mayPrune) {
    const uids = new Set(results.map(({ live }) => live?.metadata.uid));
    await new Pruner(scope, copyScope, objects.map(refOf), uids).run(log.removals);
    const hasPrunedBefore = release.isRepeat && (assignment.copy.health ?? 'Healthy') === 'Healthy';
    if (!hasPrunedBefore) await releases.leaveFormer();
  }
  const leftovers = mayPrune ? [] : await fetchLeftoverFingerprints(release);
  const state = { objects: results, check, leftovers };
  const result = resultOfDelivery(owner, assignment, copyScope.cluster, state);
  memory.remember(owner, result.copy, results);
  return result;
}

/**
 * Leaves out the objects that the inventory may also list under a former API group or namespace. They have to
 * be read, because only their UID tells the pruner that such an entry is still wanted.
 */
function withoutNamesakes(objects: Manifest[], inventory: readonly ObjectRef[]): Manifest[] {
  if (inventory.length <= objects.length) return objects;
  const wanted = new Set(objects.map((object) => refIdOf(refOf(object))));
  const former = inventory.filter((ref) => !wanted.has(refIdOf(ref)));
  const names = new Set(former.map(({ kind, name }) => `${kind} ${name}`));
  return objects.filter(({ kind, metadata }) => !names.has(`${kind} ${metadata.name}`));
}

/** Logs the objects that need no write, and returns the others. This is how a sync that was cut short goes on. */
async function survey(release: Release, log: SyncLog): Promise<Change[]> {
  const copies = await fetchCopies(release.copyScope, release.objects);
  const changes: Change[] = [];
  for (const object of release.objects) {
    const live = copies.get(object);
    if (live && !hasEnded(release, object) && isUpToDate(release, object, live)) {
      log.objects.set(object, inspect(object, live));
    } else {
      changes.push({ object, before: live });
    }
  }
  return changes;
}

/** The member has accepted every other manifest before. */
const isUntried = (release: Release, { object, before }: Change): boolean =>
  !release.isRepeat &&
  !hasEnded(release, object) &&
  !(before && hasStampOf(release, object, before));

async function writeChanges(
  release: Release,
  { changes, untried, helm }: { changes: Change[]; untried: Change[]; helm?: HelmDelivery },
  log: SyncLog,
): Promise<void> {
  async function write(some: Change[] = []): Promise<void> {
    for (const batch of independentBatches(some)) {
      await sideBySide(batch, async (change) => {
        log.objects.set(change.object, await syncObject(release, change));
      });
    }
  }
  const hooks = helm?.preHooks ?? [];
  // The check comes before the first hook, and is not repeated by each try that waits for one.
  const needsCheck = helm?.isAboutToBegin || (untried.length > 1 && hooks.length === 0);
  const { early, late } = Object.groupBy(changes, ({ object }) =>
    helm?.precedesHooks(object) ? 'early' : 'late',
  );
  try {
    if (needsCheck) await checkRelease(release, untried, hooks);
    await write(early);
    await helm?.runPreHooks();
    await write(late);
  } catch (error) {
    if (!(error instanceof NewerContent)) throw error;
    throw new NewerContent(await findNewerCopies(release), error.changedAt);
  }
}

/** Splits the changes wherever one may depend on those before it. Kinds of no known rank keep the order of the spec. */
function independentBatches(changes: readonly Change[]): Change[][] {
  const batches: Change[][] = [];
  let current: number | string | undefined;
  for (const change of changes) {
    const { apiVersion, kind } = change.object;
    const rank = deliveryRankOf(change.object) ?? `${apiVersion} ${kind}`;
    if (rank !== current) batches.push([]);
    batches.at(-1)?.push(change);
    current = rank;
  }
  return batches;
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
async function findNewerCopies({ scope, copyScope, objects }: Release): Promise<string[]> {
  const copies = await fetchCopies(copyScope, objects);
  return objects.flatMap((object) => {
    const live = copies.get(object);
    const stamp = live && stampOn(live);
    return stamp && wouldOverwriteNewer(copyScope.owner, asWritten(scope.object, object), stamp)
      ? [describeRef({ kind: object.kind, ...live.metadata })]
      : [];
  });
}
