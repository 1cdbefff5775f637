import { once } from 'node:events';
import { createServer as createHttpServer } from 'node:http';
import { createServer as createHttpsServer } from 'node:https';
import { buffer } from 'node:stream/consumers';
import { createAuthority, issueCertificate } from '../../../src/pki/certificates.ts';

let identity;

/** A certificate for loopback, and the authority that issued it. */
export const loopbackIdentity = () =>
  (identity ??= createAuthority('gate-ca').then(async (authority) => ({
    ca: authority.cert,
    ...(await issueCertificate(authority, { commonName: 'gate', hosts: ['127.0.0.1'] })),
  })));

/**
 * A gate is a proxy in front of a simulator. It records every call, and lets a test intercept calls.
 * A test can then act between a create and its answer, or imitate behaviour of the real service that
 * the simulator lacks. `read` gives a request's `action` and `input`, and `send` passes the request on.
 */
export async function startGate({ tls, read, send }) {
  const calls = [];
  const handlers = new Map();
  const listener = (request, response) =>
    void relay(request, response).catch(() => response.destroy());
  const server = tls
    ? createHttpsServer(await loopbackIdentity(), listener)
    : createHttpServer(listener);

  async function relay(request, response) {
    const body = await buffer(request);
    const { action, input } = read(request, body.toString());
    const { host: _, connection: __, 'content-length': ___, ...headers } = request.headers;
    const forward = (changed = {}) => {
      calls.push({ action, input });
      return send({
        method: request.method,
        path: request.url,
        headers: { ...headers, ...changed },
        body: body.length > 0 ? body : undefined,
      });
    };
    const handler = handlers.get(action) ?? handlers.get('*') ?? ((pass) => pass());
    const answer = await handler(forward, input, action);
    if (!answer) return response.destroy();
    const kept = [...answer.headers].filter(([name]) =>
      ['content-type', 'set-cookie'].includes(name),
    );
    return response.writeHead(answer.status, Object.fromEntries(kept)).end(await answer.text());
  }

  await once(server.listen(0, '127.0.0.1'), 'listening');
  const address = `127.0.0.1:${server.address().port}`;
  return {
    address,
    url: `${tls ? 'https' : 'http'}://${address}`,
    calls,
    actions: () => calls.map(({ action }) => action),
    timesCalled: (wanted) => calls.filter(({ action }) => action === wanted).length,
    /**
     * `handler(forward, input, action)` answers each call of `action`, or with `*` each call that has
     * no handler of its own. Returning nothing drops the connection.
     */
    on(action, handler) {
      handlers.set(action, handler);
      return () => handlers.delete(action);
    },
    /** Like `on`, for the next call only. Resolves when the handler has run. */
    next(action, handler) {
      return new Promise((resolve, reject) => {
        handlers.set(action, async (forward, input) => {
          handlers.delete(action);
          const answer = Promise.resolve(handler(forward, input));
          answer.then(() => resolve(), reject);
          return answer;
        });
      });
    },
    reset: () => handlers.clear(),
    close: () => {
      server.closeAllConnections();
      server.close();
    },
  };
}
