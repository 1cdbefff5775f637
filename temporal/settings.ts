import { readFileSync } from 'node:fs';
import type { TLSConfig } from '@temporalio/client';

export interface TemporalSettings {
  address: string;
  namespace: string;
  apiKey?: string;
  metadata?: Record<string, string>;
  tls?: TLSConfig | boolean;
}

/** Reads the variables that Temporal's own tools read. */
export function temporalSettings(env: NodeJS.ProcessEnv): TemporalSettings {
  const pem = (name: string): Buffer | undefined => {
    const path = env[`TEMPORAL_TLS_${name}_PATH`];
    const data = env[`TEMPORAL_TLS_${name}_DATA`];
    if (path) return readFileSync(path);
    return data ? Buffer.from(data) : undefined;
  };
  const [crt, key] = [pem('CLIENT_CERT'), pem('CLIENT_KEY')];
  if (!crt !== !key) {
    throw new Error(
      'TEMPORAL_TLS_CLIENT_CERT_PATH and TEMPORAL_TLS_CLIENT_KEY_PATH go together; set both or neither',
    );
  }
  const tls = {
    clientCertPair: crt && key && { crt, key },
    serverRootCACertificate: pem('SERVER_CA_CERT'),
    serverNameOverride: env.TEMPORAL_TLS_SERVER_NAME || undefined,
  };
  const apiKey = env.TEMPORAL_API_KEY || undefined;
  const wantsTls = env.TEMPORAL_TLS
    ? /^(1|t|true)$/i.test(env.TEMPORAL_TLS)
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
