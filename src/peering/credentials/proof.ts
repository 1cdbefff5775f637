import type { Problem } from '../../common/failures.ts';
import { bytesOf } from './base64.ts';
import { verifyCsr } from './csr.ts';
import {
  decodePublicKey,
  isSignatureOf,
  isSupportedKey,
  keyFingerprintOf,
  SUPPORTED_KEYS,
} from './keys.ts';
import { loginOf } from './principals.ts';

/** The fields of a Tenant with which a consumer proves that it has a private key. */
export interface Proof {
  clusterID: string;
  publicKey?: string;
  signature?: string;
  csr?: string;
}

/** Checks that one key signed both the nonce and the CSR. Whether the provider accepts that key is a separate check. */
export async function verifyProof(
  { clusterID, publicKey, signature, csr }: Proof,
  nonce: string,
): Promise<Problem | { fingerprint: string }> {
  const key = decodePublicKey(bytesOf(publicKey));
  if (!key || !isSupportedKey(key)) {
    return {
      reason: 'InvalidPublicKey',
      message: key
        ? `spec.publicKey is too weak or of an unknown type; use ${SUPPORTED_KEYS}`
        : 'spec.publicKey is not a key; give a PEM "PUBLIC KEY", or the 32 bytes of an Ed25519 key, in base64',
    };
  }
  if (!isSignatureOf(nonce, bytesOf(signature), key)) {
    return {
      reason: 'SignatureVerificationFailed',
      message:
        "spec.signature is not a signature of the current nonce by spec.publicKey; generate the Tenant again from the nonce's 88 characters",
    };
  }
  const fingerprint = keyFingerprintOf(key);
  const { flaw } = await verifyCsr(bytesOf(csr), loginOf({ consumer: clusterID }), fingerprint);
  return flaw
    ? { reason: 'InvalidCSR', message: `spec.csr ${flaw}; generate the Tenant again` }
    : { fingerprint };
}
