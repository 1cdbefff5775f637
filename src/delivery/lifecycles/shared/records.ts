// When the Secrets that a Distribution or an Application names in its status are removed.
import { applications } from '../../../api/application.ts';
import { distributions } from '../../../api/distribution.ts';
import { formatList } from '../../../common/text.ts';
import type { KubeClient } from '../../../kube/client.ts';
import type { Resource } from '../../../kube/objects.ts';
import type { Records } from '../../../runtime/lifecycle.ts';
import { isApplication, isPinned, type Deliverable } from '../../content/content.ts';
import { describeRef } from '../../content/render.ts';
import { ownerIdOf } from '../../intent/owner-id.ts';
import { fetchWhatIsLeft } from '../../records/inventory-reader.ts';
import { tidyInventory } from '../../records/inventory-store.ts';
import { deleteRecords, listRecords } from '../../records/record-secrets.ts';
import { pinnedRevisionsOf } from '../../sources/pins/fetch-rendering.ts';
import { ContentStore } from '../../sources/store/content-store.ts';
import { senderOf } from '../../sync/rights.ts';

const kindOf = (object: Deliverable): Resource<Deliverable> =>
  isApplication(object) ? applications : distributions;

const isPacked = ({ status }: Deliverable): boolean => status?.inventory?.packed !== undefined;

export const deliveryRecords: Records<Deliverable> = {
  async tidy(hub, before, after) {
    if (!isPacked(before) && !isPacked(after)) return;
    await tidyInventory(hub, after, () => hub.get(kindOf(after), after.metadata));
  },

  async discard(hub, object) {
    // Status stops naming the Secrets first, or after a crash the deletion would find them lost.
    if (isPacked(object)) {
      await hub.patch(kindOf(object), object.metadata, { status: { inventory: null } }, 'status');
    }
    await deleteRecords(hub, await listRecords(hub, object));
    if (isPinned(object.spec) || pinnedRevisionsOf(object).length > 0) {
      await new ContentStore(
        hub,
        ownerIdOf(object),
        senderOf(object.metadata.namespace, []),
      ).holdOnly([]);
    }
  },
};

export async function describeInventory(object: Deliverable, hub: KubeClient): Promise<string> {
  const { objects } = await fetchWhatIsLeft(hub, object);
  return formatList(objects.map(describeRef), 10);
}
