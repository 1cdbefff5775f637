import { WebSocket, type Dispatcher } from 'undici';
import { toJson } from '../common/json-text.ts';
import { readLines, readText } from './answer-body.ts';
import { Connections } from './connections.ts';
import { Deadline } from './deadline.ts';
import type { Credentials, Endpoint } from './endpoint.ts';
import { ApiError, hasCode, statusSchema, UnreachableError, type Status } from './errors.ts';
import { impersonationHeaders, type Impersonation } from './impersonation.ts';
import { pauseAfter, sitOut } from './throttling.ts';

export type { Credentials, Endpoint };

export const REQUEST_DEADLINE_MS = 20_000;

export interface Request {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  path: string;
  query?: Record<string, string | undefined>;
  body?: unknown;
  contentType?: string;
  accept?: string;
  /** Lets the server compress its answer, which it does only for a large one. */
  acceptsGzip?: boolean;
  /** Fails at once with the server's 429, instead of waiting for as long as the server asks. */
  failsIfThrottled?: boolean;
  /** Waits neither for a free connection nor for a pause that another request was asked to make. */
  isUrgent?: boolean;
  /** For all attempts together. The default is `REQUEST_DEADLINE_MS`. */
  deadlineMs?: number;
  signal?: AbortSignal;
}

/** The outcome of one attempt. */
type Answer<T> = { content: T } | { refusal: ApiError; retryAfter?: string };

/** Sends requests to one API server, over kept-alive HTTPS connections. */
export class Transport {
  readonly endpoint: Endpoint;
  readonly #connections: Connections;
  #identityHeaders?: Record<string, string[]>;

  constructor(endpoint: Endpoint, connections = new Connections(endpoint)) {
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
    const call = async (): Promise<string> => {
      const deadline = new Deadline(request.deadlineMs ?? REQUEST_DEADLINE_MS, request.signal);
      try {
        return await this.#send(request, deadline, (credentials) => {
          const attempt = (): Promise<Answer<string>> =>
            this.#attempt(request, credentials, deadline, readText);
          return request.isUrgent ? attempt() : this.#connections.slots.run(attempt);
        });
      } finally {
        deadline.release();
      }
    };
    return this.endpoint.measure?.(request.method, call) ?? call();
  }

  async json(request: Request): Promise<unknown> {
    return this.#parse(await this.text(request));
  }

  /** Yields each line of a streamed answer, parsed. */
  async *lines(request: Request): AsyncGenerator {
    const deadline = new Deadline(request.deadlineMs ?? REQUEST_DEADLINE_MS, request.signal);
    try {
      const lines = await this.#send(request, deadline, (credentials) =>
        this.#attempt(request, credentials, deadline, ({ body }) => readLines(body)),
      );
      for await (const line of lines) yield this.#parse(line);
    } finally {
      deadline.release();
    }
  }

  /** The returned socket is still connecting. */
  async webSocket(pathAndQuery: string, protocol: string): Promise<WebSocket> {
    const credentials = await this.#credentials();
    const identity = impersonationHeaders(this.endpoint.impersonate);
    // The WebSocket's own option would join the values of a repeated header with commas.
    const dispatcher = this.#connections
      .dispatcherFor(credentials)
      .compose(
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
    this.#connections.close();
  }

  /** Makes another attempt after a rotation of the credentials, and after a pause that the server asks for. */
  async #send<T>(
    { failsIfThrottled, isUrgent }: Request,
    deadline: Deadline,
    attempt: (credentials: Credentials) => Promise<Answer<T>>,
  ): Promise<T> {
    const { pauses } = this.#connections;
    const user = this.endpoint.impersonate?.user;
    // An identity that cannot be sent is the caller's mistake, and must not pass for an outage.
    this.#identityHeaders ??= impersonationHeaders(this.endpoint.impersonate);
    let pause = isUrgent ? undefined : pauses.current(user);
    for (let count = 1; ; count++) {
      if (pause && failsIfThrottled) throw pause.refusal;
      if (pause) await sitOut(pause, deadline);
      const credentials = await this.#credentials();
      // undici notices an abort only once it has connected, and a frozen server never lets it.
      const answer = await deadline
        .race(attempt(credentials))
        .catch((cause: unknown) => this.#unreachable(cause));
      if ('content' in answer) return answer.content;
      const { refusal, retryAfter } = answer;
      pause = pauseAfter(refusal, retryAfter, count);
      if (pause) pauses.note(user, pause);
      else if (count > 1 || !(await this.#replaceIfRefused(credentials, refusal))) throw refusal;
    }
  }

  /** False if there are no newer credentials, or if they cannot be read. The refusal then stands. */
  async #replaceIfRefused(credentials: Credentials, { code }: ApiError): Promise<boolean> {
    if (code !== 401 && code !== 403) return false;
    const replacement = await credentials.fetchReplacement?.().catch(() => undefined);
    if (replacement) this.#connections.replacement = replacement;
    return replacement !== undefined;
  }

  async #attempt<T>(
    request: Request,
    credentials: Credentials,
    { signal }: Deadline,
    read: (response: Dispatcher.ResponseData) => T | Promise<T>,
  ): Promise<Answer<T>> {
    signal.throwIfAborted();
    const { origin, pathPrefix } = this.#connections.address;
    const response = await this.#connections.dispatcherFor(credentials).request({
      origin,
      path: pathPrefix + request.path + searchOf(request),
      method: request.method,
      headers: {
        'user-agent': 'slipway',
        accept: request.accept ?? 'application/json',
        'accept-encoding': request.acceptsGzip ? 'gzip' : undefined,
        'content-type': request.contentType ?? 'application/json',
        authorization: credentials.token && `Bearer ${credentials.token}`,
        ...this.#identityHeaders,
      },
      body: request.body === undefined ? undefined : toJson(request.body),
      signal,
    });
    if (response.statusCode < 300) return { content: await read(response) };
    return {
      refusal: new ApiError(response.statusCode, await readStatus(response), this.endpoint.server),
      retryAfter: response.headers['retry-after']?.toString(),
    };
  }

  #credentials(): Credentials | Promise<Credentials> {
    const credentials = this.#connections.replacement ?? this.endpoint.credentials;
    return typeof credentials === 'function' ? credentials() : credentials;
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
    // The check of a new connection is a request too, and a server that throttles it is alive.
    if (hasCode(cause, 429)) throw cause;
    throw new UnreachableError(this.endpoint.server, cause);
  }
}

function searchOf({ query = {} }: Request): string {
  const given = Object.entries(query).filter(
    (entry): entry is [string, string] => entry[1] !== undefined,
  );
  return given.length > 0 ? `?${new URLSearchParams(given).toString()}` : '';
}

const readStatus = (response: Dispatcher.ResponseData): Promise<Status> =>
  readText(response)
    .then((text) => statusSchema.parse(JSON.parse(text)))
    .catch((): Status => ({}));
