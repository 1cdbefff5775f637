import { once } from 'node:events';
import { request, type IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { checkServerIdentity, connect } from 'node:tls';
import { API_PORT } from '../../api/names.ts';
import type { KubeClient } from '../../kube/client.ts';

const DEADLINE_MS = 30_000;

/**
 * The metrics of the API server on one Node. The cluster's own address may lead to any master, so this
 * uses a forwarded port. It logs in as the user of `cluster`, who must have a client certificate.
 */
export async function fetchApiServerMetrics(
  cluster: KubeClient,
  node: string,
  signal: AbortSignal,
): Promise<string> {
  const { server, ca, credentials } = cluster.endpoint;
  const { cert, key } = credentials as { cert?: string; key?: string };
  const socket = await cluster.forward(
    { namespace: 'kube-system', name: `kube-apiserver-${node}` },
    API_PORT,
  );
  const secure = connect({
    socket,
    ca,
    cert,
    key,
    // kubeadm puts the cluster's address in every API server's certificate.
    checkServerIdentity: (_name, certificate) =>
      checkServerIdentity(new URL(server).hostname, certificate),
  });
  try {
    const sent = request({
      path: '/metrics',
      signal: AbortSignal.any([signal, AbortSignal.timeout(DEADLINE_MS)]),
      createConnection: () => secure,
    });
    // Once the response has begun, its reader gets any error, so the request may ignore it.
    sent.on('error', () => undefined).end();
    const [response] = (await once(sent, 'response')) as [IncomingMessage];
    if (response.statusCode === 200) return await text(response);
    throw new Error(`the API server on ${node} answered /metrics with HTTP ${response.statusCode}`);
  } finally {
    secure.destroy();
    socket.destroy();
  }
}
