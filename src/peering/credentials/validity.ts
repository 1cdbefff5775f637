import { X509Certificate } from 'node:crypto';
import { fingerprintOf } from './keys.ts';
import { bytesOf } from './proof.ts';

/** Times are in milliseconds since the epoch. */
export interface Validity {
  issuedAt: number;
  renewsAt: number;
  expiresAt: number;
  fingerprint: string;
}

/** Kubernetes dates a certificate this much before it signs it. */
const BACKDATING_MS = 5 * 60_000;

/** Of a certificate in base64. Undefined if there is none, or it is not one. */
export function validityOf(certificate: string | undefined): Validity | undefined {
  try {
    const { validFromDate, validToDate, publicKey } = new X509Certificate(bytesOf(certificate));
    const expiresAt = validToDate.getTime();
    const issuedAt = Math.min(validFromDate.getTime() + BACKDATING_MS, expiresAt);
    const renewsAt = issuedAt + Math.round(((expiresAt - issuedAt) * 2) / 3);
    return { issuedAt, renewsAt, expiresAt, fingerprint: fingerprintOf(publicKey) };
  } catch {
    return undefined;
  }
}
