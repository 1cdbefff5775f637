import { once } from 'node:events';
import { connect, type AddressInfo, type Socket } from 'node:net';
import { pipeline } from 'node:stream';
import { createServer, type Server } from 'node:tls';
import type { ListenAddress } from '../endpoints.ts';
import type { ServerIdentity } from './certificates.ts';

const HANDSHAKE_TIMEOUT_MS = 10_000;
const KEEP_ALIVE_MS = 30_000;

/** Passes gRPC connections on to a server without TLS, if their clients have a certificate of the identity's CA. */
export class TlsProxy {
  readonly #server: Server;
  readonly #connections = new Set<Socket>();

  constructor(identity: ServerIdentity, upstream: { host: string; port: number }) {
    this.#server = createServer(
      {
        ...identity,
        requestCert: true,
        rejectUnauthorized: true,
        ALPNProtocols: ['h2'],
        handshakeTimeout: HANDSHAKE_TIMEOUT_MS,
        noDelay: true,
        // A worker whose node has died never closes its connections.
        keepAlive: true,
        keepAliveInitialDelay: KEEP_ALIVE_MS,
      },
      (client) => {
        const server = connect({ ...upstream, noDelay: true });
        pipeline(client, server, client, () => server.destroy());
      },
    );
    this.#server.on('tlsClientError', (_, client) => client.destroy());
    this.#server.on('connection', (socket: Socket) => {
      this.#connections.add(socket.on('close', () => this.#connections.delete(socket)));
    });
  }

  /** Returns the port. */
  async listen(address: ListenAddress): Promise<number> {
    await once(this.#server.listen(address), 'listening');
    return (this.#server.address() as AddressInfo).port;
  }

  /** Also ends every connection, so that the earlier certificate is revoked at once. */
  replaceIdentity(identity: ServerIdentity): void {
    this.#server.setSecureContext(identity);
    this.#disconnectAll();
  }

  close(): void {
    this.#server.close();
    this.#disconnectAll();
  }

  #disconnectAll(): void {
    for (const socket of this.#connections) socket.destroy();
  }
}
