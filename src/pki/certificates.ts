import 'reflect-metadata';
import { createPrivateKey, hash, KeyObject, webcrypto, X509Certificate } from 'node:crypto';
import { isIP } from 'node:net';
import * as x509 from '@peculiar/x509';

/** Both values are PEM. For a signing key, `cert` is the public key. */
export interface KeyPair {
  cert: string;
  key: string;
}

export interface CertificateSubject {
  commonName: string;
  organization?: string;
  /** The names and addresses of a server. Without them the certificate is a client's. */
  hosts?: string[];
  /** Default: a year. */
  lifetimeMs?: number;
  /** Default: `rsa`, which every client reads. An `ec` key takes a hundredth of the time to generate. */
  keyType?: 'rsa' | 'ec';
}

/** The API server lets this group do anything, without asking RBAC. */
export const ADMINISTRATORS = 'system:masters';

const RSA = {
  name: 'RSASSA-PKCS1-v1_5',
  hash: 'SHA-256',
  modulusLength: 2048,
  publicExponent: new Uint8Array([1, 0, 1]),
};
const EC = { name: 'ECDSA', namedCurve: 'P-256' };
const YEAR_MS = 365 * 24 * 60 * 60 * 1000;
/** Certificates start a little early, for machines whose clocks are behind. */
const CLOCK_SKEW_MS = 5 * 60 * 1000;

const generateKeys = (keyType?: 'rsa' | 'ec'): Promise<webcrypto.CryptoKeyPair> =>
  webcrypto.subtle.generateKey(keyType === 'ec' ? EC : RSA, true, ['sign', 'verify']);

function privatePem({ privateKey }: webcrypto.CryptoKeyPair): string {
  const key = KeyObject.from(privateKey);
  const type = key.asymmetricKeyType === 'ec' ? 'sec1' : 'pkcs1';
  return key.export({ type, format: 'pem' }).toString();
}

const validFor = (ms: number): { notBefore: Date; notAfter: Date } => ({
  notBefore: new Date(Date.now() - CLOCK_SKEW_MS),
  notAfter: new Date(Date.now() + ms),
});

export async function createAuthority(commonName: string): Promise<KeyPair> {
  const keys = await generateKeys();
  const { digitalSignature, keyEncipherment, keyCertSign } = x509.KeyUsageFlags;
  const cert = await x509.X509CertificateGenerator.createSelfSigned({
    name: [{ CN: [commonName] }],
    keys,
    signingAlgorithm: RSA,
    ...validFor(10 * YEAR_MS),
    extensions: [
      new x509.BasicConstraintsExtension(true, undefined, true),
      new x509.KeyUsagesExtension(digitalSignature | keyEncipherment | keyCertSign, true),
      await x509.SubjectKeyIdentifierExtension.create(keys.publicKey),
    ],
  });
  return { cert: `${cert.toString('pem')}\n`, key: privatePem(keys) };
}

export async function createSigningKey(): Promise<KeyPair> {
  const keys = await generateKeys();
  return {
    cert: KeyObject.from(keys.publicKey).export({ type: 'spki', format: 'pem' }).toString(),
    key: privatePem(keys),
  };
}

export async function issueCertificate(
  authority: KeyPair,
  { commonName, organization, hosts, lifetimeMs = YEAR_MS, keyType }: CertificateSubject,
): Promise<KeyPair> {
  const keys = await generateKeys(keyType);
  const issuer = new x509.X509Certificate(authority.cert);
  const { digitalSignature, keyEncipherment } = x509.KeyUsageFlags;
  const usages = keyType === 'ec' ? digitalSignature : digitalSignature | keyEncipherment;
  const names = hosts?.map((value) => ({
    type: isIP(value) ? ('ip' as const) : ('dns' as const),
    value,
  }));
  const cert = await x509.X509CertificateGenerator.create({
    subject: [
      ...(organization ? [{ O: [organization] }] : []),
      { CN: [commonName] },
    ] as x509.JsonName,
    issuer: issuer.subjectName,
    publicKey: keys.publicKey,
    signingKey: createPrivateKey(authority.key).toCryptoKey(RSA, false, ['sign']),
    signingAlgorithm: RSA,
    ...validFor(lifetimeMs),
    extensions: [
      new x509.BasicConstraintsExtension(false, undefined, true),
      new x509.KeyUsagesExtension(usages, true),
      new x509.ExtendedKeyUsageExtension([
        names ? x509.ExtendedKeyUsage.serverAuth : x509.ExtendedKeyUsage.clientAuth,
      ]),
      await x509.AuthorityKeyIdentifierExtension.create(issuer.publicKey),
      ...(names ? [new x509.SubjectAlternativeNameExtension(names)] : []),
    ],
  });
  return { cert: `${cert.toString('pem')}\n`, key: privatePem(keys) };
}

export const issueAdministrator = (
  authority: KeyPair,
  commonName = 'kubernetes-admin',
): Promise<KeyPair> => issueCertificate(authority, { commonName, organization: ADMINISTRATORS });

export function describeCertificate(cert: string): {
  commonName?: string;
  isAdministrator: boolean;
  expiresAt: Date;
} {
  const { subjectName, notAfter } = new x509.X509Certificate(cert);
  return {
    commonName: subjectName.getField('CN')[0],
    isAdministrator: subjectName.getField('O').includes(ADMINISTRATORS),
    expiresAt: notAfter,
  };
}

/** The middle of a certificate's life, when it should be renewed. In milliseconds since the epoch. */
export function renewalTimeOf(cert: string): number {
  const { validFromDate, validToDate } = new X509Certificate(cert);
  return (validFromDate.getTime() + validToDate.getTime()) / 2;
}

/** The hash by which a joining machine recognises the CA. */
export const publicKeyPin = (cert: string): string =>
  `sha256:${hash('sha256', new X509Certificate(cert).publicKey.export({ type: 'spki', format: 'der' }))}`;
