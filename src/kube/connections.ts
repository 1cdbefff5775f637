import { hash } from 'node:crypto';
import { createSecureContext, type SecureContext } from 'node:tls';
import { LRUCache } from 'lru-cache';
import { Agent, buildConnector, Pool, ProxyAgent, type Dispatcher } from 'undici';
import type { Credentials, Endpoint } from './endpoint.ts';
import { KEEP_ALIVE_MS, RequestSlots } from './request-slots.ts';
import { SharedPauses } from './throttling.ts';

/** The kept-alive connections to one API server, and what else all of its clients share. */
export class Connections {
  readonly pauses = new SharedPauses();
  /** Watches take no slot, since they would never make room. */
  readonly slots = new RequestSlots();
  /** The successor of the endpoint's credentials, once they have been rotated. */
  replacement?: Credentials;
  readonly #endpoint: Endpoint;
  #address?: { origin: string; pathPrefix: string };
  #pool?: { cert?: string; dispatcher: Dispatcher };

  constructor(endpoint: Endpoint) {
    this.#endpoint = endpoint;
  }

  get address(): { origin: string; pathPrefix: string } {
    if (this.#address) return this.#address;
    const { origin, pathname } = new URL(this.#endpoint.server);
    this.#address = { origin, pathPrefix: pathname.replace(/\/$/, '') };
    return this.#address;
  }

  dispatcherFor(credentials: Credentials): Dispatcher {
    if (this.#pool && this.#pool.cert === credentials.cert) return this.#pool.dispatcher;
    this.close();
    const { ca, serverName, proxyURL, lookup, insecureSkipVerify, checkConnection } =
      this.#endpoint;
    const tls = {
      secureContext: secureContextFor(credentials, ca),
      servername: serverName,
      rejectUnauthorized: !insecureSkipVerify,
    };
    // Over HTTP/1.1 a missed deadline discards its socket; a dead HTTP/2 session would be reused.
    const options = {
      allowH2: false,
      keepAliveTimeout: KEEP_ALIVE_MS,
      ...(checkConnection && { factory: checkedPools(checkConnection) }),
    };
    const dispatcher = proxyURL
      ? new ProxyAgent({ ...options, uri: proxyURL, requestTls: tls, proxyTls: { lookup } })
      : new Agent({ ...options, connect: { ...tls, lookup } });
    this.#pool = { cert: credentials.cert, dispatcher };
    return dispatcher;
  }

  /** Lets requests in flight finish, then drops the connections. */
  close(): void {
    this.#pool?.dispatcher.close().catch(() => undefined);
    this.#pool = undefined;
  }
}

const MAX_CONTEXTS = 5000;

/** By a digest of their certificates and key. A context lives for as long as some client uses it. */
const contexts = new LRUCache<string, WeakRef<SecureContext>>({ max: MAX_CONTEXTS });

/** Left to itself, Node.js parses the certificates and the key again for each connection, and keeps 30 KB for each. */
function secureContextFor({ cert, key }: Credentials, ca: string | undefined): SecureContext {
  const id = hash('sha256', JSON.stringify([ca, cert, key]));
  const context = contexts.get(id)?.deref() ?? createSecureContext({ ca, cert, key });
  contexts.set(id, new WeakRef(context));
  return context;
}

/** Makes pools whose connections are handed over only once `check` has passed. */
const checkedPools =
  (check: () => Promise<void>) =>
  (origin: string | URL, options: Pool.Options): Pool => {
    // A proxy agent passes a function that makes the tunnel, and a plain agent its TLS options.
    const open =
      typeof options.connect === 'function'
        ? options.connect
        : buildConnector({ ...options.connect, allowH2: options.allowH2 });
    const connect: buildConnector.connector = (target, done) =>
      open(target, (error, socket) => {
        if (error) return done(error, null);
        check().then(
          () =>
            socket.destroyed
              ? done(new Error('the server closed the connection'), null)
              : done(null, socket),
          (refusal: Error) => {
            socket.destroy();
            done(refusal, null);
          },
        );
      });
    return new Pool(origin, { ...options, connect });
  };
