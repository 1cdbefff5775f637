// Keeps a sandbox's processes on loopback, whatever manifests they are given.
import { extname } from 'node:path';
import { fileURLToPath } from 'node:url';

export const EGRESS_PROXY = fileURLToPath(
  new URL(`./egress-proxy${extname(import.meta.url)}`, import.meta.url),
);
/**
 * The Unix socket at which API servers reach the egress proxy. Over TCP they would require mutual TLS.
 * The path is relative to the sandbox's folder, because a socket's path may be only about 100 bytes long.
 */
export const EGRESS_SOCKET = 'state/egress.sock';
const PRELOAD = new URL('./loopback-only.js', import.meta.url).href;

/**
 * The type of the Node address at which API servers look for a kubelet. No real Node has this
 * type. The node proxy resolves the address before it asks the egress selector for a connection,
 * so a real type would let a Node's host name reach DNS.
 */
export const KUBELET_ADDRESS_TYPE = 'SandboxKubelet';

/** The environment variables that every process gets. Each program reads those that it knows. */
export function confiningEnvironment(
  egressURL: string | undefined,
  nodeOptions = '',
): Record<string, string | undefined> {
  // Go and Python read these. An API server needs them beside its egress selector, which it skips
  // for a webhook whose URL names kubernetes.default.svc.
  const proxies = { http_proxy: egressURL, https_proxy: egressURL, no_proxy: '127.0.0.1' };
  return {
    ...proxies,
    ...Object.fromEntries(Object.entries(proxies).map(([key, url]) => [key.toUpperCase(), url])),
    NODE_OPTIONS: `${nodeOptions} --import=${PRELOAD}`.trim(),
    TEMPORAL_VERSION_CHECK_DISABLED: 'true',
  };
}

/**
 * Sends an API server's calls through the egress proxy. `controlplane` covers admission and
 * conversion webhooks that have a URL. `cluster` covers those that name a Service, APIServices and
 * their availability check, kubelets, and the proxies to Services, Pods and Nodes.
 */
export const EGRESS_SELECTOR = {
  apiVersion: 'apiserver.k8s.io/v1beta1',
  kind: 'EgressSelectorConfiguration',
  egressSelections: ['controlplane', 'cluster'].map((name) => ({
    name,
    connection: { proxyProtocol: 'HTTPConnect', transport: { uds: { udsName: EGRESS_SOCKET } } },
  })),
};
