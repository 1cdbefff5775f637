// Deletes, releases or hands over the objects that an owner no longer wants on a cluster.
import type { ObjectRef } from '../../../src/api/delivery.ts';
import { annotations } from '../../../src/api/names.ts';
import { formatList } from '../../../src/common/text.ts';
import { describeRef, isSecret, refOf } from '../../../src/delivery/content/render.ts';
import { specifiedObjectsOf } from '../../../src/delivery/intent/wants.ts';
import type { SyncStep } from '../../../src/delivery/sync/delivery-plan.ts';
import { stampOn } from '../../../src/delivery/sync/known-content.ts';
import {
  decidePrune,
  protectionOf,
  type PruneDecision,
} from '../../../src/delivery/sync/pruning.ts';
import { namespaces, volumeClaims } from '../../../src/kube/builtin.ts';
import { retryOnConflict, UnreachableError } from '../../../src/kube/errors.ts';
import type { ObjectMeta } from '../../../src/kube/objects.ts';
import { possibleRefIdsOf, refIdOf } from '../../../src/kube/refs.ts';
import { fetchContents } from '../objects/contents.ts';
import { NewerContent, RetryLater } from '../objects/errors.ts';
import { findObject, type Found } from '../objects/lookup.ts';
import {
  implicitNamespaceLabels,
  isImplicitNamespace,
  ownerMarkOf,
  releasePatch,
  wasReleased,
} from '../objects/ownership.ts';
import { removeRunFinalizer } from '../objects/run-finalizer.ts';
import { ownerIdOf } from '../other-owners.ts';
import type { CopyScope, DeliveryScope } from './scope.ts';

/** What becomes of one object. `ref` has no namespace if the object is cluster-scoped. */
export interface Removal {
  ref: ObjectRef;
  decision: PruneDecision;
  /** It was already under way, or done by an earlier try, which may not have reported it. */
  isRepeat?: boolean;
}

const IMPLICIT: PruneDecision = { action: 'release', why: 'other deliveries may use it' };

/** What a step that delivers nothing leaves alone. */
export const sparedBy = ({ action }: SyncStep, { delivered }: DeliveryScope): ObjectRef[] =>
  action === 'removeSecrets' ? delivered.filter((ref) => !isSecret(ref)) : [];

function mustStay({ resource, live }: Found): boolean {
  const { deletionTimestamp, ownerReferences } = live.metadata;
  if (deletionTimestamp) return false;
  // A controller copies annotations to what it makes, as from a Deployment to its ReplicaSets.
  if (ownerReferences && resource.kind !== volumeClaims.kind) return false;
  return Boolean(protectionOf(resource, live.metadata) ?? ownerMarkOf(live) ?? wasReleased(live));
}

/** One owner's removals from one cluster. */
export class Pruner {
  readonly #job: DeliveryScope;
  readonly #visit: CopyScope;
  readonly #wanted: Set<string>;
  readonly #wantedUids: ReadonlySet<string | undefined>;
  /** What has been decided so far, by UID. */
  readonly #fates = new Map<string | undefined, PruneDecision>();
  #specified?: Map<string, ObjectMeta>;

  /** `uids` are those of the wanted objects. Some kinds are served by two API groups, under one UID. */
  constructor(
    job: DeliveryScope,
    visit: CopyScope,
    wanted: readonly ObjectRef[],
    uids: ReadonlySet<string | undefined> = new Set(),
  ) {
    this.#job = job;
    this.#visit = visit;
    this.#wanted = new Set(wanted.map((ref) => refIdOf(ref)));
    this.#wantedUids = uids;
  }

  /** What `run` would do. Nothing is written. */
  async preview(): Promise<Removal[]> {
    const removals: Removal[] = [];
    for (const ref of this.#unwanted()) {
      const decision = await this.#decide(ref);
      if (decision) removals.push(this.#note(decision.removal, decision.found));
    }
    return removals.filter(({ isRepeat }) => !isRepeat).reverse();
  }

  /** Fails until the deleted objects are gone. `done` grows as it goes, so that a failure hides none of it. */
  async run(done: Removal[]): Promise<void> {
    const lingering: string[] = [];
    for (const ref of this.#unwanted()) {
      // Each write is conditional, since a successor may take the object at any moment.
      await retryOnConflict(async () => {
        const decision = await this.#decide(ref);
        if (!decision) return;
        const { removal, found } = decision;
        await this.#carryOut(removal, found).catch((error: unknown) => {
          // The write may have landed, and then no later try would know of it.
          if (error instanceof UnreachableError && removal.decision.action === 'delete') {
            done.push(removal);
          }
          throw error;
        });
        done.push(this.#note(removal, found));
        if (removal.decision.action !== 'delete') return;
        const after = await findObject(this.#visit.member, ref);
        if (after?.live.metadata.uid === found.live.metadata.uid) {
          lingering.push(describeRef(removal.ref));
        }
      });
    }
    if (lingering.length > 0) {
      throw new RetryLater(
        'Terminating',
        `waiting for ${formatList(lingering)} to finish terminating`,
      );
    }
  }

  /** Last first, so that a Namespace or a CRD is decided on after what it holds. */
  #unwanted(): ObjectRef[] {
    return this.#job.delivered.filter((ref) => !this.#wanted.has(refIdOf(ref))).reverse();
  }

