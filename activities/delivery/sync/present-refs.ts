// The inventory is one list for the whole fleet. If names differ by cluster, most of it is on other clusters,
// and to read each entry on each of them would cost the square of the fleet's size.
import type { ObjectRef } from '../../../src/api/delivery.ts';
import { ignoring } from '../../../src/kube/errors.ts';
import { keyIn, keyText, metadataOf } from '../../../src/kube/objects.ts';
import { ownerSelectorOf } from '../objects/ownership.ts';
import { OBJECTS_AT_ONCE } from './limits.ts';
import type { CopyScope } from './scope.ts';
import { sideBySide } from './side-by-side.ts';

/** Leaves out the objects that a list shows not to be there. A kind with few entries is not worth a list. */
export async function withoutAbsent(
  { member, owner }: CopyScope,
  refs: readonly ObjectRef[],
): Promise<ObjectRef[]> {
  const absent = new Set<ObjectRef>();
  const byType = Map.groupBy(refs, ({ apiVersion, kind }) => `${apiVersion} ${kind}`);
  await sideBySide(byType.values(), async (ofType) => {
    const [first] = ofType;
    const resource = first && ofType.length > OBJECTS_AT_ONCE && (await member.discover(first));
    if (!resource) return;
    const found = await member
      .list(metadataOf(resource), { labelSelector: ownerSelectorOf(owner.id) })
      .catch(ignoring(403, 404));
    if (!found) return;
    const present = new Set(found.map(({ metadata }) => keyText(metadata)));
    for (const ref of ofType) if (!present.has(keyText(keyIn(resource, ref)))) absent.add(ref);
  });
  return refs.filter((ref) => !absent.has(ref));
}
