import type { Cluster } from '../../api/cluster.ts';
import type { KubeClient } from '../../kube/client.ts';
import { proxyFromEnvironment } from '../../kube/proxy-variables.ts';
import type { InlineEndpoint } from '../../kube/stored-kubeconfig.ts';
import { fetchMemberEndpoint } from '../../members/access/endpoints.ts';

/** A member as a command reaches it: with the hub's credentials, and through this machine's proxy unless the Cluster names one. */
export const fetchMemberEndpointFromHere = (
  hub: KubeClient,
  cluster: Cluster,
): Promise<InlineEndpoint> => fetchMemberEndpoint(hub, cluster, proxyFromEnvironment);
