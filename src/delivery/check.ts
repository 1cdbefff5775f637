import { messageOf } from '../domain/failures.ts';
import { contentOf, isApplication, Rendering, type Deliverable } from './content.ts';
import { replicasWanted } from './placing.ts';
import { unknownTraitsIn } from './traits/index.ts';

/** What the workflow would find wrong, as far as that can be told without the fleet. */
export function problemsIn(object: Deliverable): string[] {
  try {
    new Rendering(contentOf(object), object.metadata);
    if (!isApplication(object)) return [];
    replicasWanted(object);
    return [unknownTraitsIn(object.spec.traits) ?? []].flat();
  } catch (error) {
    return [messageOf(error)];
  }
}
