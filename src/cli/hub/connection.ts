import { KubeClient } from '../../kube/client.ts';
import { loadOperatorKubeconfig, type KubeconfigChoice } from '../../kube/operator-kubeconfig.ts';

export interface HubOptions extends KubeconfigChoice {
  namespace?: string;
}

export interface HubConnection {
  hub: KubeClient;
  /** From `--namespace`, or else from the kubeconfig context. */
  namespace: string;
}

export function openHub(options: HubOptions): HubConnection {
  const { endpoint, namespace } = loadOperatorKubeconfig(options);
  return { hub: KubeClient.to(endpoint), namespace: options.namespace ?? namespace };
}
