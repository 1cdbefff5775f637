import {
  createPublicKey,
  generateKeyPair,
  hash,
  randomBytes,
  sign,
  verify,
  type KeyObject,
} from 'node:crypto';
import { promisify } from 'node:util';
import type { KeyType } from '../../api/peering-settings.ts';

const generate = promisify(generateKeyPair);

const TYPES: Partial<Record<string, KeyType>> = { ed25519: 'Ed25519', ec: 'ECDSA', rsa: 'RSA' };
const CURVES: Partial<Record<string, { name: string; hash: string }>> = {
  prime256v1: { name: 'P-256', hash: 'SHA-256' },
  secp384r1: { name: 'P-384', hash: 'SHA-384' },
  secp521r1: { name: 'P-521', hash: 'SHA-512' },
};
const RSA_BITS = { min: 2048, max: 8192 };
const RAW_ED25519_BYTES = 32;
const PUBLIC_KEY_PEM =
  /^\s*-----BEGIN PUBLIC KEY-----([\w+/=\s]{1,2000})-----END PUBLIC KEY-----\s*$/;

export const typeOfKey = ({ asymmetricKeyType }: KeyObject): KeyType | undefined =>
  asymmetricKeyType && TYPES[asymmetricKeyType];

/** The curve of an ECDSA key, in WebCrypto's terms. Undefined unless it is a supported curve. */
export function curveOf(key: KeyObject): { name: string; hash: string } | undefined {
  const namedCurve = key.asymmetricKeyDetails?.namedCurve;
  return namedCurve ? CURVES[namedCurve] : undefined;
}

export async function newPrivateKey(type: KeyType): Promise<KeyObject> {
  if (type === 'RSA') return (await generate('rsa', { modulusLength: RSA_BITS.min })).privateKey;
  if (type === 'ECDSA') return (await generate('ec', { namedCurve: 'P-256' })).privateKey;
  const { privateKey } = await generate('ed25519', {});
  // Liqo up to 1.0.1 drops a final zero from the key.
  return encodePublicKey(privateKey).at(-1) === 0 ? newPrivateKey(type) : privateKey;
}

const publicPart = (key: KeyObject): KeyObject =>
  key.type === 'public' ? key : createPublicKey(key);

export const publicPem = (key: KeyObject): string =>
  publicPart(key).export({ type: 'spki', format: 'pem' }).toString();

const publicDer = (key: KeyObject): Buffer =>
  publicPart(key).export({ type: 'spki', format: 'der' });

export const keyFingerprintOf = (key: KeyObject): string =>
  `sha256:${hash('sha256', publicDer(key))}`;

/** Encodes the public key in the form that every version of Liqo reads. */
export const encodePublicKey = (key: KeyObject): Buffer =>
  typeOfKey(key) === 'Ed25519'
    ? publicDer(key).subarray(-RAW_ED25519_BYTES)
    : Buffer.from(publicPem(key));

/** Undefined unless the bytes are a single PEM public key or a raw Ed25519 key. */
export function decodePublicKey(bytes: Buffer): KeyObject | undefined {
  const body = PUBLIC_KEY_PEM.exec(bytes.toString('latin1'))?.[1];
  try {
    if (body) {
      return createPublicKey({ key: Buffer.from(body, 'base64'), type: 'spki', format: 'der' });
    }
    if (bytes.length !== RAW_ED25519_BYTES) return undefined;
    return createPublicKey({
      key: { kty: 'OKP', crv: 'Ed25519', x: bytes.toString('base64url') },
      format: 'jwk',
    });
  } catch {
    return undefined;
  }
}

export const SUPPORTED_KEYS = `Ed25519, ECDSA on P-256, P-384 or P-521, or RSA of ${RSA_BITS.min} to ${RSA_BITS.max} bits`;

export function isSupportedKey(key: KeyObject): boolean {
  const { modulusLength = 0, publicExponent = 0n } = key.asymmetricKeyDetails ?? {};
  const type = typeOfKey(key);
  if (type === 'ECDSA') return curveOf(key) !== undefined;
  if (type !== 'RSA') return type === 'Ed25519';
  return modulusLength >= RSA_BITS.min && modulusLength <= RSA_BITS.max && publicExponent >= 3n;
}

export const newNonce = (): string => randomBytes(64).toString('base64');

/** The same key signs CSRs and TLS handshakes, so Slipway signs only text that has the shape of a nonce. */
export const isNonce = (text: string): boolean => /^[A-Za-z0-9+/]{86}==$/.test(text);

const hashFor = (key: KeyObject): string | null => (typeOfKey(key) === 'Ed25519' ? null : 'sha256');

/** Liqo signs the base64 text of a nonce, and not the bytes that the text encodes. */
export const signNonce = (nonce: string, key: KeyObject): Buffer =>
  sign(hashFor(key), Buffer.from(nonce), key);

export const isSignatureOf = (nonce: string, signature: Buffer, key: KeyObject): boolean =>
  verify(hashFor(key), Buffer.from(nonce), key, signature);
