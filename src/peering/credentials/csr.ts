import 'reflect-metadata';
import { createPublicKey, type KeyObject } from 'node:crypto';
import * as x509 from '@peculiar/x509';
import { truncate } from '../../common/text.ts';
import { curveOf, keyFingerprintOf, isSupportedKey, SUPPORTED_KEYS, typeOfKey } from './keys.ts';
import type { Login } from './principals.ts';

const MAX_CSR_BYTES = 8192;
const CSR_PEM =
  /^-----BEGIN CERTIFICATE REQUEST-----\r?\n([A-Za-z0-9+/=\r\n]+)\n-----END CERTIFICATE REQUEST-----(\r?\n)?$/;

function algorithmOf(key: KeyObject): { name: string; hash?: string; namedCurve?: string } {
  const curve = curveOf(key);
  if (curve) return { name: 'ECDSA', namedCurve: curve.name, hash: curve.hash };
  return typeOfKey(key) === 'RSA'
    ? { name: 'RSASSA-PKCS1-v1_5', hash: 'SHA-256' }
    : { name: 'Ed25519' };
}

export async function createCsr({ user, group }: Login, key: KeyObject): Promise<Buffer> {
  const algorithm = algorithmOf(key);
  const request = await x509.Pkcs10CertificateRequestGenerator.create({
    name: [{ O: [group] }, { CN: [user] }] as x509.JsonName,
    signingAlgorithm: algorithm,
    keys: {
      privateKey: key.toCryptoKey(algorithm, false, ['sign']),
      publicKey: createPublicKey(key).toCryptoKey(algorithm, true, ['verify']),
    },
  });
  return Buffer.from(`${request.toString('pem')}\n`);
}

/** `flaw` completes the sentence "The CSR ...". */
export type CsrCheck =
  { fingerprint: string; flaw?: undefined } | { fingerprint?: undefined; flaw: string };

/**
 * Checks a certificate signing request (CSR). Every CSR must pass this before it is signed, because the
 * API server trusts whatever subject a certificate has. Without `fingerprint`, any supported key passes.
 */
export async function verifyCsr(
  pem: Buffer,
  login: Login,
  fingerprint?: string,
): Promise<CsrCheck> {
  if (pem.length === 0) return { flaw: 'is missing' };
  if (pem.length > MAX_CSR_BYTES) return { flaw: `is longer than ${MAX_CSR_BYTES} bytes` };
  const body = CSR_PEM.exec(pem.toString('latin1'))?.[1];
  if (!body) return { flaw: 'is not one PEM block "CERTIFICATE REQUEST" with nothing around it' };
  try {
    const request = new x509.Pkcs10CertificateRequest(new Uint8Array(Buffer.from(body, 'base64')));
    const key = createPublicKey({
      key: Buffer.from(request.publicKey.rawData),
      type: 'spki',
      format: 'der',
    });
    const flaw = whyInvalidContent(request, login) ?? whyInvalidKey(key, fingerprint);
    if (flaw) return { flaw };
    return (await request.verify())
      ? { fingerprint: keyFingerprintOf(key) }
      : { flaw: 'is not signed by its own key' };
  } catch {
    return { flaw: 'is not a well-formed PKCS#10 request' };
  }
}

function whyInvalidContent(
  request: x509.Pkcs10CertificateRequest,
  { user, group }: Login,
): string | undefined {
  const parts = request.subjectName
    .toJSON()
    .flatMap((part) => Object.entries(part))
    .flatMap(([field, values]) => values.map((value) => `${field}=${value}`));
  const wanted = [`O=${group}`, `CN=${user}`];
  if (parts.length !== wanted.length || !wanted.every((part) => parts.includes(part))) {
    return `has the subject ${JSON.stringify(truncate(parts.join(', '), 200))}, which must be exactly "${wanted.join(', ')}"`;
  }
  const asksForMore = request.extensions.length > 0 || request.attributes.length > 1;
  return asksForMore ? 'asks for extensions, which are not allowed' : undefined;
}

function whyInvalidKey(key: KeyObject, fingerprint: string | undefined): string | undefined {
  if (!isSupportedKey(key)) return `has a key that is not ${SUPPORTED_KEYS}`;
  return fingerprint && keyFingerprintOf(key) !== fingerprint
    ? "is for another key than the Tenant's"
    : undefined;
}
