// Deletes, releases or hands over the objects that an owner no longer wants on a cluster.
import type { ObjectRef } from '../../../src/api/delivery.ts';
import { annotations } from '../../../src/api/names.ts';
import { formatList } from '../../../src/common/text.ts';
import { hasVaryingObjects } from '../../../src/delivery/content/content.ts';
import { deliveryRankOf, describeRef, isSecret } from '../../../src/delivery/content/render.ts';
import { ownerIdOf } from '../../../src/delivery/intent/owner-id.ts';
import { isRecordOrHook, whyHookStays } from '../../../src/delivery/sources/helm/hooks.ts';
import type { SyncStep } from '../../../src/delivery/sync/delivery-plan.ts';
import { stampOn } from '../../../src/delivery/sync/known-content.ts';
import {
  decidePrune,
  protectionOf,
  type PruneDecision,
} from '../../../src/delivery/sync/pruning.ts';
import { namespaces, volumeClaims } from '../../../src/kube/builtin.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { retryOnConflict, UnreachableError } from '../../../src/kube/errors.ts';
import { groupKindOf, possibleRefIdsOf, refIdOf } from '../../../src/kube/refs.ts';
import { labelsAfterRelease } from '../../../src/members/tenancy/namespaces.ts';
import type { Sacrifice } from '../objects/apply.ts';
import { fetchContents } from '../objects/contents.ts';
import { NewerContent, RetryLater } from '../objects/errors.ts';
import { removeJobFinalizer } from '../objects/job-finalizer.ts';
import { findObject, type Found } from '../objects/lookup.ts';
import {
  isImplicitNamespace,
  ownerMarkOf,
  releasePatch,
  wasReleased,
} from '../objects/ownership.ts';
import { withoutAbsent } from './present-refs.ts';
import type { CopyScope, DeliveryScope } from './scope.ts';
import { sideBySide } from './side-by-side.ts';

/** What happens to one object. The namespace in `ref` is empty if the object is cluster-scoped. */
export interface Removal {
  ref: ObjectRef;
  decision: PruneDecision;
  /** The removal was already under way, or an earlier try did it and may not have reported it. */
  isRepeat?: boolean;
  /** Set if the object is still wanted, and the deletion was for the sake of its own edit. */
  sacrifice?: Sacrifice;
}

interface PlannedRemoval {
  removal: Removal;
  found: Found;
}

interface Progress {
  /** By the object's entry in the inventory. */
  removals: Map<ObjectRef, Removal>;
  terminating: Set<string>;
}

const KEEP_IMPLICIT_NAMESPACE: PruneDecision = {
  action: 'release',
  why: 'other deliveries may use it',
};

/** The objects that stay when a step only removes. */
export const sparedBy = ({ action }: SyncStep, { inventory }: DeliveryScope): ObjectRef[] =>
  action === 'removeSecrets' ? inventory.filter((ref) => !isSecret(ref)) : [];

/** Prunes one owner's objects on one cluster. */
export class Pruner {
  readonly #scope: DeliveryScope;
  readonly #copyScope: CopyScope;
  readonly #wanted: Set<string>;
  readonly #wantedUids: ReadonlySet<string | undefined>;
  /** The decisions so far, by the object's UID. */
  readonly #decisions = new Map<string | undefined, PruneDecision>();
  /** The inventory can name one object twice. This is the entry under which it is removed, by UID. */
  readonly #entries = new Map<string | undefined, ObjectRef>();

  /** `wantedUids` matter because two API groups can serve the same object, under one UID. */
  constructor(
    scope: DeliveryScope,
    copyScope: CopyScope,
    wanted: readonly ObjectRef[],
    wantedUids: ReadonlySet<string | undefined> = new Set(),
  ) {
    this.#scope = scope;
    this.#copyScope = copyScope;
    this.#wanted = new Set(wanted.map((ref) => refIdOf(ref)));
    this.#wantedUids = wantedUids;
  }

