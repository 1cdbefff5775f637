// The credential with which the autoscaler reaches the cluster that it scales.
import { randomBytes } from 'node:crypto';
import { AUTOSCALER_NAME, autoscalerNamespaceOf } from '../../../src/api/autoscaler.ts';
import { KUBECONFIG_KEY, markOf } from '../../../src/api/names.ts';
import type { ProvisionedCluster } from '../../../src/api/provisioned-cluster.ts';
import { MEMBER_ROLE, memberRightsOf } from '../../../src/clusters/autoscaling/member-rights.ts';
import { digest } from '../../../src/common/digest.ts';
import { required } from '../../../src/common/failures.ts';
import { secretData, secrets, secretText } from '../../../src/kube/builtin.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { parseStoredKubeconfig, renderKubeconfig } from '../../../src/kube/stored-kubeconfig.ts';
import {
  describeCertificate,
  issueCertificate,
  renewalTimeOf,
} from '../../../src/pki/certificates.ts';
import type { ClusterScope } from '../provisioning/cluster-scope.ts';
import { readKey } from '../provisioning/credentials.ts';

const LIFETIME_MS = 90 * 24 * 60 * 60 * 1000;
/** On the Secret: a digest of what, besides its age, calls for a new credential. */
const ISSUED_FOR = 'slipway.dev/issued-for';

/** `client` reaches the cluster itself. */
export type MemberScope = ClusterScope & { client: KubeClient };

export interface MemberAccess {
  kubeconfigDigest: string;
  /** In milliseconds since the epoch. */
  renewsAt: number;
}

/** Each certificate is for a user of its own, and only the newest is bound. So a renewal revokes the one before. */
export async function ensureMemberAccess(
  scope: MemberScope,
  { metadata, spec, status = {} }: ProvisionedCluster,
): Promise<MemberAccess> {
  const { hub, client, account } = scope;
  const key = { namespace: autoscalerNamespaceOf(spec), name: AUTOSCALER_NAME };
  const ca = await readKey(scope, 'ca');
  const address = {
    server: `https://${status.endpoint}`,
    ca: ca.cert,
    proxyURL: account.spec.apiProxyURL,
  };
  const issuedFor = digest({ address, hubUser: status.credentials?.hub?.user });

  const secret = await hub.get(secrets, key);
  const isCurrent = secret?.metadata.annotations?.[ISSUED_FOR] === issuedFor;
  const stored = isCurrent ? secretText(secret, KUBECONFIG_KEY) : undefined;
  let cert =
    stored && parseStoredKubeconfig(stored, `Secret ${key.namespace}/${key.name}`).credentials.cert;
  if (!cert || renewalTimeOf(cert) <= Date.now()) {
    const commonName = `${MEMBER_ROLE}:${randomBytes(6).toString('hex')}`;
    const credentials = await issueCertificate(ca, {
      commonName,
      lifetimeMs: LIFETIME_MS,
      keyType: 'ec',
    });
    await hub.apply(secrets, {
      metadata: { ...key, labels: markOf(spec), annotations: { [ISSUED_FOR]: issuedFor } },
      data: secretData({
        [KUBECONFIG_KEY]: renderKubeconfig(metadata.name, { ...address, credentials }),
      }),
    });
    cert = credentials.cert;
  }
  const user = required(describeCertificate(cert).commonName, "the autoscaler's user");
  for (const manifest of memberRightsOf(user)) await client.applyManifest(manifest);
  return { kubeconfigDigest: digest(cert), renewsAt: renewalTimeOf(cert) };
}

export async function revokeMemberAccess(client: KubeClient): Promise<void> {
  for (const manifest of memberRightsOf(MEMBER_ROLE)) {
    const resource = await client.discover(manifest);
    if (resource) await client.delete(resource, manifest.metadata);
  }
}
