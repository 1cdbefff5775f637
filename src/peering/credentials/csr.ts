import 'reflect-metadata';
import { createPublicKey, type KeyObject } from 'node:crypto';
import * as x509 from '@peculiar/x509';
import { truncate } from '../../common/text.ts';
import { CURVES, fingerprintOf, isSound, SOUND_KEYS, typeOfKey } from './keys.ts';
import type { Login } from './logins.ts';

const MAX_REQUEST_BYTES = 8192;
const REQUEST_PEM =
  /^-----BEGIN CERTIFICATE REQUEST-----\r?\n([A-Za-z0-9+/=\r\n]+)\n-----END CERTIFICATE REQUEST-----(\r?\n)?$/;

function algorithmOf(key: KeyObject): { name: string; hash?: string; namedCurve?: string } {
  const curve = CURVES[key.asymmetricKeyDetails?.namedCurve ?? ''];
  if (curve) return { name: 'ECDSA', namedCurve: curve.name, hash: curve.hash };
  return typeOfKey(key) === 'RSA'
    ? { name: 'RSASSA-PKCS1-v1_5', hash: 'SHA-256' }
    : { name: 'Ed25519' };
}

export async function newRequest({ user, group }: Login, key: KeyObject): Promise<Buffer> {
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

export type RequestVerdict = { fingerprint: string; fault?: undefined } | { fault: string };

/**
 * The one check of every request, since whatever its subject says, the API server will believe.
 * A fault completes the sentence "the request ...". Without `fingerprint`, any sound key will do.
 */
export async function judgeRequest(
  pem: Buffer,
  login: Login,
  fingerprint?: string,
): Promise<RequestVerdict> {
  if (pem.length === 0) return { fault: 'is missing' };
  if (pem.length > MAX_REQUEST_BYTES) return { fault: `is longer than ${MAX_REQUEST_BYTES} bytes` };
  const body = REQUEST_PEM.exec(pem.toString('latin1'))?.[1];
  if (!body) return { fault: 'is not one PEM block "CERTIFICATE REQUEST" with nothing around it' };
  try {
    const request = new x509.Pkcs10CertificateRequest(new Uint8Array(Buffer.from(body, 'base64')));
    const key = createPublicKey({
      key: Buffer.from(request.publicKey.rawData),
      type: 'spki',
      format: 'der',
    });
    const fault = contentFault(request, login) ?? keyFault(key, fingerprint);
    if (fault) return { fault };
    return (await request.verify())
      ? { fingerprint: fingerprintOf(key) }
      : { fault: 'is not signed by its own key' };
  } catch {
    return { fault: 'is not a well-formed PKCS#10 request' };
  }
}

function contentFault(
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
  return asksForMore ? 'asks for extensions, and must ask for none' : undefined;
}

function keyFault(key: KeyObject, fingerprint: string | undefined): string | undefined {
  if (!isSound(key)) return `has a key that is not ${SOUND_KEYS}`;
  return fingerprint && fingerprintOf(key) !== fingerprint
    ? "is for another key than the Tenant's"
    : undefined;
}
