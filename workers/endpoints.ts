import { once } from 'node:events';
import { createServer } from 'node:http';
import { collectDefaultMetrics, register } from 'prom-client';

export interface ListenAddress {
  host?: string;
  port: number;
}

/** Returns metrics in Prometheus's text format. */
export type MetricsSource = () => Promise<string>;

/**
 * Serves `/healthz`, `/readyz` and `/metrics`. They do not keep the process alive, and answer while it
 * drains. Returns the function that adds more metrics to those of this process.
 */
export async function serveEndpoints(
  listen: ListenAddress,
  isReady: () => boolean,
): Promise<(source: MetricsSource) => void> {
  collectDefaultMetrics();
  const sources: MetricsSource[] = [() => register.metrics()];
  const server = createServer(({ url = '' }, response) => {
    const [path] = url.split('?');
    if (path === '/metrics') {
      Promise.all(sources.map((source) => source())).then(
        (texts) =>
          response.writeHead(200, { 'content-type': register.contentType }).end(texts.join('\n')),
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
  return (source) => void sources.push(source);
}
