import { X509Certificate } from 'node:crypto';
import { bytesOf } from './base64.ts';
import { keyFingerprintOf } from './keys.ts';

/** Times are in milliseconds since the epoch. */
export interface Validity {
  issuedAt: number;
  renewsAt: number;
  expiresAt: number;
  fingerprint: string;
}

/** Kubernetes starts a certificate's validity this long before it signs the certificate. */
const BACKDATING_MS = 5 * 60_000;

/** Reads a certificate that is in base64. Undefined if it is absent or malformed. */
export function validityOf(certificate: string | undefined): Validity | undefined {
  try {
    const { validFromDate, validToDate, publicKey } = new X509Certificate(bytesOf(certificate));
    const expiresAt = validToDate.getTime();
    const issuedAt = Math.min(validFromDate.getTime() + BACKDATING_MS, expiresAt);
    const renewsAt = issuedAt + Math.round(((expiresAt - issuedAt) * 2) / 3);
    return { issuedAt, renewsAt, expiresAt, fingerprint: keyFingerprintOf(publicKey) };
  } catch {
    return undefined;
  }
}
