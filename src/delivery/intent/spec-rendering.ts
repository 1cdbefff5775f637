import { Rendering, specContentOf, type Deliverable } from '../content/content.ts';

/** By the spec, because an activity makes several versions of an object that differ only in status. */
const renderings = new WeakMap<Deliverable['spec'], Rendering>();

/** For a spec that needs no pin. Renders its content once for each reading of the object. Throws Stalled if that content is invalid. */
export function specRenderingOf(object: Deliverable): Rendering {
  const rendering =
    renderings.get(object.spec) ?? new Rendering(specContentOf(object), object.metadata);
  renderings.set(object.spec, rendering);
  return rendering;
}
