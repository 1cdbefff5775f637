// The record of the volumes that outlive a cluster. It is a ConfigMap in Slipway's own namespace, because
// an Event lasts an hour, and the cluster's namespace may be deleted with it.
import { clusterSecretName, labels, markOf, SYSTEM_NAMESPACE } from '../../../src/api/names.ts';
import { formatList } from '../../../src/common/text.ts';
import { configMaps } from '../../../src/kube/builtin.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { ignoring } from '../../../src/kube/errors.ts';
import { keyText } from '../../../src/kube/objects.ts';
import type { ClusterScope } from './cluster-scope.ts';

/** A ConfigMap holds 1 MiB. */
const MAX_LISTED = 2500;

/** Returns a sentence about the volumes, if there are any. */
export async function recordKeptVolumes({
  hub,
  cluster: { metadata, spec },
  provider,
}: ClusterScope): Promise<string | undefined> {
  const volumes = (await provider.listKeptVolumes?.()) ?? [];
  if (volumes.length === 0) return undefined;
  const key = { namespace: SYSTEM_NAMESPACE, name: clusterSecretName(spec, 'kept-volumes') };
  const data = {
    cluster: keyText(metadata),
    account: spec.accountName,
    count: String(volumes.length),
    volumes: `${volumes.slice(0, MAX_LISTED).join('\n')}\n`,
  };
  await hub
    .create(configMaps, { metadata: { ...key, labels: markOf(spec) }, data })
    .catch(ignoring(409));
  return `The cluster's volumes are kept, and cost money until someone deletes them: ${formatList(volumes)}. ConfigMap ${keyText(key)} lists them`;
}

/** A sentence for `slipway doctor`, if clusters of this account have left volumes. */
export async function describeKeptVolumes(
  hub: KubeClient,
  accountName: string,
): Promise<string | undefined> {
  const selection = { namespace: SYSTEM_NAMESPACE, labelSelector: labels.clusterId };
  const records = (await hub.list(configMaps, selection))
    .filter(({ data }) => data?.volumes && data.account === accountName)
    .map(({ metadata }) => keyText(metadata));
  if (records.length === 0) return undefined;
  return `Deleted clusters have left the volumes in ConfigMap ${formatList(records)}; delete each ConfigMap when you have dealt with its volumes`;
}
