// Cuts a long list of objects into parts that each fit into a Secret.
import type { ObjectRef } from '../../api/delivery.ts';
import { digest } from '../../common/digest.ts';
import { memoize } from '../../common/memoize.ts';
import { specRenderingOf } from '../intent/spec-rendering.ts';
import type { Deliverable } from '../content/content.ts';
import { refOf } from '../content/render.ts';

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

const refsOfRendering = memoize(({ base }: ReturnType<typeof specRenderingOf>) =>
  base.flat().map(refOf),
);

/** The objects that the spec delivers. Throws Stalled if the spec is invalid. */
export const renderedRefsOf = (object: Deliverable): ObjectRef[] =>
  refsOfRendering(specRenderingOf(object));
