import { annotations, SYSTEM_NAMESPACE } from '../../api/names.ts';
import { subjectOfOwnerId } from '../../delivery/intent/owner-id.ts';
import { CONTENT_LABEL } from '../../delivery/sources/store/content-store.ts';
import { secrets } from '../../kube/builtin.ts';
import type { KubeClient } from '../../kube/client.ts';
import { metadataOf } from '../../kube/objects.ts';

const TYPES = ['slipway.dev/record', 'slipway.dev/revision', 'slipway.dev/status'];

/**
 * Deletes the Secrets that Distributions and Applications keep on the hub, for when these objects go
 * without their finalizer. A stored spec may include the Secrets that it delivers.
 */
export async function deleteDeliveryRecords(hub: KubeClient): Promise<void> {
  for (const type of TYPES) {
    const selection = { namespace: SYSTEM_NAMESPACE, fieldSelector: `type=${type}` };
    for (const { metadata } of await hub.list(metadataOf(secrets), selection)) {
      if (subjectOfOwnerId(metadata.annotations?.[annotations.owner])) {
        await hub.delete(secrets, metadata);
      }
    }
  }
  const contents = { namespace: SYSTEM_NAMESPACE, labelSelector: CONTENT_LABEL };
  for (const { metadata } of await hub.list(metadataOf(secrets), contents)) {
    await hub.delete(secrets, metadata);
  }
}
