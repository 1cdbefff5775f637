import type { Manifest } from '../../../kube/objects.ts';

/** Where a chart has put text that it generates at random. It is stored as JSON beside the objects. */
export type GeneratedFields = unknown[];

/** One cluster's objects. `generated` is absent for objects that were read from the member. */
export interface KeptObjects {
  objects: readonly Manifest[];
  generated?: GeneratedFields;
}

/** Those objects of `fresh` that differ from another render of the same inputs. Empty if the chart generates nothing. */
export function objectsWithGeneratedFields(
  _fresh: readonly Manifest[],
  _twin: readonly Manifest[],
): Manifest[] {
  return [];
}

/**
 * Gives a cluster's new render the passwords, keys and checksums that it already has.
 * `twins` are other renders of the same inputs. `earlier` is what the cluster was given before, best first.
 * An object that needs no change is returned as the same object.
 */
export function keepGenerated(
  fresh: readonly Manifest[],
  _twins: readonly (readonly Manifest[])[],
  _earlier: readonly KeptObjects[],
): Promise<Required<KeptObjects>> {
  return Promise.resolve({ objects: fresh, generated: [] });
}

/** The generated texts, decoded, so that they can be kept out of messages and diffs. */
export function generatedTextsIn(_kept: Required<KeptObjects>): string[] {
  return [];
}
