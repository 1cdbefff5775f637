import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { TLSConfig } from '@temporalio/client';

export interface TemporalSettings {
  address: string;
  namespace: string;
  apiKey?: string;
  metadata?: Record<string, string>;
  tls?: TLSConfig | boolean;
}

const isCredential = (variable: string): boolean => /^TEMPORAL_(API_KEY$|TLS)/.test(variable);

/** Reads the variables that Temporal's own tools read, and the files that they name. */
export function temporalSettings(env: NodeJS.ProcessEnv): TemporalSettings {
  const folder = env.SLIPWAY_TEMPORAL_CREDENTIALS;
  const credentials = folder ? readCredentialFolder(folder) : env;
  const apiKey = credentials.TEMPORAL_API_KEY?.trim() || undefined;
  const tls = tlsConfigOf(credentials);
  const wantsTls = credentials.TEMPORAL_TLS
    ? /^(1|t|true)$/i.test(credentials.TEMPORAL_TLS)
    : Boolean(apiKey) || Object.values(tls).some(Boolean);
  const namespace = env.TEMPORAL_NAMESPACE || 'default';
  return {
    address: env.TEMPORAL_ADDRESS || 'localhost:7233',
    namespace,
    apiKey,
    // Temporal Cloud's regional endpoints route by it.
    metadata: apiKey ? { 'temporal-namespace': namespace } : undefined,
    tls: wantsTls && tls,
  };
}

/** Each file is named after a variable, as in a mounted Secret. Unlike variables, files can change while a process runs. */
const readCredentialFolder = (folder: string): NodeJS.ProcessEnv =>
  Object.fromEntries(
    readdirSync(folder)
      .filter(isCredential)
      .map((variable) => [variable, readFileSync(join(folder, variable), 'utf8').trim()]),
  );

function tlsConfigOf(credentials: NodeJS.ProcessEnv): TLSConfig {
  const pem = (name: string): Buffer | undefined => {
    const path = credentials[`TEMPORAL_TLS_${name}_PATH`];
    const data = credentials[`TEMPORAL_TLS_${name}_DATA`];
    if (path) return readFileSync(path);
    return data ? Buffer.from(data) : undefined;
  };
  const [crt, key] = [pem('CLIENT_CERT'), pem('CLIENT_KEY')];
  if (!crt !== !key) {
    throw new Error(
      'TEMPORAL_TLS_CLIENT_CERT_PATH and TEMPORAL_TLS_CLIENT_KEY_PATH go together, and so do their _DATA forms; set both or neither',
    );
  }
  return {
    clientCertPair: crt && key && { crt, key },
    serverRootCACertificate: pem('SERVER_CA_CERT'),
    serverNameOverride: credentials.TEMPORAL_TLS_SERVER_NAME || undefined,
  };
}
