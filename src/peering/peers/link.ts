import { clusters } from '../../api/cluster.ts';
import { annotationOf, liqoAnnotations, peerOf } from '../../api/liqo-names.ts';
import { required, throwSuperseded } from '../../common/failures.ts';
import type { Secret } from '../../kube/builtin.ts';
import { KubeClient } from '../../kube/client.ts';
import { keyText } from '../../kube/objects.ts';
import type { Endpoint } from '../../kube/transport.ts';
import { fetchMemberEndpoint, fetchStoredEndpoint } from '../../members/access/endpoints.ts';
import { withAddressGuard } from '../credentials/address-guard.ts';
import { parseKubeconfigSecret } from '../credentials/kubeconfig.ts';
import { findPeering, type PeerScope } from './scope.ts';

/** A connection to a provider with the consumer's credential, which works in one namespace. */
export interface ProviderLink {
  client: KubeClient;
  namespace: string;
  /** Whether the connection uses a proxy or a TLS name that the hub has and the kubeconfig lacks. */
  usesHubRoute: boolean;
}

/** The consumer's tenant namespace on the provider that a control-plane kubeconfig leads to. */
export const remoteNamespaceOf = (kubeconfig: Secret): string =>
  required(
    annotationOf(kubeconfig, liqoAnnotations.remoteNamespace),
    `annotation ${liqoAnnotations.remoteNamespace} of Secret ${keyText(kubeconfig.metadata)}`,
  );

/**
 * The hub makes the calls of the Cluster `consumer`. They take the hub's own route to the Cluster `provider` if the
 * kubeconfig has the same address as that Cluster and names no proxy. Any other address is the consumer's choice,
 * and is guarded.
 */
export async function connectAsConsumer(
  hub: KubeClient,
  kubeconfig: Secret,
  provider: string | undefined,
  consumer: string,
): Promise<Omit<ProviderLink, 'namespace'>> {
  const endpoint = parseKubeconfigSecret(kubeconfig);
  const cluster =
    provider && !endpoint.proxyURL ? await hub.get(clusters, { name: provider }) : undefined;
  const hubEndpoint = cluster && (await fetchMemberEndpoint(hub, cluster));
  if (hubEndpoint?.server !== endpoint.server) {
    const guarded = withAddressGuard(endpoint, {
      source: `Secret ${keyText(kubeconfig.metadata)}`,
      chosenBy: await fetchRouteTo(hub, consumer),
    });
    return { client: KubeClient.to(guarded), usesHubRoute: false };
  }
  const { proxyURL, serverName, checkConnection } = hubEndpoint;
  return {
    client: KubeClient.to({ ...endpoint, proxyURL, serverName, checkConnection }),
    usesHubRoute: Boolean(proxyURL || serverName),
  };
}

/** The same, for a control-plane kubeconfig. */
export async function openLink(
  hub: KubeClient,
  kubeconfig: Secret,
  provider: string | undefined,
  consumer: string,
): Promise<ProviderLink> {
  const namespace = remoteNamespaceOf(kubeconfig);
  return { ...(await connectAsConsumer(hub, kubeconfig, provider, consumer)), namespace };
}

const fetchRouteTo = async (hub: KubeClient, name: string): Promise<Endpoint> =>
  fetchStoredEndpoint(hub, (await hub.get(clusters, { name })) ?? throwSuperseded());

/** The name of the Cluster that a kubeconfig leads to, if a Peering names that Cluster. */
export const providerNameOf = (scope: PeerScope, kubeconfig: Secret): string | undefined =>
  findPeering(scope, 'provider', peerOf(kubeconfig))?.spec.provider;
