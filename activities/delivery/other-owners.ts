// What the other Distributions and Applications on the hub want. An object that moves from one of
// them to another is then handed over, and not deleted and created again.
import { LRUCache } from 'lru-cache';
import { applications } from '../../src/api/application.ts';
import type { Cluster } from '../../src/api/cluster.ts';
import type { ObjectRef } from '../../src/api/delivery.ts';
import { distributions } from '../../src/api/distribution.ts';
import { TurnQuota } from '../../src/common/turns.ts';
import type { Deliverable } from '../../src/delivery/content/content.ts';
import { ownerIdOf, subjectOfOwnerId } from '../../src/delivery/intent/owner-id.ts';
import { specifiedRefsOf, wantsCluster } from '../../src/delivery/intent/wants.ts';
import { deliveryLifecycleOf } from '../../src/delivery/lifecycles/by-kind.ts';
import { senderOf } from '../../src/delivery/sync/rights.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { ignoring } from '../../src/kube/errors.ts';
import { possibleRefIdsOf, refIdOf } from '../../src/kube/refs.ts';
import { SharedRequest } from '../../src/kube/shared-request.ts';
import { toMember } from '../../src/members/cluster/to-member.ts';
import type { DeliveryKind, Subject } from '../../temporal/contract.ts';

/** An object that a Distribution or an Application names in its spec. */
export interface Want {
  owner: Deliverable;
  refId: string;
}

const MAX_NAMESPACES = 20;
const IDLE_MS = 10_000;
/** Reading one spec is quick, but a namespace may hold thousands. */
const SPECS_PER_TURN = 10;

/** Lists the specs in a hub namespace. Activities that ask at the same time share one request. */
export class SpecLists {
  readonly #hub: KubeClient;
  readonly #lists = new LRUCache<string, SharedRequest<Want[]>>({
    max: MAX_NAMESPACES,
    ttl: IDLE_MS,
    ttlAutopurge: true,
  });

  constructor(hub: KubeClient) {
    this.#hub = hub;
  }

  fetchWants(namespace: string): Promise<Want[]> {
    const list = this.#lists.get(namespace) ?? new SharedRequest(() => this.#list(namespace));
    this.#lists.set(namespace, list);
    return list.fresh();
  }

  async #list(namespace: string): Promise<Want[]> {
    const owners = await Promise.all([
      this.#hub.list(distributions, { namespace }),
      this.#hub.list(applications, { namespace }),
    ]);
    const quota = new TurnQuota(SPECS_PER_TURN);
    const wants: Want[][] = [];
    for (const owner of owners.flat().filter(({ metadata }) => !metadata.deletionTimestamp)) {
      while (!quota.take()) await quota.renewed();
      const refIds = specifiedRefsOf(owner).flatMap(possibleRefIdsOf);
      wants.push(refIds.map((refId) => ({ owner, refId })));
    }
    return wants.flat();
  }
}

/** What all owners want, except the one with the id `selfId`. */
export class OtherWants {
  readonly #byRefId: Map<string, Want[]>;
  readonly #adminNamespaces: readonly string[];

  constructor(wants: readonly Want[], selfId: string, adminNamespaces: readonly string[]) {
    const others = wants.filter(({ owner }) => ownerIdOf(owner) !== selfId);
    this.#byRefId = Map.groupBy(others, ({ refId }) => refId);
    this.#adminNamespaces = adminNamespaces;
  }

  /** `ref` is as the member has it, with an empty namespace if the object is cluster-scoped. */
  ownerWanting(ref: ObjectRef, cluster: Cluster): Deliverable | undefined {
    const owners = this.#byRefId.get(refIdOf(ref))?.map(({ owner }) => owner);
    return owners?.find((owner) => {
      const { namespace } = owner.metadata;
      const sender = senderOf(namespace, this.#adminNamespaces);
      return wantsCluster(owner, sender, toMember(cluster, namespace));
    });
  }
}

export const fetchOwner = (
  hub: KubeClient,
  subject: Subject<DeliveryKind>,
): Promise<Deliverable | undefined> => hub.get(deliveryLifecycleOf(subject).kind, subject);

/**
 * Wakes an owner that has given up waiting for an object, by clearing its `status.observedInputs`.
 * An owner that has not given up is still retrying, and needs nothing.
 */
export async function wakeSuccessor(hub: KubeClient, ownerId: string): Promise<void> {
  const subject = subjectOfOwnerId(ownerId);
  if (!subject) return;
  const successor = await fetchOwner(hub, subject);
  if (!successor?.status?.copies?.some(({ reason }) => reason === 'RetriesExhausted')) return;
  const patch = { status: { observedInputs: null } };
  await hub.patch(deliveryLifecycleOf(subject).kind, subject, patch, 'status').catch(ignoring(404));
}
