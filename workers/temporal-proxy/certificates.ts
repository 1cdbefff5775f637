// The certificates of the chart's own Temporal server. They are made on the hub and not by Helm, so
// that they are in no release record, and stay the same when Argo CD renders the chart again.
import { TEMPORAL_HOST, TEMPORAL_SECRET } from '../../src/install/bundled-temporal.ts';
import { secretData, secrets, secretText, type Secret } from '../../src/kube/builtin.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { keyText } from '../../src/kube/objects.ts';
import { createAuthority, issueCertificate, renewalTimeOf } from '../../src/pki/certificates.ts';

const LIFETIME_MS = 10 * 365 * 24 * 60 * 60 * 1000;

const KEYS = {
  ca: 'TEMPORAL_TLS_SERVER_CA_CERT_DATA',
  serverName: 'TEMPORAL_TLS_SERVER_NAME',
  clientCert: 'TEMPORAL_TLS_CLIENT_CERT_DATA',
  clientKey: 'TEMPORAL_TLS_CLIENT_KEY_DATA',
  cert: 'server.crt',
  key: 'server.key',
};

export interface ServerIdentity {
  ca: string;
  cert: string;
  key: string;
}

/** Makes new certificates if any is missing or half of their life is over. */
export async function ensureCertificates(hub: KubeClient): Promise<ServerIdentity> {
  const secret = await hub.get(secrets, TEMPORAL_SECRET);
  if (!secret) {
    throw new Error(`Secret ${keyText(TEMPORAL_SECRET)} is missing; run "helm upgrade"`);
  }
  const stored = identityIn(secret);
  if (stored && Date.now() < renewalTimeOf(stored.cert)) return stored;

  // The authority's key is not kept, so nobody can issue another certificate.
  const authority = await createAuthority('slipway-temporal');
  const subject = { lifetimeMs: LIFETIME_MS };
  const [server, client] = await Promise.all([
    issueCertificate(authority, { ...subject, commonName: TEMPORAL_HOST, hosts: [TEMPORAL_HOST] }),
    issueCertificate(authority, { ...subject, commonName: 'slipway' }),
  ]);
  await hub.patch(secrets, TEMPORAL_SECRET, {
    metadata: { resourceVersion: secret.metadata.resourceVersion },
    data: secretData({
      [KEYS.ca]: authority.cert,
      [KEYS.serverName]: TEMPORAL_HOST,
      [KEYS.clientCert]: client.cert,
      [KEYS.clientKey]: client.key,
      [KEYS.cert]: server.cert,
      [KEYS.key]: server.key,
    }),
  });
  return { ca: authority.cert, ...server };
}

function identityIn(secret: Secret): ServerIdentity | undefined {
  const [ca, cert, key] = [KEYS.ca, KEYS.cert, KEYS.key].map((name) => secretText(secret, name));
  const isComplete = Object.values(KEYS).every((name) => secretText(secret, name));
  return isComplete && ca && cert && key ? { ca, cert, key } : undefined;
}
