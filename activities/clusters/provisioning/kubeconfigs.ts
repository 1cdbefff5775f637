// The Secret in which the hub keeps its own kubeconfig for a built cluster, and the owner's.
import { isDeepStrictEqual } from 'node:util';
import { CREDENTIAL_HOLDERS, type CredentialHolder } from '../../../src/api/cluster-access.ts';
import { KUBECONFIG_KEY, ownerKubeconfigName } from '../../../src/api/names.ts';
import { timestamp } from '../../../src/api/status.ts';
import { serialOf, userNameOf } from '../../../src/clusters/access/identities.ts';
import { secretData, secrets, secretText } from '../../../src/kube/builtin.ts';
import { retryOnConflict } from '../../../src/kube/errors.ts';
import {
  parseStoredKubeconfig,
  renderKubeconfig,
  type InlineEndpoint,
} from '../../../src/kube/stored-kubeconfig.ts';
import {
  describeCertificate,
  issueCertificate,
  renewalTimeOf,
} from '../../../src/pki/certificates.ts';
import type { ClusterScope } from './cluster-scope.ts';
import { readKey, systemSecretMetadataOf, type ClusterOnHub } from './credentials.ts';
import { writeOwnerSecret } from './owner-secrets.ts';

const KEYS = { hub: KUBECONFIG_KEY, owner: 'owner' };
/** These are written together with the certificates that they are about, and so are restored with them. */
const RECORDS = {
  hub: 'slipway.dev/hub-rotation',
  owner: 'slipway.dev/owner-rotation',
  irrevocableUntil: 'slipway.dev/irrevocable-until',
};

export interface Kubeconfigs {
  /** Absent if the Secret does not exist. */
  resourceVersion?: string;
  endpoints: Partial<Record<CredentialHolder, InlineEndpoint>>;
  /** The request for a rotation that each credential answers. */
  rotations: Partial<Record<CredentialHolder, string>>;
  /** When the last certificate expires that was stored here and cannot be revoked. */
  irrevocableUntil?: string;
}

export const userOf = (endpoint: InlineEndpoint | undefined): string | undefined =>
  endpoint?.credentials.cert && describeCertificate(endpoint.credentials.cert).commonName;

/** Undefined for a certificate that Slipway does not renew, because it is not for one of the holder's users. */
export function renewalOf(
  holder: CredentialHolder,
  endpoint: InlineEndpoint | undefined,
): number | undefined {
  const cert = endpoint?.credentials.cert;
  return cert && serialOf(holder, userOf(endpoint)) !== undefined ? renewalTimeOf(cert) : undefined;
}

/** Release 0.3.0 gave the hub and the owner one certificate, in a group that needs no binding. */
function irrevocableUntilOf(endpoint: InlineEndpoint | undefined): string | undefined {
  const cert = endpoint?.credentials.cert;
  if (!cert) return undefined;
  const { isAdministrator, expiresAt } = describeCertificate(cert);
  return isAdministrator ? timestamp(expiresAt) : undefined;
}

export async function readKubeconfigs({ hub, cluster }: ClusterOnHub): Promise<Kubeconfigs> {
  const key = systemSecretMetadataOf(cluster, 'kubeconfig');
  const secret = await hub.get(secrets, key);
  const parse = (holder: CredentialHolder): InlineEndpoint | undefined => {
    const text = secretText(secret, KEYS[holder]);
    return text ? parseStoredKubeconfig(text, `Secret ${key.name}`) : undefined;
  };
  const endpoints = { hub: parse('hub'), owner: parse('owner') };
  const { resourceVersion, annotations = {} } = secret?.metadata ?? {};
  return {
    resourceVersion,
    endpoints,
    rotations: { hub: annotations[RECORDS.hub], owner: annotations[RECORDS.owner] },
    irrevocableUntil: irrevocableUntilOf(endpoints.hub) ?? annotations[RECORDS.irrevocableUntil],
  };
}

