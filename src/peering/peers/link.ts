import { clusters } from '../../api/cluster.ts';
import { annotationOf, liqoAnnotations, peerOf } from '../../api/liqo-names.ts';
import type { Secret } from '../../kube/builtin.ts';
import { KubeClient } from '../../kube/client.ts';
import { fetchMemberEndpoint } from '../../members/access/endpoints.ts';
import { endpointIn } from '../credentials/kubeconfig.ts';
import { peeringWith, type Site } from './site.ts';

/** A provider as its consumer reaches it: with the consumer's credential, and in one namespace. */
export interface Link {
  client: KubeClient;
  namespace: string;
  /** Whether it takes a proxy or a TLS name of the hub's, which the kubeconfig does not have. */
  borrowsRoute: boolean;
}

/**
 * The hub makes a consumer's calls. If they go to the address at which it knows `provider`, and the
 * kubeconfig names no proxy, they take the hub's own route.
 */
export async function openLink(
  hub: KubeClient,
  kubeconfig: Secret,
  provider?: string,
): Promise<Link> {
  const endpoint = endpointIn(kubeconfig);
  const cluster =
    provider && !endpoint.proxyURL ? await hub.get(clusters, { name: provider }) : undefined;
  const known = cluster && (await fetchMemberEndpoint(hub, cluster));
  const route = known?.server === endpoint.server && {
    proxyURL: known.proxyURL,
    serverName: known.serverName,
    checkConnection: known.checkConnection,
  };
  return {
    client: KubeClient.to({ ...endpoint, ...route }),
    namespace: annotationOf(kubeconfig, liqoAnnotations.remoteNamespace) ?? '',
    borrowsRoute: Boolean(route && (route.proxyURL || route.serverName)),
  };
}

/** The Cluster that a kubeconfig leads to, if a Peering says so. */
export const providerBehind = (site: Site, kubeconfig: Secret): string | undefined =>
  peeringWith(site, 'provider', peerOf(kubeconfig))?.spec.provider;
