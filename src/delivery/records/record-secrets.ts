// The Secrets in which a Distribution or an Application keeps what does not belong in its status.
import { RECORD_OF_LABEL } from '../../api/inventory.ts';
import { annotations, SYSTEM_NAMESPACE } from '../../api/names.ts';
import { digest } from '../../common/digest.ts';
import { secrets, type Secret } from '../../kube/builtin.ts';
import type { KubeClient } from '../../kube/client.ts';
import { metadataOf, type ObjectKey } from '../../kube/objects.ts';
import type { Deliverable } from '../content/content.ts';
import { ownerIdOf } from '../intent/owner-id.ts';

export const RECORD_KEY = 'record.json.gz';

export const ownerHashOf = (owner: Deliverable): string => digest(ownerIdOf(owner));

export const recordKeyOf = (name: string): ObjectKey => ({ namespace: SYSTEM_NAMESPACE, name });

/** `packed` comes from `packJson`. */
export const recordSecret = (owner: Deliverable, name: string, packed: string): Secret => ({
  metadata: {
    ...recordKeyOf(name),
    labels: { [RECORD_OF_LABEL]: ownerHashOf(owner) },
    annotations: { [annotations.owner]: ownerIdOf(owner) },
  },
  type: 'slipway.dev/record',
  data: { [RECORD_KEY]: packed },
});

/** The names of all of the owner's records. */
export async function listRecords(hub: KubeClient, owner: Deliverable): Promise<string[]> {
  const hash = ownerHashOf(owner);
  const found = await hub.list(metadataOf(secrets), {
    namespace: SYSTEM_NAMESPACE,
    labelSelector: `${RECORD_OF_LABEL}=${hash}`,
  });
  return found.map(({ metadata }) => metadata.name);
}

export async function deleteRecords(hub: KubeClient, names: readonly string[]): Promise<void> {
  for (const name of names) await hub.delete(secrets, recordKeyOf(name));
}
