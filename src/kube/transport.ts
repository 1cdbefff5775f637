import type { LookupFunction } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { Agent, buildConnector, Pool, ProxyAgent, WebSocket, type Dispatcher } from 'undici';
import { toJson } from '../common/json-text.ts';
import { readLines, readText } from './answer-body.ts';
import { ApiError, statusSchema, UnreachableError, type Status } from './errors.ts';
import { impersonationHeaders, type Impersonation } from './impersonation.ts';

/** PEM texts and a bearer token. */
export interface Credentials {
  cert?: string;
  key?: string;
  token?: string;
  /**
   * Is asked when the server refuses a request. If these credentials have been rotated, it returns
   * their successor, so that work which is under way outlives the rotation.
   */
  fetchReplacement?: () => Promise<Credentials | undefined>;
}

export interface Endpoint {
  server: string;
  /** PEM. Without it the system's authorities are trusted. */
  ca?: string;
  serverName?: string;
  proxyURL?: string;
  /** Resolves the name that a socket is about to connect to: the proxy's if there is one, or else the server's. */
  lookup?: LookupFunction;
  insecureSkipVerify?: boolean;
  impersonate?: Impersonation;
  /** Wraps each request that has one answer, in order to count it. */
  measure?: (method: string, call: () => Promise<string>) => Promise<string>;
  /** Runs once a connection is open and before it carries a request. If it fails, so does the request. */
  checkConnection?: () => Promise<void>;
  /** A function is asked on every request, so that tokens and certificates can rotate. */
  credentials: Credentials | (() => Promise<Credentials>);
}

export interface Request {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  path: string;
  query?: Record<string, string | undefined>;
  body?: unknown;
  contentType?: string;
  accept?: string;
  signal: AbortSignal;
}

interface Connections {
  pool?: { cert?: string; dispatcher: Dispatcher };
  /** The successor of the endpoint's credentials, once they have been rotated. */
  replacement?: Credentials;
}

const THROTTLED_ATTEMPTS = 4;

/** Kept-alive HTTPS connections to one API server. */
export class Transport {
  readonly endpoint: Endpoint;
  readonly #connections: Connections;

  constructor(endpoint: Endpoint, connections: Connections = {}) {
    this.endpoint = endpoint;
    this.#connections = connections;
  }

