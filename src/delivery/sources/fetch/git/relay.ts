// git talks only to this server on loopback, which passes its requests to the client of the fetch. So git never
// sees a credential, and the rules for redirects, certificates, proxies and sizes are those of every other source.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { Stalled } from '../../../../common/failures.ts';
import type { Reply, SourceClient } from '../access/client.ts';
import { urlUnder } from '../access/urls.ts';
import { Budget, DOWNLOAD_LIMIT } from '../limits.ts';
import { shownURL } from '../quoting.ts';

const ADVERTISEMENT = 'info/refs';
const FORWARDED_HEADERS = [
  'accept',
  'content-encoding',
  'content-type',
  'git-protocol',
  'user-agent',
];

export class GitRelay implements AsyncDisposable {
  /** Why a request has failed. git itself learns only that it has. */
  failure?: unknown;
  readonly #client: SourceClient;
  readonly #budget: Budget;
  /** It keeps the machine's other processes from using the relay, and with it the credentials. */
  readonly #secretPath = `/${randomUUID()}/`;
  readonly #server = createServer((request, response) => {
    this.#forward(request, response).catch((error: unknown) => {
      this.failure ??= error;
      response.destroy();
    });
  });
  #repository: URL;

  private constructor(client: SourceClient, repository: URL) {
    this.#client = client;
    this.#repository = repository;
    this.#budget = new Budget(`the download of ${shownURL(repository)}`, DOWNLOAD_LIMIT);
  }

  static async open(client: SourceClient, repository: URL): Promise<GitRelay> {
    const relay = new GitRelay(client, repository);
    await once(relay.#server.listen(0, '127.0.0.1'), 'listening');
    return relay;
  }

  get url(): string {
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}${this.#secretPath}`;
  }

  async #forward(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const isAdvertisement =
      request.url === `${this.#secretPath}${ADVERTISEMENT}?service=git-upload-pack`;
    if (!isAdvertisement && request.url !== `${this.#secretPath}git-upload-pack`) {
      return void response.writeHead(404).end();
    }
    const url = urlUnder(this.#repository, isAdvertisement ? ADVERTISEMENT : 'git-upload-pack');
    if (isAdvertisement) url.search = 'service=git-upload-pack';
    const reply = await this.#client.send(url, {
      headers: Object.fromEntries(
        FORWARDED_HEADERS.map((name) => [name, request.headers[name]?.toString()]),
      ),
      body: isAdvertisement ? undefined : await buffer(request),
    });
    const type = reply.checked().header('content-type') ?? '';
    if (!type.startsWith('application/x-git-upload-pack-')) {
      throw new Stalled(
        'SourceNotFound',
        `${shownURL(this.#repository)} does not answer as a Git server does; give the URL from which you would clone. Git's "dumb" protocol is not supported`,
      );
    }
    if (isAdvertisement) this.#followMove(reply.url);
    response.writeHead(200, { 'content-type': type });
    // git hangs up when it refuses what it gets, and then says why itself.
    await pipeline(this.#counted(reply), response).catch(() => undefined);
  }

  /** As in git, a redirect of the first request moves the whole repository. */
  #followMove({ origin, pathname }: URL): void {
    if (!pathname.endsWith(`/${ADVERTISEMENT}`)) return;
    this.#repository = new URL(origin + pathname.slice(0, -ADVERTISEMENT.length));
  }

  async *#counted(reply: Reply): AsyncGenerator<Buffer> {
    try {
      for await (const chunk of reply.chunks()) {
        this.#budget.spend(chunk.length, 0);
        yield chunk;
      }
    } catch (error) {
      this.failure ??= error;
      throw error;
    }
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#server.close().closeAllConnections();
    await once(this.#server, 'close');
  }
}
