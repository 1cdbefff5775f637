// Makes every request of a fetch, git's too, so that each is checked against the Repositories.
import { Agent, ProxyAgent, request, type Dispatcher } from 'undici';
import { Stalled } from '../../../../common/failures.ts';
import { proxyFromEnvironment } from '../../../../kube/proxy-variables.ts';
import { SILENCE_SECONDS, tooManyBytes } from '../limits.ts';
import { shownURL } from '../quoting.ts';
import type { Access, Grant } from './access.ts';
import { connectionError, statusError } from './request-errors.ts';
import { checkNoDowngrade, parseURL } from './urls.ts';

const MAX_REDIRECTS = 10;
const REDIRECTS = [301, 302, 303, 307, 308];

export interface RequestOptions {
  headers?: Record<string, string | undefined>;
  /** Makes the request a POST. */
  body?: Buffer;
  /** The URL whose answer named this one. */
  from?: URL;
  /** For URLs that are covered by a grant which the caller has already. Redirects are passed to it too. */
  knownGrant?: (url: URL) => Grant | undefined;
}

/** An answer whose body has not been read. */
export class Reply {
  /** Where the redirects ended. */
  readonly url: URL;
  readonly grant: Grant;
  readonly #response: Dispatcher.ResponseData;

  constructor(url: URL, grant: Grant, response: Dispatcher.ResponseData) {
    this.url = url;
    this.grant = grant;
    this.#response = response;
    // A body that nobody reads is destroyed with its connection. One that is read throws to its reader.
    response.body.on('error', () => undefined);
  }

  get status(): number {
    return this.#response.statusCode;
  }

  header(name: string): string | undefined {
    const value = this.#response.headers[name];
    return Array.isArray(value) ? value.join(', ') : value;
  }

  discard(): void {
    this.#response.body.destroy();
  }

  /** Throws unless the request has succeeded. */
  checked(): this {
    if (this.status === 200) return this;
    this.discard();
    throw statusError(this.status, this.url, this.grant);
  }

  async *chunks(): AsyncGenerator<Buffer> {
    try {
      yield* this.#response.body as AsyncIterable<Buffer>;
    } catch (error) {
      throw connectionError(error, this.url, this.grant);
    }
  }

  /** The body of a request that has succeeded. */
  async read(maxBytes: number): Promise<Buffer> {
    const check = (bytes: number): void => {
      if (bytes > maxBytes) throw tooManyBytes(shownURL(this.url), maxBytes);
    };
    check(Number(this.checked().header('content-length')));
    const chunks: Buffer[] = [];
    let received = 0;
    for await (const chunk of this.chunks()) {
      check((received += chunk.length));
      chunks.push(chunk);
    }
    return Buffer.concat(chunks);
  }
}

export class SourceClient implements AsyncDisposable {
  readonly access: Access;
  readonly signal: AbortSignal;
  readonly #dispatchers = new Map<string, Dispatcher>();

  constructor(access: Access, signal: AbortSignal) {
    this.access = access;
    this.signal = signal;
  }

  /** Follows redirects. Each URL gets the credentials of its own Repository, and no others. */
  async send(first: URL, options: RequestOptions = {}): Promise<Reply> {
    let [url, from] = [first, options.from];
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      if (url.protocol === 'oci:') {
        throw new Stalled(
          'InvalidURL',
          `${shownURL(url)} must be an https:// URL here; correct it`,
        );
      }
      if (from) checkNoDowngrade(from, url);
      const grant = options.knownGrant?.(url) ?? (await this.access.grantFor(url, from));
      const reply = await this.#sendOnce(url, grant, options);
      const location = reply.header('location');
      if (!REDIRECTS.includes(reply.status) || location === undefined) return reply;
      reply.discard();
      [url, from] = [parseURL(location, `the redirect of ${shownURL(url)}`, url), url];
    }
    throw new Stalled(
      'SourceNotFound',
      `${shownURL(first)} redirects more than ${MAX_REDIRECTS} times; correct the URL`,
    );
  }

  async #sendOnce(url: URL, grant: Grant, { headers, body }: RequestOptions): Promise<Reply> {
    try {
      const response = await request(url, {
        method: body ? 'POST' : 'GET',
        headers: {
          ...headers,
          'user-agent': headers?.['user-agent'] ?? 'slipway',
          authorization: grant.authorization,
        },
        body,
        dispatcher: this.#dispatcherFor(url, grant),
        signal: this.signal,
      });
      return new Reply(url, grant, response);
    } catch (error) {
      throw connectionError(error, url, grant);
    }
  }

  #dispatcherFor(url: URL, { caBundle: ca }: Grant): Dispatcher {
    const proxy = proxyFromEnvironment(url.href);
    const key = JSON.stringify([proxy, ca]);
    const silence = SILENCE_SECONDS * 1000;
    const options = { allowH2: false, headersTimeout: silence, bodyTimeout: silence };
    const dispatcher =
      this.#dispatchers.get(key) ??
      (proxy
        ? new ProxyAgent({ ...options, uri: proxy, requestTls: { ca } })
        : new Agent({ ...options, connect: { ca } }));
    this.#dispatchers.set(key, dispatcher);
    return dispatcher;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await Promise.all([...this.#dispatchers.values()].map((dispatcher) => dispatcher.destroy()));
  }
}
