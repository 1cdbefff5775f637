import { identityOf } from '../../api/cluster-identity.ts';
import { blockerOf, type Cluster } from '../../api/cluster.ts';
import { digest } from '../../common/digest.ts';
import { Stalled } from '../../common/failures.ts';
import { fromBase64, namespaces } from '../../kube/builtin.ts';
import { KubeClient } from '../../kube/client.ts';
import { ignoring } from '../../kube/errors.ts';
import { SharedList } from '../../kube/shared-list.ts';
import {
  checkEndpoint,
  parseStoredKubeconfig,
  type InlineEndpoint,
} from '../../kube/stored-kubeconfig.ts';
import type { Endpoint } from '../../kube/transport.ts';
import { readSystemSecret } from '../../runtime/system-secret.ts';
import { differentCluster, isSameCluster, type Fingerprint } from '../identity/cluster-identity.ts';

/**
 * Changes whenever a Cluster's credentials may have, or the cluster that they must lead to.
 * `observedInputs` covers its Secret.
 */
export function credentialsVersion(cluster: Cluster): string {
  const { metadata, status } = cluster;
  const { uid, endpoint } = identityOf(cluster) ?? {};
  const expected = [uid, endpoint, blockerOf(cluster)?.reason];
  return [metadata.uid, metadata.generation, status?.observedInputs, ...expected].join('/');
}

/** One client for each member, kept for as long as its credentials stay the same. */
export class MemberClients {
  readonly #hub: KubeClient;
  readonly #findEndpoint: typeof endpointOf;
  readonly #clients = new Map<string, { version: string; client: Promise<KubeClient> }>();

  constructor(hub: KubeClient, findEndpoint = endpointOf) {
    this.#hub = hub;
    this.#findEndpoint = findEndpoint;
  }

  of(cluster: Cluster): Promise<KubeClient> {
    const { name } = cluster.metadata;
    const version = credentialsVersion(cluster);
    const known = this.#clients.get(name);
    if (known?.version === version) return known.client;
    this.forget(name);
    const client = this.#findEndpoint(this.#hub, cluster).then((endpoint) =>
      KubeClient.to(endpoint),
    );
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

/**
 * How to reach a member. Every new connection is checked before it carries a request, so nothing
 * reaches another cluster in the time until the monitor finds it.
 */
export async function endpointOf(hub: KubeClient, cluster: Cluster): Promise<InlineEndpoint> {
  const stored = await storedEndpointOf(hub, cluster);
  const blocker = blockerOf(cluster);
  return blocker
    ? { ...stored, checkConnection: () => Promise.reject(new Error(blocker.message)) }
    : pinnedTo(cluster, stored);
}

/** The same endpoint, which fails to connect to any cluster but the one that `cluster` stands for. */
export function pinnedTo(cluster: Cluster, stored: InlineEndpoint): InlineEndpoint {
  const known = identityOf(cluster);
  if (!known) return stored;
  // On a connection of its own, since one that was kept alive may still lead to the old server.
  const checks = new SharedList(async () => {
    const client = KubeClient.to(stored);
    return [await fetchFingerprint(client).finally(() => client.close())];
  });
  async function checkConnection(): Promise<void> {
    const [seen] = await checks.fresh();
    if (known && seen && !isSameCluster(known, seen)) {
      throw new Error(differentCluster(cluster.metadata.name, known, seen).message);
    }
  }
  return { ...stored, checkConnection };
}

export async function fetchFingerprint(member: KubeClient): Promise<Fingerprint> {
  const system = await member.get(namespaces, { name: 'kube-system' }).catch(ignoring(403));
  return { uid: system?.metadata.uid, endpoint: endpointDigest(member.endpoint) };
}

const endpointDigest = ({ server, ca = '' }: Endpoint): string =>
  digest([new URL(server).href.replace(/\/$/, ''), ca.replaceAll(/\s/g, '')]);

/** The credentials as they are stored, wherever they lead. */
export async function storedEndpointOf(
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
