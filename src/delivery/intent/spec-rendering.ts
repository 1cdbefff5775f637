import { contentOf, Rendering, type Deliverable } from '../content/content.ts';

/** By the spec, because an activity makes several versions of an object that differ only in status. */
const renderings = new WeakMap<Deliverable['spec'], Rendering>();

/** Renders the spec's content once for each reading of the object. Throws Stalled if that content is invalid. */
export function specRenderingOf(object: Deliverable): Rendering {
  const rendering =
    renderings.get(object.spec) ?? new Rendering(contentOf(object), object.metadata);
  renderings.set(object.spec, rendering);
  return rendering;
}
