// Whether the owner of an object in a member is giving it up, so that another may take it over.
import { LRUCache } from 'lru-cache';
import type { Cluster } from '../../../src/api/cluster.ts';
import type { ObjectRef } from '../../../src/api/delivery.ts';
import { memoize } from '../../../src/common/memoize.ts';
import {
  isApplication,
  type Alternatives,
  type Deliverable,
} from '../../../src/delivery/content/content.ts';
import { refOf } from '../../../src/delivery/content/render.ts';
import { subjectOfOwnerId } from '../../../src/delivery/intent/owner-id.ts';
import { findSpecProblem } from '../../../src/delivery/intent/spec-problems.ts';
import { specifiedRefsOf } from '../../../src/delivery/intent/wants.ts';
import { fetchWhatIsLeft } from '../../../src/delivery/records/inventory-reader.ts';
import { possibleRefIdsOf, refIdOf } from '../../../src/kube/refs.ts';
import { isPaused } from '../../../src/runtime/lifecycle.ts';
import type { DeliveryDependencies } from '../dependencies.ts';
import type { OtherOwnerState } from '../objects/ownership.ts';
import { fetchOwner } from '../other-owners.ts';
import { fetchIntent } from './fetch-intent.ts';

type StateOf = (ref: ObjectRef, cluster: string) => OtherOwnerState;

/** Thousands of objects may change hands at once, and one reading of their owner serves for this long. */
const MAX_AGE_MS = 1000;
const MAX_OWNERS = 100;

const refIdsOf = (refs: readonly ObjectRef[]): Set<string> =>
  new Set(refs.flatMap(possibleRefIdsOf));

const assignedRefIdsOf = memoize((objects: Alternatives[]) => refIdsOf(objects.flat().map(refOf)));

/** The owners whose objects an owner in `namespace` meets during one activity. */
export class Predecessors {
  readonly #dependencies: DeliveryDependencies;
  readonly #namespace: string;
  readonly #fleet: readonly Cluster[];
  #readings?: LRUCache<string, StateOf>;

  constructor(dependencies: DeliveryDependencies, namespace: string, fleet: readonly Cluster[]) {
    this.#dependencies = dependencies;
    this.#namespace = namespace;
    this.#fleet = fleet;
  }

  async fetchState(ownerId: string, ref: ObjectRef, cluster: string): Promise<OtherOwnerState> {
    this.#readings ??= new LRUCache({
      max: MAX_OWNERS,
      ttl: MAX_AGE_MS,
      ignoreFetchAbort: true,
      fetchMethod: (id) => this.#read(id),
    });
    return (await this.#readings.forceFetch(ownerId))(ref, cluster);
  }

  async #read(ownerId: string): Promise<StateOf> {
    const { hub, adminNamespaces } = this.#dependencies;
    const subject = subjectOfOwnerId(ownerId);
    if (!subject) return () => 'keeping';
    const other = await fetchOwner(hub, subject);
    if (!other) return () => 'gone';
    // Objects can be handed over within one hub namespace, and to an administrators' namespace.
    const mayTakeOver =
      subject.namespace === this.#namespace || adminNamespaces.includes(this.#namespace);
    const isIdle = isPaused(other) || (!isApplication(other) && !other.spec.deploy);
    if (!mayTakeOver || isIdle || (await findSpecProblem(other))) return () => 'keeping';
    return this.#readPlanOf(other);
  }

  /**
   * An object is being dropped if `other` would remove it from the cluster when nothing held it up. Without
   * this, two owners that swap objects would wait for each other, since each prunes only after it has applied.
   */
  async #readPlanOf(other: Deliverable): Promise<StateOf> {
    const delivered = refIdsOf((await fetchWhatIsLeft(this.#dependencies.hub, other)).objects);
    if (delivered.size === 0) return () => 'keeping';
    const specified = refIdsOf(specifiedRefsOf(other));
    const { plan, assignmentOf } = await fetchIntent(this.#dependencies, other, this.#fleet);
    const isDropped = (refId: string, cluster: string): boolean => {
      const action = plan.get(cluster)?.action;
      if (action !== 'deliver') return action === 'remove';
      return !specified.has(refId) && !assignedRefIdsOf(assignmentOf(cluster).objects).has(refId);
    };
    return (ref, cluster) =>
      delivered.has(refIdOf(ref)) && isDropped(refIdOf(ref), cluster) ? 'dropping' : 'keeping';
  }
}
