import { clusters } from '../../../src/api/cluster.ts';
import {
  belongsTo,
  clusterSecretName,
  KUBECONFIG_KEY,
  labels,
  SYSTEM_NAMESPACE,
} from '../../../src/api/names.ts';
import type { ProvisionedCluster } from '../../../src/api/provisioned-cluster.ts';
import { deleteSnapshots } from '../../../src/clusters/kubeadm/snapshots.ts';
import { isBuilt } from '../../../src/clusters/provisioned/state.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { secretData, secrets, secretText } from '../../../src/kube/builtin.ts';
import { KubeClient } from '../../../src/kube/client.ts';
import { ignoring } from '../../../src/kube/errors.ts';
import type { ObjectMeta } from '../../../src/kube/objects.ts';
import { parseStoredKubeconfig, renderKubeconfig } from '../../../src/kube/stored-kubeconfig.ts';
import { pinnedTo } from '../../../src/members/access/member-clients.ts';
import { issueAdministrator, renewalTimeOf, type KeyPair } from '../../../src/pki/certificates.ts';
import {
  CLUSTER_KEY_NAMES,
  CLUSTER_KEYS,
  type ClusterKeyName,
  type ClusterPki,
} from '../../../src/pki/cluster-pki.ts';
import { readSystemSecret } from '../../../src/runtime/system-secret.ts';
import { memberKeyOf } from './member-key.ts';
import type { Site } from './site.ts';

export type Place = Pick<Site, 'hub' | 'cluster'>;

export const systemSecretOf = (
  { spec }: ProvisionedCluster,
  part: ClusterKeyName | 'kubeconfig' | 'password',
): ObjectMeta => ({
  namespace: SYSTEM_NAMESPACE,
  name: clusterSecretName(spec, part),
  labels: { [labels.clusterId]: spec.id },
});

/**
 * Whether its secrets were made before, and so must not be made anew. A hub that is being restored
 * may have neither them nor a record yet, so the platform is asked too.
 */
export async function hadSecrets({ hub, cluster, provider }: Site): Promise<boolean> {
  return (
    isBuilt(cluster) ||
    (cluster.status?.machines ?? []).some(({ phase }) => phase !== 'Planned') ||
    (await hub.get(secrets, systemSecretOf(cluster, 'kubeconfig'))) !== undefined ||
    (await provider.findMachines()).length > 0
  );
}

export async function ensurePki({ hub, cluster }: Place): Promise<void> {
  for (const name of CLUSTER_KEY_NAMES) {
    const metadata = systemSecretOf(cluster, name);
    if (await hub.get(secrets, metadata)) continue;
    const { cert, key } = await CLUSTER_KEYS[name].create();
    await hub
      .create(secrets, {
        metadata,
        immutable: true,
        data: secretData({ 'tls.crt': cert, 'tls.key': key }),
      })
      .catch(ignoring(409));
  }
}

export async function readKey({ hub, cluster }: Place, name: ClusterKeyName): Promise<KeyPair> {
  const metadata = systemSecretOf(cluster, name);
  const secret = await hub.get(secrets, metadata);
  const [cert, key] = [secretText(secret, 'tls.crt'), secretText(secret, 'tls.key')];
  if (cert && key) return { cert, key };
  const what = `Secret ${SYSTEM_NAMESPACE}/${metadata.name} held a key of cluster ${cluster.metadata.name}`;
  const wayOut = 'restore it from a backup or from /etc/kubernetes/pki on a master';
  throw secret
    ? new Stalled(
        'InvalidKey',
        `${what}, and lacks tls.crt or tls.key; ${wayOut}, then run "slipway retry"`,
      )
    : new Stalled('KeysLost', `${what} and is missing; ${wayOut}`);
}

export async function readPki(place: Place): Promise<ClusterPki> {
  const entries = await Promise.all(
    CLUSTER_KEY_NAMES.map(async (name) => [name, await readKey(place, name)] as const),
  );
  return Object.fromEntries(entries) as ClusterPki;
}

/** Keeps its certificate until half its life is over, so that a repeat changes nothing. */
export async function ensureKubeconfig(site: Site): Promise<void> {
  const { hub, cluster, account } = site;
  const metadata = systemSecretOf(cluster, 'kubeconfig');
  const stored = secretText(await hub.get(secrets, metadata), KUBECONFIG_KEY);
  const current = stored
    ? parseStoredKubeconfig(stored, `Secret ${metadata.name}`).credentials
    : {};
  const ca = await readKey(site, 'ca');
  const kubeconfig = renderKubeconfig(cluster.metadata.name, {
    server: `https://${cluster.status?.endpoint}`,
    ca: ca.cert,
    proxyURL: account.spec.apiProxyURL,
    credentials:
      current.cert && Date.now() < renewalTimeOf(current.cert)
        ? current
        : await issueAdministrator(ca),
  });
  await hub.apply(secrets, { metadata, data: secretData({ [KUBECONFIG_KEY]: kubeconfig }) });
}

export const readKubeconfig = ({
  hub,
  cluster,
}: Place): Promise<{ text: string; source: string }> =>
  readSystemSecret(
    hub,
    { ...systemSecretOf(cluster, 'kubeconfig'), key: KUBECONFIG_KEY },
    `cluster ${cluster.metadata.name}`,
  );

/** Runs `work` as the administrator of the cluster itself. */
export async function inCluster<T>(
  site: Site,
  work: (client: KubeClient) => Promise<T>,
): Promise<T> {
  const { text, source } = await readKubeconfig(site);
  const stored = parseStoredKubeconfig(text, source);
  // Its Cluster has the same Secret, and knows which cluster that must lead to.
  const member = await site.hub.get(clusters, memberKeyOf(site.cluster));
  const isRegistered = member && belongsTo(site.cluster.spec, member);
  const client = KubeClient.to(isRegistered ? pinnedTo(member, stored) : stored);
  try {
    return await work(client.until(site.signal));
  } finally {
    client.close();
  }
}

export async function eraseCredentials({ hub, cluster }: Place): Promise<void> {
  for (const part of ['kubeconfig', 'password', ...CLUSTER_KEY_NAMES] as const) {
    await hub.delete(secrets, systemSecretOf(cluster, part));
  }
  await deleteSnapshots(hub, cluster);
}
