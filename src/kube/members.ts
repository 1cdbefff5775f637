import type { Cluster } from '../api/cluster.ts';
import { Stalled } from '../domain/failures.ts';
import { fromBase64 } from './builtin.ts';
import { KubeClient } from './client.ts';
import { checkEndpoint, parseStoredKubeconfig, type InlineEndpoint } from './stored-kubeconfig.ts';
import { readSystemSecret } from './system-secret.ts';

/** Changes whenever a Cluster's credentials may have: `observedInputs` covers its Secret. */
export const credentialsVersion = ({ metadata, status }: Cluster): string =>
  [metadata.uid, metadata.generation, status?.observedInputs].join('/');

/** One client for each member, kept for as long as its credentials stay the same. */
export class MemberClients {
  readonly #hub: KubeClient;
  readonly #clients = new Map<string, { version: string; client: Promise<KubeClient> }>();

  constructor(hub: KubeClient) {
    this.#hub = hub;
  }

  of(cluster: Cluster): Promise<KubeClient> {
    const { name } = cluster.metadata;
    const version = credentialsVersion(cluster);
    const known = this.#clients.get(name);
    if (known?.version === version) return known.client;
    this.forget(name);
    const client = endpointOf(this.#hub, cluster).then((endpoint) => KubeClient.to(endpoint));
    this.#clients.set(name, { version, client });
    client.catch(() => this.#clients.get(name)?.client === client && this.#clients.delete(name));
    return client;
  }

  forget(name: string): void {
    this.#clients.get(name)?.client.then(
      (client) => client.close(),
      () => undefined,
    );
    this.#clients.delete(name);
  }
}

export async function endpointOf(
  hub: KubeClient,
  { metadata, spec = {} }: Cluster,
): Promise<InlineEndpoint> {
  const { secretRef, apiServer, proxyURL } = spec;
  if (secretRef) {
    const { text, source } = await readSystemSecret(hub, secretRef, `Cluster ${metadata.name}`);
    const stored = parseStoredKubeconfig(text, source);
    return { ...stored, server: apiServer || stored.server, proxyURL: proxyURL ?? stored.proxyURL };
  }
  if (!apiServer) {
    throw new Stalled(
      'InvalidCredentials',
      `Cluster ${metadata.name} does not say how to reach it; set spec.secretRef, or spec.apiServer and credentials`,
    );
  }
  const decoded = (data?: string): string | undefined => (data ? fromBase64(data) : undefined);
  return checkEndpoint(`Cluster ${metadata.name}`, {
    server: apiServer,
    proxyURL,
    ca: decoded(spec.caData),
    credentials: {
      cert: decoded(spec.certData),
      key: decoded(spec.keyData),
      token: decoded(spec.token)?.trim(),
    },
  });
}
