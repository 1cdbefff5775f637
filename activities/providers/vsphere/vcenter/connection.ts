import type { TLSSocket } from 'node:tls';
import { promisify } from 'node:util';
import { buildConnector, Pool } from 'undici';
import { z } from 'zod';
import { UnreachableError } from '../../../../src/kube/errors.ts';
import { methodFault, VcenterFault } from './shapes.ts';
import { fromEnvelope, toEnvelope, type Struct } from './soap.ts';
import { normalizeThumbprint } from './thumbprint.ts';

export interface VcenterAddress {
  /** `host` or `host:port` */
  server: string;
  thumbprint?: string;
  caBundle?: string;
}

/** The server's certificate is not trusted, so nothing was sent to the server. */
export class UntrustedCertificate extends Error {
  override readonly name = 'UntrustedCertificate';
}

const REQUEST_DEADLINE_MS = 60_000;
const MAX_CONNECTIONS = 8;

const soapFault = z.object({
  faultstring: z.string().default(''),
  detail: z.record(z.string(), methodFault).catch({}),
});

/** HTTPS to one vCenter. Each socket's certificate is checked before a byte is written to it. */
export class Connection {
  readonly #url: URL;
  readonly #connect: buildConnector.connector;
  readonly #pool: Pool;

  constructor(address: VcenterAddress) {
    this.#url = new URL(`https://${address.server}`);
    // The certificate is checked below, because a pinned one needs no authority. Sessions are not
    // resumed, because a resumed session shows no certificate.
    const open = buildConnector({
      ca: address.caBundle,
      rejectUnauthorized: false,
      maxCachedSessions: 0,
      allowH2: false,
    });
    this.#connect = (options, done) =>
      open(options, (error, socket) => {
        if (error) return done(error, null);
        const cause = certificateErrorOf(socket as TLSSocket, address);
        if (!cause) return done(null, socket);
        socket.destroy();
        return done(new UntrustedCertificate(cause), null);
      });
    this.#pool = new Pool(this.#url, { connect: this.#connect, connections: MAX_CONNECTIONS });
  }

  /** The SHA-256 and SHA-1 digests of the certificate that vCenter shows now. */
  async fetchThumbprints(): Promise<string[]> {
    const { hostname, host, port, protocol } = this.#url;
    const socket = await promisify(this.#connect)({ hostname, host, port, protocol }).catch(
      (error: unknown) => this.#fail(error),
    );
    const digests = thumbprintsOf(socket as TLSSocket);
    socket?.destroy();
    return digests;
  }

  async send(
    method: string,
    args: Struct,
    cookie?: string,
  ): Promise<{ result: unknown; cookie?: string }> {
    const { statusCode, headers, text } = await this.#post(toEnvelope(method, args), cookie).catch(
      (error: unknown) => this.#fail(error),
    );
    const answer = fromEnvelope(text);
    if (!answer) {
      return this.#fail(new Error(`the answer (HTTP ${statusCode}) is not from vCenter's API`));
    }
    if (answer.name === 'Fault') {
      const { faultstring, detail } = soapFault.parse(answer.content);
      throw new VcenterFault(method, {
        fault: Object.values(detail)[0] ?? methodFault.parse({}),
        localizedMessage: faultstring,
      });
    }
    const session = [headers['set-cookie']]
      .flat()
      .find((each) => each?.startsWith('vmware_soap_session='));
    return { result: answer.content.returnval, cookie: session?.split(';')[0] };
  }

  async #post(body: string, cookie: string | undefined) {
    const response = await this.#pool.request({
      method: 'POST',
      path: '/sdk',
      headers: {
        'content-type': 'text/xml; charset=utf-8',
        soapaction: 'urn:vim25/6.7',
        'user-agent': 'slipway',
        cookie,
      },
      body,
      headersTimeout: REQUEST_DEADLINE_MS,
      bodyTimeout: REQUEST_DEADLINE_MS,
    });
    return {
      statusCode: response.statusCode,
      headers: response.headers,
      text: await response.body.text(),
    };
  }

  #fail(error: unknown): never {
    throw error instanceof UntrustedCertificate
      ? error
      : new UnreachableError(`vCenter ${this.#url.host}`, error);
  }
}

function thumbprintsOf(socket: TLSSocket): string[] {
  const { fingerprint256, fingerprint } = socket.getPeerCertificate();
  return [fingerprint256, fingerprint].map(normalizeThumbprint);
}

function certificateErrorOf(
  socket: TLSSocket,
  { server, thumbprint }: VcenterAddress,
): string | undefined {
  const shown = thumbprintsOf(socket);
  if (thumbprint ? shown.includes(normalizeThumbprint(thumbprint)) : socket.authorized) {
    return undefined;
  }
  const cause = thumbprint
    ? `not ${normalizeThumbprint(thumbprint)}`
    : `and is not trusted (${String(socket.authorizationError)})`;
  return `the certificate of vCenter ${server} has the thumbprint ${shown[0]}, ${cause}`;
}
