import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { pipeline } from 'node:stream';

/** The HTTP status text of a refusal. Go's clients quote it in their errors. */
const REFUSAL = 'Refused By The Sandbox';
const MAX_PORT = 65_535;

/**
 * An HTTP CONNECT proxy from endpoints, which may look like real cloud names, to ports on loopback.
 * It resolves no name, and refuses plain HTTP and every endpoint that `portOf` does not know.
 */
export async function startConnectProxy(
  portOrPath: number | string,
  portOf: (endpoint: string) => number | undefined,
  onRefusal?: (target: string) => void,
): Promise<void> {
  const server = createServer(({ url = '' }, response) => {
    onRefusal?.(URL.parse(url)?.host ?? url);
    response.writeHead(502, REFUSAL).end();
  });
  server.on('connect', ({ url = '' }, client, head) => {
    client.on('error', () => client.destroy());
    const target = portOf(url);
    if (!target || target > MAX_PORT) {
      onRefusal?.(url);
      client.end(`HTTP/1.1 502 ${REFUSAL}\r\n\r\n`);
      return;
    }
    const upstream = connect({ host: '127.0.0.1', port: target, noDelay: true });
    client.write('HTTP/1.1 200 Connection Established\r\n\r\n');
    upstream.write(head);
    pipeline(client, upstream, client, () => upstream.destroy());
  });
  const address =
    typeof portOrPath === 'number' ? { host: '127.0.0.1', port: portOrPath } : { path: portOrPath };
  await once(server.listen(address), 'listening');
}
