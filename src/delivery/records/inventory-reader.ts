// Reads the objects of an inventory, whether they are in status or packed into Secrets.
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import type { ObjectRef } from '../../api/delivery.ts';
import { objectRef, type PackedPart } from '../../api/inventory.ts';
import { digest } from '../../common/digest.ts';
import { catchProblem, Stalled } from '../../common/failures.ts';
import { memoize } from '../../common/memoize.ts';
import { damaged } from '../../common/stored-json.ts';
import { countOf } from '../../common/text.ts';
import { secrets } from '../../kube/builtin.ts';
import { keyText } from '../../kube/objects.ts';
import { unpackJson } from '../../kube/packed-json.ts';
import type { ObjectReader } from '../../runtime/readers.ts';
import { hasVaryingObjects, type Deliverable } from '../content/content.ts';
import { partsOf, renderedRefsOf, withoutFormer } from './inventory-parts.ts';
import { RECORD_KEY, recordKeyOf } from './record-secrets.ts';

type Hub = Pick<ObjectReader, 'get'>;

export const INVENTORY_LOST = 'InventoryLost';

/** About 40 MB. */
const MAX_CACHED_REFS = 200_000;

/** By the name of the Secret, which includes the digest, so an entry is never out of date. */
const cacheOf = memoize<Hub, LRUCache<string, readonly ObjectRef[]>>(
  () => new LRUCache({ maxSize: MAX_CACHED_REFS, sizeCalculation: (refs) => refs.length + 1 }),
);

/**
 * Every object that the owner may have delivered. A small inventory costs no request, and a large one
 * costs one for each new part. Throws Stalled if a part is lost, because that is not an empty one.
 */
export async function fetchInventoryObjects(hub: Hub, owner: Deliverable): Promise<ObjectRef[]> {
  const { objects, lost } = await fetchWhatIsLeft(hub, owner);
  if (lost[0]) throw inventoryLost(lost[0]);
  return objects;
}

/** The objects that can still be read, and the parts that cannot. */
export async function fetchWhatIsLeft(
  hub: Hub,
  owner: Deliverable,
): Promise<{ objects: ObjectRef[]; lost: PackedPart[] }> {
  const { objects = [], packed = [] } = owner.status?.inventory ?? {};
  if (packed.length === 0) return { objects, lost: [] };
  const lists = await Promise.all(packed.map((part) => fetchPart(hub, owner, part)));
  return {
    objects: [objects, ...lists].flatMap((list) => list ?? []),
    lost: packed.filter((_, index) => !lists[index]),
  };
}

/** The objects that the last sync wanted on some cluster, for an owner whose spec does not tell. */
export async function fetchWantedObjects(hub: Hub, owner: Deliverable): Promise<ObjectRef[]> {
  const stored = owner.status?.inventory;
  const inventory = (stored && withoutFormer(stored)) ?? stored;
  return (await fetchWhatIsLeft(hub, { ...owner, status: { inventory } } as Deliverable)).objects;
}

/** Undefined if the Secret is gone, and the spec no longer names exactly these objects. */
export async function fetchPart(
  hub: Hub,
  owner: Deliverable,
  part: PackedPart,
): Promise<readonly ObjectRef[] | undefined> {
  const cache = cacheOf(hub);
  const refs = cache.get(part.secret) ?? (await readPart(hub, part)) ?? findInSpec(owner, part);
  if (refs) cache.set(part.secret, refs);
  return refs;
}

async function readPart(hub: Hub, part: PackedPart): Promise<ObjectRef[] | undefined> {
  const key = recordKeyOf(part.secret);
  const secret = await hub.get(secrets, key);
  if (!secret) return undefined;
  const at = {
    source: `Secret ${keyText(key)}`,
    remedy: 'restore it from a backup or delete it, then run "slipway retry"',
  };
  const refs = unpackJson(secret.data?.[RECORD_KEY] ?? '', z.array(objectRef), at);
  if (digest(refs) !== part.digest) throw damaged(at, 'it lists other objects than status says');
  return refs;
}

export function findInSpec(owner: Deliverable, part: PackedPart): readonly ObjectRef[] | undefined {
  if (hasVaryingObjects(owner) || catchProblem(() => renderedRefsOf(owner))) return undefined;
  return partsOf(renderedRefsOf(owner)).find((each) => each.digest === part.digest)?.refs;
}

export const describePart = ({ secret, count }: PackedPart): string =>
  `Secret ${keyText(recordKeyOf(secret))}, which lists ${countOf(count, 'delivered object')}`;

export const inventoryLost = (part: PackedPart): Stalled =>
  new Stalled(
    INVENTORY_LOST,
    `${describePart(part)}, is gone from the hub, so Slipway cannot tell what to remove; restore it and run "slipway retry". Without it, a retry goes on and leaves in the members any object that the spec no longer names`,
  );
