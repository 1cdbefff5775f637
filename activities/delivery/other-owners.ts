// What the other Distributions and Applications on the hub want, so that an object that moves from
// one to another is handed over, and not deleted and made anew.
import { LRUCache } from 'lru-cache';
import { applications } from '../../src/api/application.ts';
import type { Cluster } from '../../src/api/cluster.ts';
import type { ObjectRef } from '../../src/api/delivery.ts';
import { distributions } from '../../src/api/distribution.ts';
import type { Deliverable } from '../../src/delivery/content/content.ts';
import {
  specifiedRefsOf,
  subjectOfDeliverable,
  wantsCluster,
} from '../../src/delivery/intent/wants.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { ignoring } from '../../src/kube/errors.ts';
import { refIdOf, possibleRefIdsOf } from '../../src/kube/refs.ts';
import { SharedRequest } from '../../src/kube/shared-request.ts';
import { toMember } from '../../src/members/cluster/to-member.ts';
import {
  DELIVERY_KINDS,
  workflowIdOf,
  type DeliveryKind,
  type Subject,
} from '../../temporal/contract.ts';

/** An object that a Distribution or an Application names in its spec. */
export interface Want {
  owner: Deliverable;
  identity: string;
}

const KINDS = { Distribution: distributions, Application: applications };
const NAMESPACES_REMEMBERED = 20;
const REMEMBERED_MS = 10_000;

/** Lists specs by hub namespace. Passes that ask at the same time share one listing. */
export class SpecLists {
  readonly #hub: KubeClient;
  readonly #lists = new LRUCache<string, SharedRequest<Want[]>>({
    max: NAMESPACES_REMEMBERED,
    ttl: REMEMBERED_MS,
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
    return owners
      .flat()
      .filter(({ metadata }) => !metadata.deletionTimestamp)
      .flatMap((owner) =>
        specifiedRefsOf(owner)
          .flatMap(possibleRefIdsOf)
          .map((identity) => ({ owner, identity })),
      );
  }
}

export const ownerIdOf = (owner: Deliverable): string => workflowIdOf(subjectOfDeliverable(owner));

/** The reverse of `ownerIdOf`. Undefined for a mark that Slipway did not write. */
export function parseOwnerId(id: string | undefined): Subject<DeliveryKind> | undefined {
  const [, prefix, namespace, name] =
    /^(\w+)\/([a-z0-9-]+)\/([a-z0-9][a-z0-9.-]*)$/.exec(id ?? '') ?? [];
  const kind = DELIVERY_KINDS.find((each) => each.toLowerCase() === prefix);
  return kind && namespace && name ? { kind, namespace, name } : undefined;
}

export const fetchOwner = (
  hub: KubeClient,
  subject: Subject<DeliveryKind>,
): Promise<Deliverable | undefined> => hub.get<Deliverable>(KINDS[subject.kind], subject);

/** The wants of owners other than one, by the object and the cluster that they are for. */
export class OtherWants {
  readonly #byIdentity: Map<string, Want[]>;
  readonly #adminNamespaces: readonly string[];

  constructor(wants: readonly Want[], self: string, adminNamespaces: readonly string[]) {
    const others = wants.filter(({ owner }) => ownerIdOf(owner) !== self);
    this.#byIdentity = Map.groupBy(others, ({ identity }) => identity);
    this.#adminNamespaces = adminNamespaces;
  }

  /** `ref` is as the member has it, with no namespace if it is cluster-scoped. */
  ownerWanting(ref: ObjectRef, cluster: Cluster): Deliverable | undefined {
    return this.#byIdentity.get(refIdOf(ref))?.find(({ owner }) => {
      const { namespace } = owner.metadata;
      const isAdministrative = this.#adminNamespaces.includes(namespace);
      return wantsCluster(owner, toMember(cluster, namespace), isAdministrative);
    })?.owner;
  }
}

/** One that has given up waiting for the object is made to look again. Any other is still trying. */
export async function wakeSuccessor(hub: KubeClient, id: string): Promise<void> {
  const subject = parseOwnerId(id);
  const successor = subject && (await fetchOwner(hub, subject));
  if (!successor?.status?.copies?.some(({ reason }) => reason === 'RetriesExhausted')) return;
  await hub
    .patch<Deliverable>(
      KINDS[subjectOfDeliverable(successor).kind],
      successor.metadata,
      { status: { observedInputs: null } },
      'status',
    )
    .catch(ignoring(404));
}