  /** Prunes only these objects of the inventory. */
  static of(scope: DeliveryScope, copyScope: CopyScope, refs: readonly ObjectRef[]): Pruner {
    const chosen = new Set(refs.map((ref) => refIdOf(ref)));
    const isChosen = (ref: ObjectRef): boolean =>
      possibleRefIdsOf(ref).some((id) => chosen.has(id));
    return new Pruner(
      scope,
      copyScope,
      scope.inventory.filter((ref) => !isChosen(ref)),
    );
  }

  /** What `run` would do. Nothing is written. */
  async preview(): Promise<Removal[]> {
    const removals: Removal[] = [];
    for (const batch of await this.#fetchUnwanted()) {
      for (const planned of await sideBySide(batch, (ref) => this.#plan(ref))) {
        if (planned) removals.push(this.#record(planned));
      }
    }
    return removals.filter(({ isRepeat }) => !isRepeat).reverse();
  }

  /** Throws `RetryLater` until the deleted objects are gone. The removals are added to `done` even if it fails. */
  async run(done: Removal[]): Promise<void> {
    const progress: Progress = { removals: new Map(), terminating: new Set() };
    const batches = await this.#fetchUnwanted();
    try {
      for (const batch of batches) {
        // Each write is conditional, because a successor may take the object at any moment.
        await sideBySide(batch, (ref) => retryOnConflict(() => this.#remove(ref, progress)));
      }
    } finally {
      // In a fixed order, so that clusters where the same thing happened report the same.
      done.push(...batches.flat().flatMap((ref) => progress.removals.get(ref) ?? []));
    }
    if (progress.terminating.size > 0) {
      const names = formatList([...progress.terminating].sort());
      throw new RetryLater('Terminating', `waiting for ${names} to finish terminating`);
    }
  }

  /**
   * In batches of objects that do not depend on each other. They are in reverse order of delivery, so that a
   * Namespace or a CRD is decided on after the objects in it.
   */
  async #fetchUnwanted(): Promise<ObjectRef[][]> {
    const { inventory, object } = this.#scope;
    const all = inventory.filter((ref) => !this.#wanted.has(refIdOf(ref))).reverse();
    const refs = hasVaryingObjects(object) ? await withoutAbsent(this.#copyScope, all) : all;
    return [...Map.groupBy(refs, (ref) => deliveryRankOf(ref) ?? groupKindOf(ref)).values()];
  }

  async #remove(ref: ObjectRef, { removals, terminating }: Progress): Promise<void> {
    const planned = await this.#plan(ref);
    if (!planned) return;
    const { removal, found } = planned;
    const isDeletion = removal.decision.action === 'delete';
    const carryOut = (member: KubeClient): Promise<void> => this.#carryOut(member, planned);
    await this.#copyScope.access.remove(removal.ref, carryOut).catch((error: unknown) => {
      // The deletion may have happened although no answer came, and no later try would know of it.
      if (error instanceof UnreachableError && isDeletion) removals.set(ref, removal);
      throw error;
    });
    removals.set(ref, this.#record(planned));
    if (!isDeletion) return;
    const after = await findObject(this.#copyScope.member, ref);
    if (after?.live.metadata.uid === found.live.metadata.uid) {
      terminating.add(describeRef(removal.ref));
    }
  }

  #record({ removal, found }: PlannedRemoval): Removal {
    this.#decisions.set(found.live.metadata.uid, removal.decision);
    return removal;
  }

  /** Undefined if the object is gone, is still wanted, or is not this owner's. */
  async #plan(recorded: ObjectRef): Promise<PlannedRemoval | undefined> {
    const { member, owner } = this.#copyScope;
    const found = await findObject(member, recorded);
    // An object of an earlier revision may be a hook in this one.
    if (!found || isRecordOrHook(found.live)) return undefined;
    const { uid, namespace = '', deletionTimestamp, annotations: marks } = found.live.metadata;
    if (this.#wantedUids.has(uid) || (this.#entries.get(uid) ?? recorded) !== recorded) {
      return undefined;
    }
    this.#entries.set(uid, recorded);
    const ref = { ...recorded, namespace };
    const ownerMark = ownerMarkOf(found.live);
    if (ownerMark === undefined && marks?.[annotations.releasedBy] === owner.id) {
      const to = marks[annotations.releasedTo];
      const decision: PruneDecision = to ? { action: 'handOver', to } : { action: 'release' };
      return { removal: { ref, decision, isRepeat: true }, found };
    }
    if (ownerMark !== owner.id) return undefined;
    return deletionTimestamp
      ? { removal: { ref, decision: { action: 'delete' }, isRepeat: true }, found }
      : { removal: { ref, decision: await this.#decide(ref, found) }, found };
  }

  async #decide(ref: ObjectRef, { resource, live }: Found): Promise<PruneDecision> {
    const { object, plan } = this.#scope;
    const { cluster, owner } = this.#copyScope;
    const successor = (await this.#scope.fetchOtherWants()).ownerWanting(ref, cluster);
    const action = plan.get(cluster.metadata.name)?.action;
    const specified = owner.specifiedMarksOf(ref);
    const decision = decidePrune(ref, live.metadata, {
      successor: successor && ownerIdOf(successor),
      keepsCopies: object.spec.keepOnDelete && action === 'remove',
      isRolledBack: action === 'deliver' && specified !== undefined,
      specified,
    });
    if (decision.action !== 'delete') return decision;
    if (isImplicitNamespace(resource, live)) return KEEP_IMPLICIT_NAMESPACE;
    const survivor = await this.#findSurvivorIn(ref);
    return survivor ? { action: 'release', why: `it holds ${survivor}, which stays` } : decision;
  }

  /** Names an object that must stay, and that the server would delete along with `container`. */
  async #findSurvivorIn(container: ObjectRef): Promise<string | undefined> {
    const survivor = (await fetchContents(this.#copyScope.member, container)).find(
      (found) =>
        this.#decisions.get(found.live.metadata.uid)?.action !== 'delete' && mustStay(found),
    );
    return survivor && describeRef({ kind: survivor.resource.kind, ...survivor.live.metadata });
  }

  async #carryOut(
    member: KubeClient,
    { removal, found: { resource, live } }: PlannedRemoval,
  ): Promise<void> {
    const { ref, decision, isRepeat } = removal;
    const { owner } = this.#copyScope;
    const { metadata, spec } = this.#scope.object;
    const stamp = stampOn(live);
    // Deleting the owner removes its copies whatever they hold.
    if (!isRepeat && !metadata.deletionTimestamp && stamp && owner.isUnknownStamp(stamp)) {
      throw new NewerContent([describeRef(ref)], stamp.changedAt);
    }
    let current = await removeJobFinalizer(member, resource, live);
    if (!current || isRepeat) return;
    const { name, uid, resourceVersion } = current.metadata;
    if (decision.action === 'delete') {
      return member.delete(resource, current.metadata, { resourceVersion });
    }
    if (
      decision.action === 'release' &&
      isImplicitNamespace(resource, live) &&
      !spec.keepOnDelete
    ) {
      // The Namespace was there before this owner took it over, so it goes back to how it was.
      const labels = labelsAfterRelease(current.metadata);
      current = await member.apply(namespaces, {
        metadata: { name, uid, resourceVersion, labels },
      });
    }
    const successor = decision.action === 'handOver' ? decision.to : undefined;
    await member.patch(resource, current.metadata, releasePatch(current, owner, successor));
  }
}

function mustStay({ resource, live }: Found): boolean {
  const { deletionTimestamp, ownerReferences } = live.metadata;
  if (deletionTimestamp) return false;
  // Marks on a controller's objects do not count: a Deployment copies its annotations to its ReplicaSets.
  if (ownerReferences && resource.kind !== volumeClaims.kind) return false;
  if (isRecordOrHook(live) && !wasReleased(live)) return Boolean(whyHookStays(resource, live));
  return Boolean(protectionOf(resource, live.metadata) ?? ownerMarkOf(live) ?? wasReleased(live));
}
