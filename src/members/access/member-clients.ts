import { recordedClusterIdentityOf } from '../../api/cluster-identity.ts';
import { identityProblemOf, type Cluster } from '../../api/cluster.ts';
import { KubeClient } from '../../kube/client.ts';
import { fetchMemberEndpoint } from './endpoints.ts';

/**
 * Changes whenever a Cluster's credentials may have changed, or the identity that they must lead to.
 * `status.observedInputs` covers the Secret that holds the credentials.
 */
export function credentialsVersionOf(cluster: Cluster): string {
  const { metadata, status } = cluster;
  const { uid, endpoint } = recordedClusterIdentityOf(cluster) ?? {};
  const expected = [uid, endpoint, identityProblemOf(cluster)?.reason];
  return [metadata.uid, metadata.generation, status?.observedInputs, ...expected].join('/');
}

/** Keeps one client for each member, for as long as the member's credentials stay the same. */
export class MemberClients {
  readonly #hub: KubeClient;
  readonly #fetchEndpoint: typeof fetchMemberEndpoint;
  readonly #clients = new Map<string, { version: string; client: Promise<KubeClient> }>();

  constructor(hub: KubeClient, fetchEndpoint = fetchMemberEndpoint) {
    this.#hub = hub;
    this.#fetchEndpoint = fetchEndpoint;
  }

  /** The client is shared, so the caller must not close it. */
  connect(cluster: Cluster): Promise<KubeClient> {
    const { name } = cluster.metadata;
    const version = credentialsVersionOf(cluster);
    const kept = this.#clients.get(name);
    if (kept?.version === version) return kept.client;
    this.forget(name);
    const client = this.#fetchEndpoint(this.#hub, cluster).then((endpoint) =>
      KubeClient.to(endpoint),
    );
    this.#clients.set(name, { version, client });
    // A failure is not kept, so that the next caller tries again.
    client.catch(() => {
      if (this.#clients.get(name)?.client === client) this.#clients.delete(name);
    });
    return client;
  }

  /** Closes the member's client, if there is one. */
  forget(name: string): void {
    this.#clients.get(name)?.client.then(
      (client) => client.close(),
      () => undefined,
    );
    this.#clients.delete(name);
  }
}
