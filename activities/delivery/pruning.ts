// Deletes, releases or hands over the objects that an owner no longer wants on a cluster.
import type { ObjectRef } from '../../src/api/delivery.ts';
import { annotations } from '../../src/api/names.ts';
import { formatList } from '../../src/common/text.ts';
import { describeRef, isSecret, refOf } from '../../src/delivery/content/render.ts';
import { specifiedObjectsOf } from '../../src/delivery/intent/wants.ts';
import type { Step } from '../../src/delivery/sync/delivery-plan.ts';
import { stampOn } from '../../src/delivery/sync/known-content.ts';
import { fateOf, protectionOf, type Fate } from '../../src/delivery/sync/pruning.ts';
import { namespaces, volumeClaims } from '../../src/kube/builtin.ts';
import { retryOnConflict, UnreachableError } from '../../src/kube/errors.ts';
import type { ObjectMeta } from '../../src/kube/objects.ts';
import { refIdOf, possibleRefIdsOf } from '../../src/kube/refs.ts';
import { fetchContents } from './contents.ts';
import { withoutHold } from './holds.ts';
import type { Job, Visit } from './job.ts';
import { findObject, type Found } from './lookup.ts';
import { ownerIdOf } from './other-owners.ts';
import { implicitLabels, isImplicit, ownerOf, releasing, wasReleased } from './ownership.ts';
import { NewerContent, NotYet } from './refusals.ts';

/** What becomes of one object. `ref` has no namespace if the object is cluster-scoped. */
export interface Removal {
  ref: ObjectRef;
  fate: Fate;
  /** It was already under way, or done by an earlier try, which may not have reported it. */
  isRepeat?: boolean;
}

const IMPLICIT: Fate = { action: 'release', why: 'other deliveries may use it' };

/** What a step that delivers nothing leaves alone. */
export const sparedBy = ({ action }: Step, { delivered }: Job): ObjectRef[] =>
  action === 'removeSecrets' ? delivered.filter((ref) => !isSecret(ref)) : [];

function mustStay({ resource, live }: Found): boolean {
  const { deletionTimestamp, ownerReferences } = live.metadata;
  if (deletionTimestamp) return false;
  // A controller copies annotations to what it makes, as from a Deployment to its ReplicaSets.
  if (ownerReferences && resource.kind !== volumeClaims.kind) return false;
  return Boolean(protectionOf(resource, live.metadata) ?? ownerOf(live) ?? wasReleased(live));
}

/** One owner's removals from one cluster. */
export class Pruning {
  readonly #job: Job;
  readonly #visit: Visit;
  readonly #wanted: Set<string>;
  readonly #wantedUids: ReadonlySet<string | undefined>;
  /** What has been decided so far, by UID. */
  readonly #fates = new Map<string | undefined, Fate>();
  #specified?: Map<string, ObjectMeta>;

  /** `uids` are those of the wanted objects. Some kinds are served by two API groups, under one UID. */
  constructor(
    job: Job,
    visit: Visit,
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
          if (error instanceof UnreachableError && removal.fate.action === 'delete') {
            done.push(removal);
          }
          throw error;
        });
        done.push(this.#note(removal, found));
        if (removal.fate.action !== 'delete') return;
        const after = await findObject(this.#visit.member, ref);
        if (after?.live.metadata.uid === found.live.metadata.uid) {
          lingering.push(describeRef(removal.ref));
        }
      });
    }
    if (lingering.length > 0) {
      throw new NotYet('Terminating', `waiting for ${formatList(lingering)} to finish terminating`);
    }
  }

  /** Last first, so that a Namespace or a CRD is decided on after what it holds. */
  #unwanted(): ObjectRef[] {
    return this.#job.delivered.filter((ref) => !this.#wanted.has(refIdOf(ref))).reverse();
  }

  #note(removal: Removal, { live }: Found): Removal {
    this.#fates.set(live.metadata.uid, removal.fate);
    return removal;
  }

  async #decide(recorded: ObjectRef): Promise<{ removal: Removal; found: Found } | undefined> {
    const { member, owner } = this.#visit;
    const found = await findObject(member, recorded);
    if (!found) return undefined;
    const { uid, namespace = '', deletionTimestamp, annotations: notes } = found.live.metadata;
    if (this.#wantedUids.has(uid) || this.#fates.has(uid)) return undefined;
    const ref = { ...recorded, namespace };
    const holder = ownerOf(found.live);
    if (holder === undefined && notes?.[annotations.releasedBy] === owner.id) {
      const to = notes[annotations.releasedTo];
      const fate: Fate = to ? { action: 'handOver', to } : { action: 'release' };
      return { removal: { ref, fate, isRepeat: true }, found };
    }
    if (holder !== owner.id) return undefined;
    return deletionTimestamp
      ? { removal: { ref, fate: { action: 'delete' }, isRepeat: true }, found }
      : { removal: { ref, fate: await this.#fateOf(ref, found) }, found };
  }

  async #fateOf(ref: ObjectRef, { resource, live }: Found): Promise<Fate> {
    const { object, plan } = this.#job;
    const { cluster } = this.#visit;
    this.#specified ??= new Map(
      specifiedObjectsOf(object).flatMap((each) =>
        possibleRefIdsOf(refOf(each)).map((key) => [key, each.metadata]),
      ),
    );
    const successor = (await this.#job.successors()).ownerWanting(ref, cluster);
    const { action } = plan.get(cluster.metadata.name) ?? {};
    const specified = this.#specified.get(refIdOf(ref));
    const fate = fateOf(ref, live.metadata, {
      successor: successor && ownerIdOf(successor),
      keepsCopies: object.spec.keepOnDelete && action === 'remove',
      isRolledBack: action === 'deliver' && specified !== undefined,
      specified,
    });
    if (fate.action !== 'delete') return fate;
    if (isImplicit(resource, live)) return IMPLICIT;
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

  async #carryOut({ ref, fate, isRepeat }: Removal, { resource, live }: Found): Promise<void> {
    const { member, owner } = this.#visit;
    const stamp = stampOn(live);
    if (
      !isRepeat &&
      stamp &&
      owner.isUnknown(stamp) &&
      !this.#job.object.metadata.deletionTimestamp
    ) {
      throw new NewerContent([describeRef(ref)], stamp.changedAt);
    }
    let current = await withoutHold(member, resource, live);
    if (!current || isRepeat) return;
    const { name, uid, resourceVersion } = current.metadata;
    if (fate.action === 'delete') {
      return member.delete(resource, current.metadata, { resourceVersion });
    }
    if (
      fate.action === 'release' &&
      isImplicit(resource, live) &&
      !this.#job.object.spec.keepOnDelete
    ) {
      // It was there before this owner took it over, and goes back to how it was.
      const labels = implicitLabels(name, owner);
      current = await member.apply(namespaces, {
        metadata: { name, uid, resourceVersion, labels },
      });
    }
    const successor = fate.action === 'handOver' ? fate.to : undefined;
    await member.patch(resource, current.metadata, releasing(current, owner, successor));
  }
}
