import { clusters } from '../../../src/api/cluster.ts';
import {
  belongsTo,
  clusterSecretName,
  KUBECONFIG_KEY,
  labels,
  SYSTEM_NAMESPACE,
} from '../../../src/api/names.ts';
import type { ProvisionedCluster } from '../../../src/api/provisioned-cluster.ts';
import { AddonRecords } from '../../../src/clusters/addons/records.ts';
import { deleteSnapshots } from '../../../src/clusters/kubeadm/snapshots.ts';
import { consoleOutputKeyOf } from '../../../src/clusters/provisioned/console-output.ts';
import { isBuilt } from '../../../src/clusters/provisioned/state.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { secretData, secrets, secretText } from '../../../src/kube/builtin.ts';
import { KubeClient } from '../../../src/kube/client.ts';
import { ignoring } from '../../../src/kube/errors.ts';
import type { ObjectMeta } from '../../../src/kube/objects.ts';
import { parseStoredKubeconfig } from '../../../src/kube/stored-kubeconfig.ts';
import { withIdentityCheck } from '../../../src/members/access/endpoints.ts';
import { ADMINISTRATORS, issueCertificate, type KeyPair } from '../../../src/pki/certificates.ts';
import {
  CLUSTER_KEY_NAMES,
  CLUSTER_KEYS,
  type ClusterKeyName,
  type ClusterPki,
} from '../../../src/pki/cluster-pki.ts';
import { readSystemSecret } from '../../../src/runtime/system-secret.ts';
import type { ClusterScope } from './cluster-scope.ts';
import { memberKeyOf } from './member-key.ts';

/** Longer than any step needs, because the usual monitoring rules raise an alert if a client's certificate has less than a week left. */
const STEP_CERTIFICATE_MS = 8 * 24 * 60 * 60 * 1000;

/** Enough to read and write a cluster's objects on the hub. */
export type ClusterOnHub = Pick<ClusterScope, 'hub' | 'cluster'>;

export const systemSecretMetadataOf = (
  { spec }: ProvisionedCluster,
  part: ClusterKeyName | 'kubeconfig' | 'password',
): ObjectMeta => ({
  namespace: SYSTEM_NAMESPACE,
  name: clusterSecretName(spec, part),
  labels: { [labels.clusterId]: spec.id },
});

/**
 * Whether the cluster's keys were created before, and so must not be created again. A hub that is being
 * restored may have neither the keys nor the cluster's status yet, so the platform is asked too.
 */
export async function checkIfSecretsExisted({
  hub,
  cluster,
  provider,
}: ClusterScope): Promise<boolean> {
  return (
    isBuilt(cluster) ||
    (cluster.status?.machines ?? []).some(({ phase }) => phase !== 'Planned') ||
    (await hub.get(secrets, systemSecretMetadataOf(cluster, 'kubeconfig'))) !== undefined ||
    (await provider.findMachines()).length > 0
  );
}

export async function ensurePki({ hub, cluster }: ClusterOnHub): Promise<void> {
  for (const name of CLUSTER_KEY_NAMES) {
    const metadata = systemSecretMetadataOf(cluster, name);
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

export async function readKey(
  { hub, cluster }: ClusterOnHub,
  name: ClusterKeyName,
): Promise<KeyPair> {
  const metadata = systemSecretMetadataOf(cluster, name);
  const secret = await hub.get(secrets, metadata);
  const [cert, key] = [secretText(secret, 'tls.crt'), secretText(secret, 'tls.key')];
  if (cert && key) return { cert, key };
  const subject = `Secret ${SYSTEM_NAMESPACE}/${metadata.name} held a key of cluster ${cluster.metadata.name}`;
  const remedy = 'restore it from a backup or from /etc/kubernetes/pki on a master';
  throw secret
    ? new Stalled(
        'InvalidKey',
        `${subject}, and lacks tls.crt or tls.key; ${remedy}, then run "slipway retry"`,
      )
    : new Stalled('KeysLost', `${subject} and is missing; ${remedy}`);
}

export async function readPki(onHub: ClusterOnHub): Promise<ClusterPki> {
  const entries = await Promise.all(
    CLUSTER_KEY_NAMES.map(async (name) => [name, await readKey(onHub, name)] as const),
  );
  return Object.fromEntries(entries) as ClusterPki;
}

/**
 * Runs `work` as the administrator of the cluster itself. The certificate is issued for this one step and
 * is never stored, so no rotation and no change of the cluster's RBAC can lock Slipway's steps out.
 */
export async function withClusterClient<T>(
  scope: ClusterOnHub & Pick<ClusterScope, 'signal'>,
  work: (client: KubeClient) => Promise<T>,
): Promise<T> {
  const { hub, cluster } = scope;
  const { text, source } = await readSystemSecret(
    hub,
    { ...systemSecretMetadataOf(cluster, 'kubeconfig'), key: KUBECONFIG_KEY },
    `cluster ${cluster.metadata.name}`,
  );
  const stored = parseStoredKubeconfig(text, source);
  const credentials = await readKey(scope, 'ca').then(issueStepCertificate, (error: unknown) => {
    if (!(error instanceof Stalled)) throw error;
    // A cluster whose keys are lost must still be torn down cleanly.
    return stored.credentials;
  });
  const endpoint = { ...stored, credentials };
  // The fleet's Cluster uses the same Secret, and records the identity that the server must have.
  const member = await hub.get(clusters, memberKeyOf(cluster));
  const isRegistered = member && belongsTo(cluster.spec, member);
  const client = KubeClient.to(isRegistered ? withIdentityCheck(member, endpoint) : endpoint);
  try {
    return await work(client.until(scope.signal));
  } finally {
    client.close();
  }
}

const issueStepCertificate = (ca: KeyPair): Promise<KeyPair> =>
  issueCertificate(ca, {
    commonName: 'slipway:lifecycle',
    organization: ADMINISTRATORS,
    keyType: 'ec',
    lifetimeMs: STEP_CERTIFICATE_MS,
  });

export async function eraseHubCredentials({ hub, cluster }: ClusterOnHub): Promise<void> {
  for (const part of ['kubeconfig', 'password', ...CLUSTER_KEY_NAMES] as const) {
    await hub.delete(secrets, systemSecretMetadataOf(cluster, part));
  }
  await hub.delete(secrets, consoleOutputKeyOf(cluster));
  await deleteSnapshots(hub, cluster);
  await AddonRecords.erase(hub, cluster);
}
