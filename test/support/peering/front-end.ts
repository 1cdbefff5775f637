import { once } from 'node:events';
import { Agent, createServer, request as send } from 'node:https';
import { pipeline } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { toBase64 } from '../../../src/kube/builtin.ts';
import { loopbackIdentity } from '../sandbox/gate.ts';

/** The user that the caller's verified client certificate names. */
function certifiedUser({ socket }) {
  if (!socket.authorized) return undefined;
  const { CN, O = [] } = socket.getPeerCertificate().subject;
  return { name: CN, groups: [O].flat() };
}

/**
 * A proxy in front of an API server, such as managed clusters have. It ends TLS, asks `identify` who is
 * calling, and passes the call on in that name, so the real server's RBAC decides.
 */
export async function startFrontEnd({ endpoint }, identify = certifiedUser) {
  const { ca, ...identity } = await loopbackIdentity();
  const agent = new Agent({ keepAlive: true, ca: endpoint.ca, ...endpoint.credentials });
  const server = createServer(
    { ...identity, ca: endpoint.ca, requestCert: true, rejectUnauthorized: false },
    (request, response) => void relay(request, response).catch(() => response.destroy()),
  );

  async function relay(request, response) {
    const { method, url } = request;
    const user = await Promise.resolve(identify(request));
    const body = await buffer(request);
    if (!user) return void response.writeHead(401).end('{"message":"Unauthorized"}');
    const { host: _, authorization: __, ...given } = request.headers;
    const headers = { ...given, 'impersonate-user': user.name, 'impersonate-group': user.groups };
    const [answer] = await once(
      send(endpoint.server + url, { method, headers, agent }).end(body),
      'response',
    );
    pipeline(answer, response.writeHead(answer.statusCode, answer.headers), () => {});
  }

  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    apiServer: `https://127.0.0.1:${server.address().port}`,
    caData: toBase64(ca),
    close: () => {
      server.closeAllConnections();
      server.close();
      agent.destroy();
    },
  };
}
