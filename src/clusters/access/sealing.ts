// Passes a text through an object that others can read. The answer is a JWE (RFC 7516) for a key that is used once.
import { compactDecrypt, CompactEncrypt, exportJWK, generateKeyPair, importJWK } from 'jose';
import { PUBLIC_KEY_PATTERN } from '../../api/cluster-access.ts';
import { required } from '../../common/failures.ts';

const HEADER = { alg: 'ECDH-ES', enc: 'A256GCM' };
const CURVE = 'X25519';

export interface Recipient {
  publicKey: string;
  open(sealed: string): Promise<string>;
}

/** The private key never leaves this process. */
export async function createRecipient(): Promise<Recipient> {
  const { publicKey, privateKey } = await generateKeyPair(HEADER.alg, { crv: CURVE });
  return {
    publicKey: required((await exportJWK(publicKey)).x, 'the public key'),
    async open(sealed) {
      const { plaintext } = await compactDecrypt(sealed, privateKey);
      return Buffer.from(plaintext).toString();
    },
  };
}

export const isPublicKey = (text: string): boolean => new RegExp(PUBLIC_KEY_PATTERN).test(text);

export async function seal(text: string, publicKey: string): Promise<string> {
  const key = await importJWK({ kty: 'OKP', crv: CURVE, x: publicKey }, HEADER.alg);
  return new CompactEncrypt(Buffer.from(text)).setProtectedHeader(HEADER).encrypt(key);
}
