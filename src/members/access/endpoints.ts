// How to reach a member, and how a connection is kept from leading to a different cluster.
import { recordedClusterIdentityOf } from '../../api/cluster-identity.ts';
import { identityProblemOf, type Cluster } from '../../api/cluster.ts';
import { digest } from '../../common/digest.ts';
import { Stalled } from '../../common/failures.ts';
import { memoize } from '../../common/memoize.ts';
import { fromBase64, namespaces } from '../../kube/builtin.ts';
import { KubeClient } from '../../kube/client.ts';
import { ignoring } from '../../kube/errors.ts';
import { SharedRequest } from '../../kube/shared-request.ts';
import {
  checkEndpoint,
  parseStoredKubeconfig,
  type InlineEndpoint,
} from '../../kube/stored-kubeconfig.ts';
import type { Credentials, Endpoint } from '../../kube/transport.ts';
import { readSystemSecret } from '../../runtime/system-secret.ts';
import {
  differentClusterProblem,
  isSameCluster,
  type ObservedClusterIdentity,
} from '../identity/cluster-identity.ts';

/**
 * The endpoint for work in a member. Every new connection is checked before it carries a request, so
 * nothing reaches a different cluster in the time before the monitor notices the change.
 */
export async function fetchMemberEndpoint(
  hub: KubeClient,
  cluster: Cluster,
  defaultProxyFor?: (server: string) => string | undefined,
): Promise<InlineEndpoint> {
  const own = await fetchStoredEndpoint(hub, cluster);
  const stored = { ...own, proxyURL: own.proxyURL ?? defaultProxyFor?.(own.server) };
  const identityProblem = identityProblemOf(cluster);
  return identityProblem
    ? { ...stored, checkConnection: () => Promise.reject(new Error(identityProblem.message)) }
    : withIdentityCheck(cluster, stored);
}

/** The same endpoint, but a connection fails unless it leads to the identity that `cluster` has on record. */
export function withIdentityCheck(cluster: Cluster, stored: InlineEndpoint): InlineEndpoint {
  const recorded = recordedClusterIdentityOf(cluster);
  if (!recorded) return stored;
  const identityRequest = new SharedRequest(() => {
    // A new client, because a connection that was kept alive may still lead to the old server.
    const client = KubeClient.to(stored);
    return fetchObservedIdentity(client, recorded).finally(() => client.close());
  });
  return {
    ...stored,
    async checkConnection() {
      const observed = await identityRequest.fresh();
      if (isSameCluster(recorded, observed)) return;
      throw new Error(differentClusterProblem(cluster.metadata.name, recorded, observed).message);
    },
  };
}

export async function fetchObservedIdentity(
  member: KubeClient,
  recorded?: ObservedClusterIdentity,
): Promise<ObservedClusterIdentity> {
  const system = await member.get(namespaces, { name: 'kube-system' }).then((namespace) => {
    // A new cluster serves for a moment before it has the namespace, and would pass for the old one by its address.
    if (!namespace && recorded?.uid) throw new Error('it has no namespace kube-system yet');
    return namespace;
  }, ignoring(403));
  return { uid: system?.metadata.uid, endpoint: endpointDigest(member.endpoint) };
}

export const endpointDigest = memoize(({ server, ca = '' }: Endpoint): string =>
  digest([new URL(server).href.replace(/\/$/, ''), ca.replaceAll(/\s/g, '')]),
);

/** The same endpoint, whose client moves on to newer credentials when the server refuses these. */
function followingRotation(
  endpoint: InlineEndpoint,
  read: () => Promise<InlineEndpoint>,
): InlineEndpoint {
  const { cert, token } = endpoint.credentials;
  async function fetchReplacement(): Promise<Credentials | undefined> {
    const latest = await read();
    const isRotated = latest.credentials.cert !== cert || latest.credentials.token !== token;
    // Credentials that were stored for another server must not be sent to this one.
    const isSameServer = endpointDigest(latest) === endpointDigest(endpoint);
    return isRotated && isSameServer ? followingRotation(latest, read).credentials : undefined;
  }
  return { ...endpoint, credentials: { ...endpoint.credentials, fetchReplacement } };
}

/** The address and credentials as they are stored, with no check of where they lead. */
export async function fetchStoredEndpoint(
  hub: KubeClient,
  { metadata, spec = {} }: Cluster,
): Promise<InlineEndpoint> {
  const { secretRef, apiServer, proxyURL } = spec;
  if (secretRef) {
    const read = async (): Promise<InlineEndpoint> => {
      const { text, source } = await readSystemSecret(hub, secretRef, `Cluster ${metadata.name}`);
      return parseStoredKubeconfig(text, source);
    };
    const stored = followingRotation(await read(), read);
    return { ...stored, server: apiServer || stored.server, proxyURL: proxyURL ?? stored.proxyURL };
  }
  if (!apiServer) {
    throw new Stalled(
      'InvalidCredentials',
      `Cluster ${metadata.name} has no address; set spec.secretRef, or spec.apiServer and credentials`,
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
