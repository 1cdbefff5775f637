import 'reflect-metadata';
import { createPublicKey } from 'node:crypto';
import * as x509 from '@peculiar/x509';

/** A request for an Ed25519 key, with whatever subject and extensions a test wants. In base64. */
export async function customRequest(key, name, extensions = []) {
  const algorithm = { name: 'Ed25519' };
  const request = await x509.Pkcs10CertificateRequestGenerator.create({
    name,
    extensions,
    signingAlgorithm: algorithm,
    keys: {
      privateKey: key.toCryptoKey(algorithm, false, ['sign']),
      publicKey: createPublicKey(key).toCryptoKey(algorithm, true, ['verify']),
    },
  });
  return Buffer.from(`${request.toString('pem')}\n`).toString('base64');
}

export const authorityExtension = () => new x509.BasicConstraintsExtension(true);
