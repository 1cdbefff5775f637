import { required } from '../common/failures.ts';
import { namespaces } from '../kube/builtin.ts';
import type { KubeClient } from '../kube/client.ts';

export const HUB_ID_NAMESPACE = 'kube-system';

/** Tells this hub from every other, also from one that was restored from its backup. */
export async function fetchHubId(hub: KubeClient): Promise<string> {
  const namespace = await hub.get(namespaces, { name: HUB_ID_NAMESPACE });
  return required(namespace?.metadata.uid, `namespace ${HUB_ID_NAMESPACE} of the hub`);
}
