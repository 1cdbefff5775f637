import type { Refusal } from '../../api/liqo-names.ts';
import type { Tenant } from '../../api/liqo.ts';
import { judgeRequest } from './csr.ts';
import { decodePublicKey, fingerprintOf, isSignatureOf, isSound, SOUND_KEYS } from './keys.ts';
import { loginOf } from './logins.ts';

export const bytesOf = (base64 = ''): Buffer => Buffer.from(base64, 'base64');

/** Whether a Tenant's key signed this nonce and its request. It does not say whether that key is welcome. */
export async function judgeProof(
  { clusterID = '', publicKey, signature, csr }: Partial<NonNullable<Tenant['spec']>>,
  nonce: string,
): Promise<Refusal | { fingerprint: string }> {
  const key = decodePublicKey(bytesOf(publicKey));
  if (!key || !isSound(key)) {
    return {
      reason: 'InvalidPublicKey',
      message: key
        ? `spec.publicKey is too weak or of an unknown type; use ${SOUND_KEYS}`
        : 'spec.publicKey is not a key; give a PEM "PUBLIC KEY", or the 32 bytes of an Ed25519 key, in base64',
    };
  }
  if (!isSignatureOf(nonce, bytesOf(signature), key)) {
    return {
      reason: 'SignatureVerificationFailed',
      message:
        "spec.signature is not that key's signature of the current nonce; generate the Tenant again from the nonce's 88 characters",
    };
  }
  const fingerprint = fingerprintOf(key);
  const { fault } = await judgeRequest(bytesOf(csr), loginOf({ consumer: clusterID }), fingerprint);
  return fault
    ? { reason: 'InvalidCSR', message: `spec.csr ${fault}; generate the Tenant again` }
    : { fingerprint };
}
