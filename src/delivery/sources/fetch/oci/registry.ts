// Pulls from one repository of a registry, as the OCI distribution specification says.
import { Stalled } from '../../../../common/failures.ts';
import { asRecord, recordsIn, type JsonObject } from '../../../../common/json.ts';
import type { Grant } from '../access/access.ts';
import type { Reply, SourceClient } from '../access/client.ts';
import { NotTLS, statusError } from '../access/request-errors.ts';
import { isUnder, parseURL, urlUnder } from '../access/urls.ts';
import { sha256Of, verifyChecksum } from '../checksum.ts';
import { MAX_VERSIONS, MIB, tooManyBytes, tooManyVersions } from '../limits.ts';
import { shownURL } from '../quoting.ts';
import { fetchToken, jsonIn } from './challenge.ts';

const MANIFEST_TYPES = [
  'application/vnd.oci.image.manifest.v1+json',
  'application/vnd.docker.distribution.manifest.v2+json',
  // An index is accepted, so that it is not reported as missing.
  'application/vnd.oci.image.index.v1+json',
];
const MAX_JSON_BYTES = 4 * MIB;
const MAX_TAG_PAGES = 1000;

const NAME_PART = /^[a-z0-9]+(([._]|__|-+)[a-z0-9]+)*$/;
const TAG = /^\w[\w.-]{0,127}$/;
export const DIGEST = /^sha256:[0-9a-f]{64}$/;

export interface OciManifest {
  digest: string;
  layers: JsonObject[];
}

export class Registry {
  /** The repository's oci:// URL, for messages. */
  readonly what: string;
  readonly #client: SourceClient;
  readonly #name: string;
  readonly #grant: Grant;
  readonly #base: URL;
  #token?: string;
  #hasAnswered = false;

  private constructor(client: SourceClient, url: URL, grant: Grant) {
    this.what = shownURL(url);
    this.#client = client;
    this.#grant = grant;
    this.#name = url.pathname.slice(1).replace(/\/$/, '');
    if (url.search || !this.#name.split('/').every((part) => NAME_PART.test(part))) {
      throw new Stalled(
        'InvalidURL',
        `${this.what} does not name a repository in a registry; give its path in lower case, and put a tag or a digest in the field for the version`,
      );
    }
    // Docker Hub is named by one host, and served by another.
    const host = url.host === 'docker.io' ? 'registry-1.docker.io' : url.host;
    this.#base = new URL(`https://${host}/v2/${this.#name}`);
  }

  static async open(client: SourceClient, url: URL): Promise<Registry> {
    return new Registry(client, url, await client.access.grantFor(url));
  }

  /** Undefined if there is no such tag or digest. */
  async fetchManifest(reference: string): Promise<OciManifest | undefined> {
    if (!TAG.test(reference) && !DIGEST.test(reference)) return undefined;
    const reply = await this.#get(
      urlUnder(this.#base, `manifests/${reference}`),
      MANIFEST_TYPES.join(', '),
    );
    if (reply.status === 404) {
      reply.discard();
      return undefined;
    }
    const body = await reply.read(MAX_JSON_BYTES);
    const layers = recordsIn(jsonIn(body, reply.url).layers);
    const stated = DIGEST.test(reference) ? reference : reply.header('docker-content-digest');
    if (stated && DIGEST.test(stated)) {
      await verifyChecksum(body, stated, { what: shownURL(reply.url), statedBy: 'its digest' });
    }
    return { digest: `sha256:${await sha256Of(body)}`, layers };
  }

  async listTags(): Promise<string[]> {
    let tags: string[] = [];
    let url = urlUnder(this.#base, 'tags/list');
    for (let page = 0, from: URL | undefined; page < MAX_TAG_PAGES; page++) {
      const reply = await this.#get(url, 'application/json', from);
      const listed = jsonIn(await reply.read(MAX_JSON_BYTES), reply.url).tags;
      if (Array.isArray(listed)) {
        tags = tags.concat(
          listed.filter((tag): tag is string => typeof tag === 'string' && TAG.test(tag)),
        );
      }
      if (tags.length > MAX_VERSIONS) break;
      const [, next] = /<([^<>]*)>\s*;\s*rel="?next/.exec(reply.header('link') ?? '') ?? [];
      if (!next) return tags;
      [url, from] = [parseURL(next, `the next page of tags of ${this.what}`, reply.url), reply.url];
    }
    throw tooManyVersions(this.what);
  }

  async fetchLayer({ digest, size }: JsonObject, maxBytes: number): Promise<Buffer> {
    if (typeof digest !== 'string' || !DIGEST.test(digest)) {
      throw new Stalled(
        'InvalidSource',
        `${this.what} has a layer with no SHA-256 digest; push it again`,
      );
    }
    if (typeof size === 'number' && size > maxBytes) throw tooManyBytes(this.what, maxBytes);
    const reply = await this.#get(urlUnder(this.#base, `blobs/${digest}`), '*/*');
    const layer = await reply.read(maxBytes);
    await verifyChecksum(layer, digest, {
      what: `a layer of ${this.what}`,
      statedBy: 'its manifest',
    });
    return layer;
  }

  async #get(url: URL, accept: string, from?: URL): Promise<Reply> {
    const send = (): Promise<Reply> =>
      this.#client.send(url, { from, headers: { accept }, knownGrant: (to) => this.#grantFor(to) });
    let reply: Reply;
    try {
      reply = await send();
    } catch (error) {
      if (!this.#mayTryPlainHTTP(error)) throw error;
      this.#base.protocol = url.protocol = 'http:';
      reply = await send();
    }
    this.#hasAnswered = true;
    // Only the registry itself may say where its credentials are to be sent.
    const isRefused = (): boolean => reply.status === 401 && isUnder(reply.url, this.#base);
    if (isRefused()) {
      reply.discard();
      this.#token = await fetchToken(this.#client, reply, { name: this.#name, grant: this.#grant });
      if (this.#token) reply = await send();
    }
    if (isRefused()) throw statusError(reply.status, reply.url, this.#grant);
    return reply;
  }

  #grantFor(url: URL): Grant | undefined {
    if (!isUnder(url, this.#base)) return undefined;
    return { ...this.#grant, authorization: this.#token ?? this.#grant.authorization };
  }

  /** TLS is tried first, and a certificate that is not trusted is no reason to do without. */
  #mayTryPlainHTTP(error: unknown): boolean {
    if (!this.#grant.allowsPlainHTTP || this.#base.protocol === 'http:' || this.#hasAnswered) {
      return false;
    }
    const isClosed = asRecord(asRecord(error).cause).code === 'ECONNREFUSED';
    return error instanceof NotTLS || (isClosed && !this.#base.port);
  }
}
