import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { pipeline } from 'node:stream';

/**
 * An HTTP CONNECT proxy from cluster endpoints, which look like real cloud names, to ports on
 * loopback. It resolves no name and refuses every endpoint that `portOf` does not know.
 */
export async function startApiProxy(
  port: number,
  portOf: (endpoint: string) => number | undefined,
): Promise<void> {
  const server = createServer((_request, response) => response.writeHead(405).end());
  server.on('connect', ({ url = '' }, client, head) => {
    client.on('error', () => client.destroy());
    const target = portOf(url);
    if (!target) return void client.end('HTTP/1.1 502 No Such Cluster\r\n\r\n');
    const upstream = connect({ host: '127.0.0.1', port: target, noDelay: true });
    client.write('HTTP/1.1 200 Connection Established\r\n\r\n');
    upstream.write(head);
    pipeline(client, upstream, client, () => upstream.destroy());
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
}
