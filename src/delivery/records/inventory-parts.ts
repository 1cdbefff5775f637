// Cuts a long list of objects into parts that each fit into a Secret.
import type { Inventory, ObjectRef } from '../../api/delivery.ts';
import { digest } from '../../common/digest.ts';
import { memoize } from '../../common/memoize.ts';
import type { Deliverable, Rendering } from '../content/content.ts';
import { refOf } from '../content/render.ts';
import { specRenderingOf } from '../intent/spec-rendering.ts';

export interface Part {
  digest: string;
  refs: readonly ObjectRef[];
}

/** A Secret holds 1 MiB, so a part fits even if it does not compress at all. */
const MAX_PART_BYTES = 900_000;

export const keyOfRef = ({ apiVersion, kind, namespace, name }: ObjectRef): string =>
  `${apiVersion}/${kind}/${namespace}/${name}`;

export const bytesOfRefs = (refs: readonly ObjectRef[]): number =>
  Buffer.byteLength(JSON.stringify(refs));

/** The same objects give the same parts, in whatever order they come. */
export const partsOf = memoize((refs: readonly ObjectRef[]): Part[] => {
  const sorted = refs
    .map((ref) => ({ ref, key: keyOfRef(ref) }))
    .sort((a, b) => (a.key < b.key ? -1 : 1));
  const lists: ObjectRef[][] = [];
  let room = 0;
  for (const { ref } of sorted) {
    const bytes = bytesOfRefs([ref]);
    if (bytes > room) {
      lists.push([]);
      room = MAX_PART_BYTES;
    }
    lists.at(-1)?.push(ref);
    room -= bytes;
  }
  return lists.map((list) => ({ digest: digest(list), refs: list }));
});

const refsOfRendering = memoize(({ base }: Rendering) => base.flat().map(refOf));

/** The objects that the spec delivers, unless they vary. Throws Stalled if the spec is invalid. */
export const renderedRefsOf = (object: Deliverable): ObjectRef[] =>
  refsOfRendering(specRenderingOf(object));

/** The inventory without the objects that its `split` marks as former. Undefined if it has no such record. */
export function withoutFormer({
  objects,
  packed = [],
  clusters,
  split,
}: Inventory): Inventory | undefined {
  if (!split) return undefined;
  const parts = packed.slice(split.formerParts);
  return {
    objects: objects.slice(split.formerObjects),
    packed: parts.length > 0 ? parts : undefined,
    split: { ...split, formerObjects: 0, formerParts: 0 },
    clusters,
  };
}

/** The inventory with only these of its objects. Undefined if that would take a Secret that is not written yet. */
export function narrowedTo(inventory: Inventory, refs: ObjectRef[]): Inventory | undefined {
  const { objects, packed = [], clusters } = inventory;
  if (packed.length === 0) return { objects: refs, clusters };
  const inStatus = new Set(objects.map(keyOfRef));
  if (refs.every((ref) => inStatus.has(keyOfRef(ref)))) return { objects: refs, clusters };
  const digests = new Set(partsOf(refs).map((part) => part.digest));
  const kept = packed.filter((part) => digests.has(part.digest));
  return kept.length === digests.size ? { objects: [], packed: kept, clusters } : undefined;
}
