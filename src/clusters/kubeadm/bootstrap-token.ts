import { createHmac } from 'node:crypto';
import { timestamp } from '../../api/status.ts';
import { secretData, type Secret } from '../../kube/builtin.ts';
import type { KeyPair } from '../../pki/certificates.ts';

export const TOKEN_LIFETIME_MINUTES = 30;
const ID_LENGTH = 6;

/** Derived from the CA's key, so that a repeated step issues the same token and none is stored. */
export function bootstrapToken(ca: KeyPair, machine: string): string {
  const mac = createHmac('sha256', ca.key).update(`bootstrap-token ${machine}`).digest('hex');
  const digits = BigInt(`0x${mac}`).toString(36).padStart(22, '0').slice(-22);
  return `${digits.slice(0, ID_LENGTH)}.${digits.slice(ID_LENGTH)}`;
}

/** The Secret that makes a cluster accept the token, from now until it expires. */
export function bootstrapTokenSecret(token: string): Secret {
  const id = token.slice(0, ID_LENGTH);
  const secret = token.slice(ID_LENGTH + 1);
  return {
    metadata: { namespace: 'kube-system', name: `bootstrap-token-${id}` },
    type: 'bootstrap.kubernetes.io/token',
    data: secretData({
      'token-id': id,
      'token-secret': secret,
      expiration: timestamp(new Date(Date.now() + TOKEN_LIFETIME_MINUTES * 60_000)),
      'usage-bootstrap-authentication': 'true',
      'usage-bootstrap-signing': 'true',
      'auth-extra-groups': 'system:bootstrappers:kubeadm:default-node-token',
    }),
  };
}
