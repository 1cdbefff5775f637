// Finds the objects that the server would delete along with a Namespace or a CRD.
import pLimit from 'p-limit';
import type { ObjectRef } from '../../../src/api/delivery.ts';
import { CRD, NAMESPACE } from '../../../src/delivery/sync/pruning.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { metadataOf } from '../../../src/kube/objects.ts';
import { groupKindOf } from '../../../src/kube/refs.ts';
import type { Found } from './lookup.ts';

const LISTS_AT_ONCE = 10;

/** Only metadata is read. The list is empty unless `container` is a Namespace or a CRD. */
export async function fetchContents(member: KubeClient, container: ObjectRef): Promise<Found[]> {
  const kind = groupKindOf(container);
  if (kind !== NAMESPACE && kind !== CRD) return [];
  // A CRD is named `<plural>.<group>`.
  const [plural, ...group] = container.name.split('.');
  const resources =
    kind === NAMESPACE
      ? (await member.deletableResources()).filter(({ namespaced }) => namespaced)
      : (await member.deletableResources(group.join('.'))).filter((each) => each.plural === plural);
  const within = kind === NAMESPACE ? { namespace: container.name } : {};
  const lists = await pLimit(LISTS_AT_ONCE).map(resources, async (resource) =>
    (await member.list(metadataOf(resource), within)).map((live) => ({ resource, live })),
  );
  return lists.flat();
}
