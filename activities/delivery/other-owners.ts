// What the other Distributions and Applications on the hub want. An object that moves from one of
// them to another is then handed over, and not deleted and created again.
import { LRUCache } from 'lru-cache';
import { applications } from '../../src/api/application.ts';
import type { Cluster } from '../../src/api/cluster.ts';
import type { ObjectRef } from '../../src/api/delivery.ts';
import { distributions } from '../../src/api/distribution.ts';
import { memoize } from '../../src/common/memoize.ts';
import { TurnQuota } from '../../src/common/turns.ts';
import { hasVaryingObjects, type Deliverable } from '../../src/delivery/content/content.ts';
import { authoredBytesOf } from '../../src/delivery/intent/hub-size.ts';
import { subjectOfOwnerId } from '../../src/delivery/intent/owner-id.ts';
import { specifiedRefsOf, wantsCluster } from '../../src/delivery/intent/wants.ts';
import { deliveryLifecycleOf } from '../../src/delivery/lifecycles/by-kind.ts';
import { fetchWantedObjects } from '../../src/delivery/records/inventory-reader.ts';
import { senderOf } from '../../src/delivery/sync/rights.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { ignoring } from '../../src/kube/errors.ts';
import { metadataOf, type KubeObject, type Resource } from '../../src/kube/objects.ts';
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
const LARGE_SPEC_BYTES = 64 * 1024;
/** If more objects than this have changed since the last list, it is cheaper to list them all again. */
const MAX_SINGLE_READS = 5;
/** Reading one spec is quick, but a namespace may hold thousands. */
const SPECS_PER_TURN = 10;

/** Lists the specs in a hub namespace. Activities that ask at the same time share one request. */
export class SpecLists {
  readonly #hub: KubeClient;
  readonly #lists = new LRUCache<string, SharedRequest<Deliverable[]>>({
    max: MAX_NAMESPACES,
    ttl: IDLE_MS,
    ttlAutopurge: true,
  });

  constructor(hub: KubeClient) {
    this.#hub = hub;
  }

  /** Those that are not being deleted. One that has not changed since the last call is the same object. */
  fetchOwners(namespace: string): Promise<Deliverable[]> {
    const list = this.#lists.get(namespace) ?? this.#newList(namespace);
    this.#lists.set(namespace, list);
    return list.fresh();
  }

  async fetchWants(namespace: string): Promise<Want[]> {
    return wantsOf(this.#hub, await this.fetchOwners(namespace));
  }

  #newList(namespace: string): SharedRequest<Deliverable[]> {
    let known: Deliverable[][] = [];
    return new SharedRequest(async () => {
      known = await Promise.all(
        [distributions, applications].map((kind, index) =>
          this.#listAgain(kind, namespace, known[index] ?? []),
        ),
      );
      return known.flat().filter(({ metadata }) => !metadata.deletionTimestamp);
    });
  }

  /** Large specs seldom change, so if any is known, only the metadata is listed, and what has changed is read. */
  async #listAgain(
    kind: Resource<Deliverable>,
    namespace: string,
    known: readonly Deliverable[],
  ): Promise<Deliverable[]> {
    const byVersion = new Map(known.map((owner) => [versionOf(owner), owner]));
    if (known.some(isLarge)) {
      const listed = await this.#hub.list(metadataOf(kind), { namespace });
      if (listed.filter((each) => !byVersion.has(versionOf(each))).length <= MAX_SINGLE_READS) {
        const owners = await Promise.all(
          listed.map(
            async (each) => byVersion.get(versionOf(each)) ?? this.#hub.get(kind, each.metadata),
          ),
        );
        return owners.filter((owner) => owner !== undefined);
      }
    }
    const owners = await this.#hub.list(kind, { namespace });
    return owners.map((owner) => byVersion.get(versionOf(owner)) ?? owner);
  }
}

const versionOf = ({ metadata }: KubeObject): string =>
  `${metadata.uid} ${metadata.resourceVersion}`;

const isLarge = (owner: Deliverable): boolean => authoredBytesOf(owner) > LARGE_SPEC_BYTES;

const asWants = (owner: Deliverable, refs: readonly ObjectRef[]): Want[] =>
  refs.flatMap(possibleRefIdsOf).map((refId) => ({ owner, refId }));

const wantsOfOwner = memoize((owner: Deliverable) => asWants(owner, specifiedRefsOf(owner)));

async function wantsOf(hub: KubeClient, owners: readonly Deliverable[]): Promise<Want[]> {
  const quota = new TurnQuota(SPECS_PER_TURN);
  const wants: Want[][] = [];
  for (const owner of owners) {
    while (!quota.take()) await quota.renewed();
    wants.push(wantsOfOwner(owner));
    if (hasVaryingObjects(owner)) wants.push(asWants(owner, await fetchWantedObjects(hub, owner)));
  }
  return wants.flat();
}

/** What some owners want. */
export class OtherWants {
  readonly #byRefId: Map<string, Want[]>;
  readonly #adminNamespaces: readonly string[];

  private constructor(wants: readonly Want[], adminNamespaces: readonly string[]) {
    this.#byRefId = Map.groupBy(wants, ({ refId }) => refId);
    this.#adminNamespaces = adminNamespaces;
  }

  static async of(
    hub: KubeClient,
    owners: readonly Deliverable[],
    adminNamespaces: readonly string[],
  ): Promise<OtherWants> {
    return new OtherWants(await wantsOf(hub, owners), adminNamespaces);
  }

  /** `ref` is as the member has it, with an empty namespace if the object is cluster-scoped. */
  ownerWanting(ref: ObjectRef, cluster: Cluster): Deliverable | undefined {
    const owners = this.#byRefId.get(refIdOf(ref))?.map(({ owner }) => owner);
    return owners?.find(this.#wantsClusterOf(cluster));
  }

  /** The answer goes through all of an owner's objects, and is asked for each object that is handed over. */
  readonly #wantsClusterOf = memoize((cluster: Cluster) =>
    memoize((owner: Deliverable): boolean => {
      const { namespace } = owner.metadata;
      const sender = senderOf(namespace, this.#adminNamespaces);
      return wantsCluster(owner, sender, toMember(cluster, namespace));
    }),
  );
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
