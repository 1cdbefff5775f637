// Decides whether a provider accepts the key that a Tenant presents.
import { annotationOf, liqoLabels, peeringMarks, peerOf } from '../../api/liqo-names.ts';
import type { Tenant } from '../../api/liqo.ts';
import type { Problem } from '../../common/failures.ts';
import { formatList } from '../../common/text.ts';
import type { Secret } from '../../kube/builtin.ts';
import { keyText } from '../../kube/objects.ts';
import { whyInvalidAddress } from '../credentials/addresses.ts';
import { verifyProof } from '../credentials/proof.ts';
import { nonceOf } from '../peers/nonces.ts';
import { isTrustedKey, type PeerScope } from '../peers/scope.ts';

export interface VerifiedKey {
  fingerprint: string;
  /** The Secret with the nonce that the key signed. */
  nonceSecret: Secret;
}

/** `nonceSecrets` are those of all consumers, because a nonce that one consumer has used is spent for all. */
export async function verifyTenantKey(
  scope: PeerScope,
  tenant: Tenant,
  consumer: string,
  nonceSecrets: Secret[],
): Promise<VerifiedKey | Problem> {
  const selected = selectNonce(nonceSecrets, consumer, tenant.metadata.namespace);
  if ('reason' in selected) return selected;
  const proof = await verifyProof({ ...tenant.spec, clusterID: consumer }, selected.nonce);
  if ('reason' in proof) return proof;
  const key = { fingerprint: proof.fingerprint, nonceSecret: selected.secret };
  return findKeyProblem(scope, tenant, key) ?? key;
}

function selectNonce(
  all: Secret[],
  consumer: string,
  namespace: string,
): { secret: Secret; nonce: string } | Problem {
  const own = all.filter(
    (each) => peerOf(each) === consumer && each.metadata.namespace === namespace,
  );
  if (own.length > 1) {
    return {
      reason: 'Ambiguous',
      message: `Secrets ${formatList(own.map(({ metadata }) => keyText(metadata)))} are all nonces for ${consumer}; delete all but one`,
    };
  }
  const [secret] = own;
  const nonce = nonceOf(secret);
  if (!secret || !nonce) {
    return {
      reason: 'NonceNotFound',
      message: `Namespace ${namespace} has no nonce for ${consumer}; create an empty Secret there with the labels ${liqoLabels.nonce}=true and ${liqoLabels.peer}=${consumer}, and generate the Tenant from the nonce that Slipway writes into it`,
    };
  }
  const isUsed = (each: Secret): boolean => annotationOf(each, peeringMarks.usedBy) !== undefined;
  if (!isUsed(secret) && all.some((other) => nonceOf(other) === nonce && isUsed(other))) {
    return {
      reason: 'NonceReused',
      message: `Another tenant has used the nonce in Secret ${keyText(secret.metadata)}; empty that Secret, and sign the new nonce`,
    };
  }
  return { secret, nonce };
}

/** A valid signature shows only that whoever wrote the Tenant has some key and can read the nonce. */
function findKeyProblem(
  scope: PeerScope,
  { spec, status }: Tenant,
  { fingerprint, nonceSecret }: VerifiedKey,
): Problem | undefined {
  const pinned = status?.keyFingerprint;
  if (pinned !== undefined && pinned !== fingerprint) {
    return {
      reason: 'KeyChanged',
      message: `spec.publicKey is not the key that the provider accepted, ${pinned}; restore that key, or delete the Tenant and repeat the handshake`,
    };
  }
  const usedBy = annotationOf(nonceSecret, peeringMarks.usedBy);
  if (usedBy !== undefined && usedBy !== fingerprint) {
    return {
      reason: 'NonceReused',
      message: `Another key has used the nonce in Secret ${keyText(nonceSecret.metadata)}; delete that Secret, and sign a new nonce`,
    };
  }
  if (!isTrustedKey(scope, fingerprint)) {
    return {
      reason: 'UntrustedKey',
      message: `The provider does not trust spec.publicKey; if the key is the consumer's, add ${fingerprint} to spec.peering.trustedKeys of Cluster ${scope.cluster.metadata.name}`,
    };
  }
  const flaw = whyInvalidAddress({ proxyURL: spec?.proxyURL });
  return flaw ? { reason: 'InvalidAddress', message: `spec.${flaw}` } : undefined;
}