  #note(removal: Removal, { live }: Found): Removal {
    this.#fates.set(live.metadata.uid, removal.decision);
    return removal;
  }

  async #decide(recorded: ObjectRef): Promise<{ removal: Removal; found: Found } | undefined> {
    const { member, owner } = this.#visit;
    const found = await findObject(member, recorded);
    if (!found) return undefined;
    const { uid, namespace = '', deletionTimestamp, annotations: notes } = found.live.metadata;
    if (this.#wantedUids.has(uid) || this.#fates.has(uid)) return undefined;
    const ref = { ...recorded, namespace };
    const holder = ownerMarkOf(found.live);
    if (holder === undefined && notes?.[annotations.releasedBy] === owner.id) {
      const to = notes[annotations.releasedTo];
      const fate: PruneDecision = to ? { action: 'handOver', to } : { action: 'release' };
      return { removal: { ref, decision: fate, isRepeat: true }, found };
    }
    if (holder !== owner.id) return undefined;
    return deletionTimestamp
      ? { removal: { ref, decision: { action: 'delete' }, isRepeat: true }, found }
      : { removal: { ref, decision: await this.#fateOf(ref, found) }, found };
  }

  async #fateOf(ref: ObjectRef, { resource, live }: Found): Promise<PruneDecision> {
    const { object, plan } = this.#job;
    const { cluster } = this.#visit;
    this.#specified ??= new Map(
      specifiedObjectsOf(object).flatMap((each) =>
        possibleRefIdsOf(refOf(each)).map((key) => [key, each.metadata]),
      ),
    );
    const successor = (await this.#job.fetchOtherWants()).ownerWanting(ref, cluster);
    const { action } = plan.get(cluster.metadata.name) ?? {};
    const specified = this.#specified.get(refIdOf(ref));
    const fate = decidePrune(ref, live.metadata, {
      successor: successor && ownerIdOf(successor),
      keepsCopies: object.spec.keepOnDelete && action === 'remove',
      isRolledBack: action === 'deliver' && specified !== undefined,
      specified,
    });
    if (fate.action !== 'delete') return fate;
    if (isImplicitNamespace(resource, live)) return IMPLICIT;
    const survivor = await this.#survivorIn(ref);
    return survivor ? { action: 'release', why: `it holds ${survivor}, which stays` } : fate;
  }

  /** An object that must stay, and that the server would delete along with this one. */
  async #survivorIn(container: ObjectRef): Promise<string | undefined> {
    const survivor = (await fetchContents(this.#visit.member, container)).find(
      (found) => this.#fates.get(found.live.metadata.uid)?.action !== 'delete' && mustStay(found),
    );
    return survivor && describeRef({ kind: survivor.resource.kind, ...survivor.live.metadata });
  }

  async #carryOut(
    { ref, decision: fate, isRepeat }: Removal,
    { resource, live }: Found,
  ): Promise<void> {
    const { member, owner } = this.#visit;
    const stamp = stampOn(live);
    if (
      !isRepeat &&
      stamp &&
      owner.isUnknownStamp(stamp) &&
      !this.#job.object.metadata.deletionTimestamp
    ) {
      throw new NewerContent([describeRef(ref)], stamp.changedAt);
    }
    let current = await removeRunFinalizer(member, resource, live);
    if (!current || isRepeat) return;
    const { name, uid, resourceVersion } = current.metadata;
    if (fate.action === 'delete') {
      return member.delete(resource, current.metadata, { resourceVersion });
    }
    if (
      fate.action === 'release' &&
      isImplicitNamespace(resource, live) &&
      !this.#job.object.spec.keepOnDelete
    ) {
      // It was there before this owner took it over, and goes back to how it was.
      const labels = implicitNamespaceLabels(name, owner);
      current = await member.apply(namespaces, {
        metadata: { name, uid, resourceVersion, labels },
      });
    }
    const successor = fate.action === 'handOver' ? fate.to : undefined;
    await member.patch(resource, current.metadata, releasePatch(current, owner, successor));
  }
}