  /** The same connections, for requests that are made as someone else. */
  as(impersonate: Impersonation): Transport {
    const current = this.endpoint.impersonate;
    // Impersonation does not nest: the second identity would be chosen with the caller's own rights.
    if (current) {
      throw new Error(`cannot act as ${impersonate.user} while acting as ${current.user}`);
    }
    return new Transport({ ...this.endpoint, impersonate }, this.#connections);
  }

  text(request: Request): Promise<string> {
    const call = async (): Promise<string> =>
      readText(await this.#send(request)).catch((cause: unknown) => this.#unreachable(cause));
    return this.endpoint.measure?.(request.method, call) ?? call();
  }

  async json(request: Request): Promise<unknown> {
    return this.#parse(await this.text(request));
  }

  /** Yields each line of a streamed answer, parsed. */
  async *lines(request: Request): AsyncGenerator {
    for await (const line of readLines(await this.#send(request))) yield this.#parse(line);
  }

  /** The returned socket is still connecting. */
  async webSocket(pathAndQuery: string, protocol: string): Promise<WebSocket> {
    const credentials = await this.#credentials();
    const identity = impersonationHeaders(this.endpoint.impersonate);
    // The WebSocket's own option would join the values of a repeated header with commas.
    const dispatcher = this.#dispatcher(credentials).compose(
      (dispatch) => (options, handler) =>
        dispatch({ ...options, headers: Object.assign({}, options.headers, identity) }, handler),
    );
    return new WebSocket(this.endpoint.server.replace(/\/$/, '') + pathAndQuery, {
      protocols: protocol,
      dispatcher,
      headers: credentials.token ? { authorization: `Bearer ${credentials.token}` } : {},
    });
  }

  /** Lets requests in flight finish, then drops the connections. */
  close(): void {
    this.#connections.pool?.dispatcher.close().catch(() => undefined);
    this.#connections.pool = undefined;
  }

  async #send(request: Request): Promise<Dispatcher.ResponseData['body']> {
    for (let attempt = 1; ; attempt++) {
      const credentials = await this.#credentials();
      const { statusCode, body } = await this.#attempt(request, credentials);
      if (statusCode < 300) return body;
      const status = await readText(body)
        .then((text) => toStatus(JSON.parse(text)))
        .catch((): Status => ({}));
      const isRefused = statusCode === 401 || statusCode === 403;
      if (isRefused && attempt === 1 && (await this.#replace(credentials))) continue;
      if (statusCode !== 429 || attempt === THROTTLED_ATTEMPTS) {
        throw new ApiError(statusCode, status, this.endpoint.server);
      }
      await sleep(250 * attempt);
    }
  }

  /** False if there are no newer credentials, or if they cannot be read. The refusal then stands. */
  async #replace(refused: Credentials): Promise<boolean> {
    const replacement = await refused.fetchReplacement?.().catch(() => undefined);
    if (replacement) this.#connections.replacement = replacement;
    return replacement !== undefined;
  }

  async #attempt(request: Request, credentials: Credentials): Promise<Dispatcher.ResponseData> {
    const { origin, pathname } = new URL(this.endpoint.server);
    const query = Object.entries(request.query ?? {}).filter(
      (entry): entry is [string, string] => entry[1] !== undefined,
    );
    const search = query.length > 0 ? `?${new URLSearchParams(query).toString()}` : '';
    const answer = this.#dispatcher(credentials).request({
      origin,
      path: pathname.replace(/\/$/, '') + request.path + search,
      method: request.method,
      headers: {
        'user-agent': 'slipway',
        accept: request.accept ?? 'application/json',
        'content-type': request.contentType ?? 'application/json',
        authorization: credentials.token && `Bearer ${credentials.token}`,
        ...impersonationHeaders(this.endpoint.impersonate),
      },
      body: request.body === undefined ? undefined : toJson(request.body),
      signal: request.signal,
    });
    return untilAborted(answer, request.signal).catch((cause: unknown) => this.#unreachable(cause));
  }

  #credentials(): Credentials | Promise<Credentials> {
    const credentials = this.#connections.replacement ?? this.endpoint.credentials;
    return typeof credentials === 'function' ? credentials() : credentials;
  }

  #dispatcher({ cert, key }: Credentials): Dispatcher {
    const { pool } = this.#connections;
    if (pool && pool.cert === cert) return pool.dispatcher;
    this.close();
    const { ca, serverName, proxyURL, lookup, insecureSkipVerify, checkConnection } = this.endpoint;
    const tls = { ca, cert, key, servername: serverName, rejectUnauthorized: !insecureSkipVerify };
    // Over HTTP/1.1 a missed deadline discards its socket; a dead HTTP/2 session would be reused.
    const options = {
      allowH2: false,
      keepAliveTimeout: 60_000,
      ...(checkConnection && { factory: checkedPools(checkConnection) }),
    };
    const dispatcher = proxyURL
      ? new ProxyAgent({ ...options, uri: proxyURL, requestTls: tls, proxyTls: { lookup } })
      : new Agent({ ...options, connect: { ...tls, lookup } });
    this.#connections.pool = { cert, dispatcher };
    return dispatcher;
  }

  #parse(text: string): unknown {
    try {
      return JSON.parse(text);
    } catch {
      // The parser's own message quotes the text, which may hold a Secret.
      return this.#unreachable(new Error('the answer is not from a Kubernetes API server'));
    }
  }

  #unreachable(cause: unknown): never {
    throw new UnreachableError(this.endpoint.server, cause);
  }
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

const toStatus = (body: unknown): Status => statusSchema.safeParse(body).data ?? {};

/** undici notices an abort only once it has connected, and a frozen server never lets it. */
function untilAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}
