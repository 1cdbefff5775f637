// The credentials with which Harvester's cloud provider and storage driver, inside a cluster, call Harvester.
import { parseAllDocuments } from 'yaml';
import { manifestsKeyOf, type CloudProviderRequest } from '../../../src/api/harvester-cluster.ts';
import { belongsTo } from '../../../src/api/names.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { measure } from '../../../src/common/json-size.ts';
import { asRecord, omit } from '../../../src/common/json.ts';
import {
  clusterRoleBindings,
  configMaps,
  roleBindings,
  secrets,
  secretText,
  serviceAccounts,
  toBase64,
  type ConfigMap,
} from '../../../src/kube/builtin.ts';
import { ignoring } from '../../../src/kube/errors.ts';
import { keyText, uidOf, type KubeObject, type Resource } from '../../../src/kube/objects.ts';
import { renderKubeconfig } from '../../../src/kube/stored-kubeconfig.ts';
import {
  checkEditableInPlace,
  EDITED_YAML,
  parseDocuments,
  toYaml,
} from '../../../src/kube/yaml.ts';
import { readReferenced } from '../../../src/runtime/references.ts';
import {
  accessKeysOf,
  clusterRoles,
  ensureCloudProviderRights,
  ensureMarked,
} from './cloud-provider-rights.ts';
import { findServerForGuests } from './guest-server.ts';
import type { GuestCluster } from './marks.ts';
import { waitForHarvester, type HarvesterSession } from './session.ts';

const SYSTEM = 'kube-system';

export async function readManifests(
  { hub, referrer }: HarvesterSession,
  request: CloudProviderRequest,
): Promise<{ configMap: ConfigMap; text: string; source: string }> {
  if (!Object.values(request).every(Boolean)) {
    throw new Stalled(
      'ManifestsNotFound',
      `updateCloudProviderConfig of ${referrer.name} is incomplete; fill in all five fields, or none`,
    );
  }
  const key = manifestsKeyOf(request);
  const configMap = await readReferenced(hub, configMaps, key, referrer, 'ManifestsNotFound');
  const text = configMap.data?.[request.manifestsConfigMapKey];
  const source = `key "${request.manifestsConfigMapKey}" of ConfigMap ${keyText(key)}`;
  if (text === undefined) {
    throw new Stalled(
      'ManifestsNotFound',
      `${referrer.name} needs ${source}; add it, or correct manifestsConfigMapKey`,
    );
  }
  parseDocuments(text, source);
  checkEditableInPlace(text, source);
  return { configMap, text, source };
}

/**
 * Sets one key of one Secret among the documents, or appends that Secret. The other documents stay
 * byte for byte.
 */
export function withCredentials(
  manifests: string,
  request: CloudProviderRequest,
  kubeconfig: string,
): string {
  const { cloudConfigCredentialsSecretName: name, cloudConfigCredentialsSecretKey: key } = request;
  const data = { [key]: toBase64(kubeconfig) };
  for (const { contents } of parseAllDocuments(manifests, { uniqueKeys: false })) {
    const [start = 0, end = 0] = contents?.range ?? [];
    const secret = asRecord(parseDocuments(manifests.slice(start, end), 'the manifests')[0]);
    const metadata = asRecord(secret.metadata);
    if (
      secret.apiVersion !== 'v1' ||
      secret.kind !== 'Secret' ||
      metadata.namespace !== SYSTEM ||
      metadata.name !== name
    ) {
      continue;
    }
    measure(secret, EDITED_YAML, `Secret ${name} among the manifests`);
    // stringData would win over data.
    const stringData = secret.stringData && omit(asRecord(secret.stringData), key);
    const filled = toYaml({ ...secret, data: { ...asRecord(secret.data), ...data }, stringData });
    return manifests.slice(0, start) + filled + manifests.slice(end).replace(/^\r?\n/, '');
  }
  const added = toYaml({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { namespace: SYSTEM, name },
    type: 'Opaque',
    data,
  });
  return manifests.trim() ? `${manifests.replace(/\n?$/, '\n')}---\n${added}` : added;
}

/** Returns a kubeconfig for a ServiceAccount that only this cluster uses. */
export async function ensureCloudProviderAccess(
  harvester: HarvesterSession,
  guest: GuestCluster,
): Promise<string> {
  const { client, target } = harvester;
  const keys = accessKeysOf(harvester, guest);
  await ensureCloudProviderRights(harvester, guest);
  const serviceAccount = await ensureMarked(harvester, guest, serviceAccounts, {
    metadata: keys.account,
  });
  const { name } = serviceAccount.metadata;
  const uid = uidOf(serviceAccount);
  await ensureMarked(harvester, guest, secrets, {
    metadata: {
      ...keys.token,
      annotations: {
        'kubernetes.io/service-account.name': name,
        'kubernetes.io/service-account.uid': uid,
      },
      ownerReferences: [{ apiVersion: 'v1', kind: 'ServiceAccount', name, uid }],
    },
    type: 'kubernetes.io/service-account-token',
  });
  const readToken = async () => {
    const secret = await client.get(secrets, keys.token);
    const [token, ca] = [secretText(secret, 'token'), secretText(secret, 'ca.crt')];
    return token && ca ? { ca, credentials: { token } } : undefined;
  };
  const access = await waitForHarvester(
    harvester,
    () => `a token in Secret ${keyText(keys.token)}`,
    readToken,
  );
  return renderKubeconfig(
    'default',
    { server: await findServerForGuests(harvester, access), ...access },
    { name: 'context', namespace: target },
  );
}

/** This runs even if the spec asks for no cloud provider, because the spec may have been edited. */
export async function removeCloudProviderAccess(
  harvester: HarvesterSession,
  guest: GuestCluster,
): Promise<void> {
  const { account, storageBinding, token, clusterWide } = accessKeysOf(harvester, guest);
  const made: [Resource, KubeObject['metadata']][] = [
    [clusterRoleBindings, clusterWide],
    [clusterRoles, clusterWide],
    [roleBindings, storageBinding],
    [roleBindings, account],
    [secrets, token],
    [serviceAccounts, account],
  ];
  for (const [resource, key] of made) {
    const present = await harvester.client.get(resource, key).catch(ignoring(403));
    if (present && belongsTo(guest, present)) {
      await harvester.client.delete(resource, present.metadata);
    }
  }
}
