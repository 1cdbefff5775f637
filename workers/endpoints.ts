import { once } from 'node:events';
import { createServer } from 'node:http';
import { collectDefaultMetrics, register } from 'prom-client';

/** `/healthz`, `/readyz` and `/metrics`. They do not keep the process alive, and answer while it drains. */
export async function serveEndpoints(
  listen: { host?: string; port: number },
  isReady: () => boolean,
): Promise<void> {
  collectDefaultMetrics();
  const server = createServer(({ url = '' }, response) => {
    const [path] = url.split('?');
    if (path === '/metrics') {
      register.metrics().then(
        (text) => response.writeHead(200, { 'content-type': register.contentType }).end(text),
        () => response.writeHead(500).end(),
      );
    } else if (path === '/healthz' || path === '/readyz') {
      const isWell = path === '/healthz' || isReady();
      response
        .writeHead(isWell ? 200 : 503)
        .end(isWell ? 'ok\n' : 'not ready; its log says what it waits for\n');
    } else {
      response.writeHead(404).end();
    }
  });
  server.on('connection', (socket) => socket.unref());
  await once(server.listen(listen).unref(), 'listening');
}