/** Fails with a conflict if the Secret has changed since `before` was read. */
export async function writeKubeconfigs(
  { hub, cluster }: ClusterOnHub,
  before: Kubeconfigs,
  after: Kubeconfigs,
): Promise<void> {
  const contentOf = ({ endpoints, rotations, irrevocableUntil }: Kubeconfigs) => {
    const texts = CREDENTIAL_HOLDERS.flatMap((holder): [string, string][] => {
      const endpoint = endpoints[holder];
      return endpoint ? [[KEYS[holder], renderKubeconfig(cluster.metadata.name, endpoint)]] : [];
    });
    const records = Object.entries({
      [RECORDS.hub]: rotations.hub,
      [RECORDS.owner]: rotations.owner,
      [RECORDS.irrevocableUntil]: irrevocableUntil,
    }).filter((entry): entry is [string, string] => entry[1] !== undefined);
    return {
      data: secretData(Object.fromEntries(texts)),
      annotations: Object.fromEntries(records),
    };
  };
  const { data, annotations } = contentOf(after);
  if (isDeepStrictEqual({ data, annotations }, contentOf(before))) return;
  const { resourceVersion } = before;
  const metadata = {
    ...systemSecretMetadataOf(cluster, 'kubeconfig'),
    annotations,
    resourceVersion,
  };
  // A patch, because an apply would bring back a Secret that the cluster's removal has erased.
  if (resourceVersion) await hub.patch(secrets, metadata, { metadata, data });
  else await hub.create(secrets, { metadata, data });
}

/**
 * Gives both kubeconfigs the cluster's current address, and renews a certificate once half its life is
 * over. It changes no identity, and so does not need the cluster to answer.
 */
export const refreshKubeconfigs = (scope: ClusterScope): Promise<void> =>
  retryOnConflict(async () => {
    const stored = await readKubeconfigs(scope);
    const ca = await readKey(scope, 'ca');
    const address = {
      server: `https://${scope.cluster.status?.endpoint}`,
      ca: ca.cert,
      proxyURL: scope.account.spec.apiProxyURL,
    };
    const issue = async (commonName: string): Promise<InlineEndpoint> => ({
      ...address,
      credentials: await issueCertificate(ca, { commonName }),
    });
    const refresh = async (holder: CredentialHolder): Promise<InlineEndpoint | undefined> => {
      const endpoint = stored.endpoints[holder];
      const user = userOf(endpoint);
      if (user && (renewalOf(holder, endpoint) ?? Infinity) <= Date.now()) return issue(user);
      return endpoint && { ...address, credentials: endpoint.credentials };
    };
    const endpoints = {
      // The build needs only the address, so the first certificate is for a user who never gets any rights.
      hub: (await refresh('hub')) ?? (await issue(userNameOf('hub', 0))),
      owner: await refresh('owner'),
    };
    await writeKubeconfigs(scope, stored, { ...stored, endpoints });
  });

/** The hub's own credential is never handed out, except the one that release 0.3.0 shared with the owner. */
export async function readOwnerKubeconfig(onHub: ClusterOnHub): Promise<string | undefined> {
  const { hub, owner } = (await readKubeconfigs(onHub)).endpoints;
  const endpoint = owner ?? (irrevocableUntilOf(hub) ? hub : undefined);
  return endpoint && renderKubeconfig(onHub.cluster.metadata.name, endpoint);
}

/** Copies the owner's kubeconfig to the claim's namespace, and again if a rotation has overtaken the copy. */
export async function publishOwnerKubeconfig(onHub: ClusterOnHub): Promise<void> {
  const name = ownerKubeconfigName(onHub.cluster.metadata.name);
  for (let published: string | undefined; ;) {
    const kubeconfig = await readOwnerKubeconfig(onHub);
    if (!kubeconfig || kubeconfig === published) return;
    await writeOwnerSecret(onHub, name, { [KUBECONFIG_KEY]: kubeconfig });
    published = kubeconfig;
  }
}
