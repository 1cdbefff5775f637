// Lets an object take over what only one may hold, such as a node port, from another object of its owner.
import type { ObjectRef } from '../../../src/api/delivery.ts';
import { refOf } from '../../../src/delivery/content/render.ts';
import { holdingsOf, withoutHoldings } from '../../../src/delivery/fields/exclusive.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import type { KubeObject, Manifest } from '../../../src/kube/objects.ts';
import { possibleRefIdsOf, refIdOf } from '../../../src/kube/refs.ts';
import { discoverResource } from '../objects/apply.ts';
import { checkApply, previewOwned } from '../objects/dry-run.ts';
import { findObject } from '../objects/lookup.ts';
import { ownerSelectorOf, ownerMarkOf } from '../objects/ownership.ts';
import { Pruner } from './pruner.ts';
import type { CopyScope, DeliveryScope } from './scope.ts';

/** One member, and all that it is to hold. */
export interface Destination {
  scope: DeliveryScope;
  copyScope: CopyScope;
  /** In the order of delivery. */
  objects: readonly Manifest[];
}

export interface Handover {
  /** They would be deleted after the release in any case, and must go now. */
  predecessors: ObjectRef[];
  /** They stay, give it up in this release, and must be written first. */
  siblings: Manifest[];
}

/**
 * For an object that was refused. Undefined unless the owner's own objects hold something that it asks for, and
 * let go of it. Throws if the member would refuse the object even then. `writer` makes only dry runs.
 */
export async function findHandover(
  destination: Destination,
  writer: KubeClient,
  object: Manifest,
): Promise<Handover | undefined> {
  const { scope, copyScope, objects } = destination;
  const wanted = holdingsOf(object, object);
  const holders = wanted.size > 0 ? await fetchHolders(copyScope, object, wanted) : [];
  if (holders.length === 0) return undefined;

  const handover: Handover = { predecessors: [], siblings: [] };
  for (const holder of holders) {
    const ref = refLike(object, holder);
    const sibling = objects.find((each) => isAt(each, ref));
    if (sibling) {
      if (!holdingsOf(sibling, sibling).isDisjointFrom(wanted)) return undefined;
      // A server keeps a port that it has allocated, even if the manifest does not name it.
      const { next } = await previewOwned(writer, copyScope.owner, sibling);
      if (!holdingsOf(sibling, next).isDisjointFrom(wanted)) return undefined;
      handover.siblings.push(sibling);
    } else {
      const [removal] = await Pruner.of(scope, copyScope, [ref]).preview();
      const isLeaving = holder.metadata.deletionTimestamp ?? removal?.decision.action === 'delete';
      if (!isLeaving) return undefined;
      handover.predecessors.push(ref);
    }
  }
  const held = new Set(holders.flatMap((holder) => [...holdingsOf(object, holder)]));
  const exists = (await findObject(copyScope.member, refOf(object))) !== undefined;
  await checkApply(writer, copyScope.owner, withoutHoldings(object, held, { exists }));
  return handover;
}

/** The owner's other copies of this kind that hold any of `wanted`. */
async function fetchHolders(
  { member, owner }: CopyScope,
  object: Manifest,
  wanted: ReadonlySet<string>,
): Promise<KubeObject[]> {
  const copies = await member.list(await discoverResource(member, object), {
    namespace: owner.isConfined ? owner.namespace : undefined,
    labelSelector: ownerSelectorOf(owner.id),
  });
  return copies.filter(
    (live) =>
      ownerMarkOf(live) === owner.id &&
      !isAt(object, refLike(object, live)) &&
      !holdingsOf(object, live).isDisjointFrom(wanted),
  );
}

const refLike = (
  { apiVersion, kind }: Manifest,
  { metadata: { namespace = '', name } }: KubeObject,
): ObjectRef => ({ apiVersion, kind, namespace, name });

const isAt = (object: Manifest, ref: ObjectRef): boolean =>
  possibleRefIdsOf(refOf(object)).includes(refIdOf(ref));
