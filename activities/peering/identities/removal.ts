import { identities, renews } from '../../../src/api/liqo.ts';
import { secrets } from '../../../src/kube/builtin.ts';
import { KubeClient } from '../../../src/kube/client.ts';
import type { ObjectKey } from '../../../src/kube/objects.ts';
import { fetchRenews } from '../../../src/peering/identities/renewal.ts';
import { fetchKubeconfigSecret } from '../../../src/peering/peers/lookups.ts';
import { isOwnedBy } from '../common/writes.ts';

/** Also deletes the objects that the Identity owns, because the garbage collector finds them late while a CRD is new. */
export async function deleteIdentity(consumer: KubeClient, key: ObjectKey): Promise<void> {
  const identity = await consumer.get(identities, key);
  if (!identity) return;
  const [secret, { permanent, oneOff }] = await Promise.all([
    fetchKubeconfigSecret(consumer, identity),
    fetchRenews(consumer, identity),
  ]);
  await consumer.delete(identities, identity.metadata);
  if (secret && isOwnedBy(identity, secret)) await consumer.delete(secrets, secret.metadata);
  for (const renew of [permanent, oneOff]) {
    if (renew && isOwnedBy(identity, renew)) await consumer.delete(renews, renew.metadata);
  }
}
