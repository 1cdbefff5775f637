// The identities of deleted Clusters. Distributions and Applications remember finished Jobs by a
// Cluster's name, so a name that is registered again must be told apart from its former cluster.
import {
  serializeIdentity,
  parseIdentity,
  type ClusterIdentity,
} from '../../api/cluster-identity.ts';
import { SYSTEM_NAMESPACE } from '../../api/names.ts';
import { removalOf } from '../../common/json.ts';
import { secrets, secretText, toBase64 } from '../../kube/builtin.ts';
import type { KubeClient } from '../../kube/client.ts';
import { retryOnConflict } from '../../kube/errors.ts';

const KEY = { namespace: SYSTEM_NAMESPACE, name: 'slipway-former-members' };
/** Well within the size limit of a Secret. The oldest identities are dropped first. */
const MAX_REMEMBERED = 1000;

export async function fetchFormerIdentity(
  hub: KubeClient,
  name: string,
): Promise<ClusterIdentity | undefined> {
  const secret = await hub.get(secrets, KEY);
  return secret && parseIdentity(name, secretText(secret, name));
}

export const storeFormerIdentity = (
  hub: KubeClient,
  name: string,
  identity: ClusterIdentity,
): Promise<unknown> =>
  retryOnConflict(async () => {
    const stored = await hub.get(secrets, KEY);
    const entry = { [name]: toBase64(serializeIdentity(name, identity)) };
    if (!stored) return hub.create(secrets, { metadata: KEY, data: entry });
    // An entry that cannot be parsed counts as the oldest.
    const sinceOf = (key: string): number => {
      const since = parseIdentity(key, secretText(stored, key))?.since;
      return since ? Date.parse(since) : 0;
    };
    const oldest = Object.keys(stored.data ?? {})
      .map((key) => ({ key, since: sinceOf(key) }))
      .sort((a, b) => b.since - a.since)
      .slice(MAX_REMEMBERED - 1);
    const dropped = removalOf(oldest.map(({ key }) => key));
    return hub.patch(secrets, KEY, { data: { ...dropped, ...entry } });
  });
