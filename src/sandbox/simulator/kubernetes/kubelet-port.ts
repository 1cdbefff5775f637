import { once } from 'node:events';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { Duplex } from 'node:stream';
import { WebSocketServer } from 'ws';
import { CHANNELS } from '../../../kube/port-forward.ts';
import type { KeyPair } from '../../../pki/certificates.ts';

/** The port of every kubelet of one cluster, as far as port forwarding goes. Returns its number. */
export async function serveKubeletPort(
  identity: KeyPair,
  signal: AbortSignal,
  isAuthorized: () => Promise<boolean>,
  onForward: (pod: string, port: number, socket: Duplex) => void,
): Promise<number> {
  const server = createServer(identity, (_request, response) =>
    response.writeHead(404).end('no container runs here'),
  );
  const verifyClient = (
    _request: unknown,
    answer: (isLetIn: boolean, code: number) => void,
  ): void =>
    void isAuthorized().then(
      (isLetIn) => answer(isLetIn, 403),
      () => answer(false, 500),
    );
  new WebSocketServer({ server, verifyClient }).on('connection', (socket, { url = '' }) => {
    const { pathname, searchParams } = new URL(url, 'https://kubelet.invalid');
    const port = Number(searchParams.get('port'));
    for (const channel of Object.values(CHANNELS)) {
      socket.send(Buffer.of(channel, port & 255, port >> 8));
    }
    const stream = new Duplex({
      read: () => undefined,
      write: (chunk: Buffer, _encoding, done) =>
        socket.send(Buffer.concat([Buffer.of(CHANNELS.data), chunk]), () => done()),
      final: (done) => (socket.close(), done()),
      destroy: (_error, done) => (socket.close(), done()),
    });
    socket.on('message', (message: Buffer) => stream.push(message.subarray(1)));
    for (const event of ['close', 'error']) socket.on(event, () => stream.destroy());
    onForward(pathname.split('/')[3] ?? '', port, stream);
  });
  await once(server.listen({ host: '127.0.0.1', port: 0, signal }), 'listening');
  return (server.address() as AddressInfo).port;
}
