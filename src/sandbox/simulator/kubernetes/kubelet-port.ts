import { once } from 'node:events';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { Duplex } from 'node:stream';
import { WebSocketServer } from 'ws';
import { CHANNELS } from '../../../kube/port-forward.ts';
import type { KeyPair } from '../../../pki/certificates.ts';

/** Serves port forwarding for all kubelets of one cluster, on one port. Returns the port's number. */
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
    answer: (isAllowed: boolean, code: number) => void,
  ): void => {
    isAuthorized().then(
      (isAllowed) => answer(isAllowed, 403),
      () => answer(false, 500),
    );
  };
  new WebSocketServer({ server, verifyClient }).on('connection', (socket, { url = '' }) => {
    const { pathname, searchParams } = new URL(url, 'https://kubelet.invalid');
    const port = Number(searchParams.get('port'));
    // The protocol opens each channel with the port's number, low byte first.
    for (const channel of Object.values(CHANNELS)) {
      socket.send(Buffer.of(channel, port & 255, port >> 8));
    }
    const close = (done: () => void): void => {
      socket.close();
      done();
    };
    const stream = new Duplex({
      read: () => undefined,
      write: (chunk: Buffer, _encoding, done) =>
        socket.send(Buffer.concat([Buffer.of(CHANNELS.data), chunk]), () => done()),
      final: close,
      destroy: (_error, done) => close(done),
    });
    socket.on('message', (message: Buffer) => stream.push(message.subarray(1)));
    for (const event of ['close', 'error']) socket.on(event, () => stream.destroy());
    // The path is /portForward/NAMESPACE/POD.
    const pod = pathname.split('/')[3];
    if (pod) onForward(pod, port, stream);
    else stream.destroy();
  });
  await once(server.listen({ host: '127.0.0.1', port: 0, signal }), 'listening');
  return (server.address() as AddressInfo).port;
}
