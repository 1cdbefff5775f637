// Real repositories on loopback. Each is a `LoopbackServer`, so it can be stopped, and lists its requests.
//
//   await using charts = await startHelmRepository({ credentials: { username: 'ci', password: 'pw' }, tls: true });
//   await charts.publish('test/charts/web', { version: '1.2.0' });   // { helm: { repo: charts.url, chart: 'web' } }
//
//   await using git = await startGitServer();
//   const commit = await git.commit('apps', { 'web/map.yaml': '...' });   // { git: { url: git.urlOf('apps') } }
//
//   await using registry = await startRegistry();   // in a test with `test.skipIf(!(await hasRegistry()))`
//   await registry.pushChart('test/charts/web');    // { helm: { repo: `${registry.ociURL}/charts`, chart: 'web' } }
//   await registry.pushArtifact('apps', 'v1', { 'map.yaml': '...' });   // { oci: { url: `${registry.ociURL}/apps`, ref: 'v1' } }
import { execFile, spawn } from 'node:child_process';
import { hash } from 'node:crypto';
import { once } from 'node:events';
import { cp, mkdir, mkdtemp, rm } from 'node:fs/promises';
import * as http from 'node:http';
import * as https from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { createAuthority, issueCertificate } from '../../../src/pki/certificates.ts';
import { freePort } from '../../../src/sandbox/processes/ports.ts';
import {
  packageChart,
  publishChart,
  staticFiles,
  type ChartVersion,
} from '../../../src/sandbox/sources/helm-repository.ts';
import { inCache } from '../../../src/toolchain/cache.js';
import { unpackDebianPackages } from '../../../src/toolchain/debian.ts';
import { findPrograms, onPath } from '../../../src/toolchain/programs.js';
import { recordSkip } from '../skips.ts';
import { tarGz, writeFiles, type Files } from './archives.ts';

const exec = promisify(execFile);

export interface ServerOptions {
  /** Requests without them get 401. */
  credentials?: { username: string; password: string } | { token: string };
  /** Serves HTTPS, with a certificate from the authority in `caBundle`. */
  tls?: boolean;
}

export const authorizationOf = ({ username, password, token }) =>
  token ? `Bearer ${token}` : `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`;

export class LoopbackServer implements AsyncDisposable {
  /** Such as `http://127.0.0.1:20000`. */
  url: string;
  caBundle?: string;
  /** A temporary folder, which goes with the server. */
  folder: string;
  requests: { method: string; url: string; authorization?: string }[] = [];
  /** Sees each request first, and returns a truthy value if it has answered. */
  intercept?: (request: http.IncomingMessage, response: http.ServerResponse) => unknown;
  #server: http.Server;
  #port: number;

  async open({ credentials, tls }: ServerOptions) {
    this.folder = await mkdtemp(join(tmpdir(), 'slipway-server-'));
    this.#port = await freePort();
    this.url = `${tls ? 'https' : 'http'}://127.0.0.1:${this.#port}`;
    const listener = (request, response) => {
      const { method, url, headers } = request;
      this.requests.push({ method, url, authorization: headers.authorization });
      if (this.intercept?.(request, response)) return;
      if (!credentials || headers.authorization === authorizationOf(credentials)) {
        void this.answer(request, response);
      } else response.writeHead(401, { 'www-authenticate': 'Basic realm="test"' }).end();
    };
    this.#server = tls
      ? https.createServer(await this.#identity(), listener)
      : http.createServer(listener);
    await this.start();
    return this;
  }

  async #identity() {
    const authority = await createAuthority('test');
    this.caBundle = authority.cert;
    return issueCertificate(authority, { commonName: 'test', hosts: ['127.0.0.1'], keyType: 'ec' });
  }

  async answer(request, response) {
    staticFiles(this.folder)(request, response);
  }

  /** Serves each file at `url/path`. */
  put = (files: Files) => writeFiles(this.folder, files);

  /** Ends an outage. The URL stays the same. */
  async start() {
    await once(this.#server.listen(this.#port, '127.0.0.1'), 'listening');
  }

  /** Refuses connections until `start`. */
  async stop() {
    if (!this.#server.listening) return;
    this.#server.close().closeAllConnections();
    await once(this.#server, 'close');
  }

  async [Symbol.asyncDispose]() {
    await this.stop();
    await rm(this.folder, { recursive: true, force: true });
  }

  /** A chart may be given as a folder, or as its files. */
  async folderOf(chart: string | Files) {
    if (typeof chart === 'string') return chart;
    const folder = await mkdtemp(join(this.folder, '.chart-'));
    await writeFiles(folder, chart);
    return folder;
  }
}

class HelmRepository extends LoopbackServer {
  /** Runs `helm package` and `helm repo index`. Await each call before the next. */
  async publish(chart: string | Files, version?: ChartVersion) {
    await publishChart(this.folder, await this.folderOf(chart), version);
  }
}

class GitServer extends LoopbackServer {
  urlOf = (repository: string) => `${this.url}/${repository}`;

  get #env() {
    return { PATH: process.env.PATH, HOME: this.folder, GIT_CONFIG_NOSYSTEM: '1' };
  }

  /** Runs git in a repository's working folder, as in `git('apps', 'tag', 'v1.0.0')`. */
  async git(repository: string, ...args: string[]) {
    const { git } = await findPrograms(['git']);
    const author = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com'];
    const options = { cwd: join(this.folder, repository), env: this.#env };
    return (await exec(git, [...author, ...args], options)).stdout.trim();
  }

  /**
   * Commits to the current branch, which is `main` at first, and returns the commit's id. A file whose
   * content is null is removed. `copy` has folders of this machine, by their path in the repository.
   */
  async commit(repository: string, files: Files, copy: Record<string, string> = {}) {
    const folder = join(this.folder, repository);
    if (await mkdir(folder, { recursive: true })) await this.git(repository, 'init', '-b', 'main');
    for (const [path, from] of Object.entries(copy)) {
      await cp(from, join(folder, path), { recursive: true });
    }
    await writeFiles(folder, files);
    await this.git(repository, 'add', '--all', '--force');
    await this.git(repository, 'commit', '--allow-empty', '--quiet', '--message', 'Change');
    return this.git(repository, 'rev-parse', 'HEAD');
  }

  /** `git http-backend` is a CGI program. */
  async answer(request, response) {
    const { git } = await findPrograms(['git']);
    const { pathname, search } = new URL(request.url, this.url);
    const backend = spawn(git, ['http-backend'], {
      stdio: ['pipe', 'pipe', 'ignore'],
      env: {
        ...this.#env,
        GIT_PROJECT_ROOT: this.folder,
        GIT_HTTP_EXPORT_ALL: '1',
        REQUEST_METHOD: request.method,
        PATH_INFO: pathname,
        QUERY_STRING: search.slice(1),
        CONTENT_TYPE: request.headers['content-type'],
        HTTP_CONTENT_ENCODING: request.headers['content-encoding'],
        HTTP_GIT_PROTOCOL: request.headers['git-protocol'],
      },
    });
    pipeline(request, backend.stdin, () => {});
    const output = await buffer(backend.stdout);
    const end = output.indexOf('\r\n\r\n');
    const lines = output.toString('latin1', 0, end).split('\r\n');
    const { Status = '200', ...headers } = Object.fromEntries(
      lines.map((line) => line.split(': ')),
    );
    response.writeHead(parseInt(Status), headers).end(output.subarray(end + 4));
  }
}

const findRegistry = async () =>
  onPath('docker-registry') ??
  join(
    await inCache('docker-registry', (folder) => unpackDebianPackages(['docker-registry'], folder)),
    'usr/bin/docker-registry',
  );

/** False, with a record of the skip, on a machine that cannot get Debian's `docker-registry`. */
export async function hasRegistry() {
  if (onPath('docker-registry') || onPath('apt-get')) return Boolean(await findRegistry());
  recordSkip('The tests with an OCI registry', 'there is no docker-registry and no apt-get');
  return false;
}

/** Debian's `docker-registry`, behind a front that adds TLS and the credentials. Pushes go around the front. */
class Registry extends LoopbackServer {
  #process;
  #backend: string;

  /** Such as `oci://127.0.0.1:20000`. */
  get ociURL() {
    return this.url.replace(/^https?/, 'oci');
  }

  async open(options: ServerOptions) {
    await super.open(options);
    this.#backend = `127.0.0.1:${await freePort()}`;
    const settings = {
      version: '0.1',
      storage: { filesystem: { rootdirectory: join(this.folder, 'storage') } },
      http: { addr: this.#backend },
    };
    await this.put({ 'config.yml': JSON.stringify(settings) });
    const args = ['serve', join(this.folder, 'config.yml')];
    this.#process = spawn(await findRegistry(), args, { stdio: 'ignore', env: {} });
    while (!(await fetch(`http://${this.#backend}/v2/`).catch(() => undefined))) {
      if (this.#process.exitCode !== null) throw new Error('docker-registry did not start');
      await sleep(20);
    }
    return this;
  }

  async answer(request, response) {
    const { method, url, headers } = request;
    const forwarded = http.request(`http://${this.#backend}${url}`, { method, headers }, (reply) =>
      pipeline(reply, response.writeHead(reply.statusCode, reply.headers), () => {}),
    );
    forwarded.on('error', () => response.destroy()).end();
  }

  /** Runs `helm push`. The chart is then at `ociURL/path/NAME`. */
  async pushChart(chart: string | Files, { path = 'charts', ...version } = {}) {
    const { helm } = await findPrograms(['helm']);
    const archive = await packageChart(await this.folderOf(chart), this.folder, version);
    await exec(helm, ['push', archive, `oci://${this.#backend}/${path}`, '--plain-http'], {
      env: { HOME: this.folder },
    });
  }

  /** Uploads files, or a tar.gz, as `flux push artifact` does. Returns the manifest's digest. */
  async pushArtifact(name: string, tag: string, files: Files | Buffer) {
    const layer = Buffer.isBuffer(files) ? files : tarGz(files);
    const mediaType = 'application/vnd.oci.image.manifest.v1+json';
    const manifest = JSON.stringify({
      schemaVersion: 2,
      mediaType,
      config: await this.#upload(name, 'application/vnd.cncf.flux.config.v1+json', '{}'),
      layers: [await this.#upload(name, 'application/vnd.cncf.flux.content.v1.tar+gzip', layer)],
    });
    await this.#write('PUT', `/v2/${name}/manifests/${tag}`, manifest, mediaType);
    return `sha256:${hash('sha256', manifest)}`;
  }

  async #upload(name, mediaType, content) {
    const digest = `sha256:${hash('sha256', content)}`;
    const { headers } = await this.#write('POST', `/v2/${name}/blobs/uploads/`);
    await this.#write('PUT', `${headers.get('location')}&digest=${digest}`, content);
    return { mediaType, digest, size: Buffer.byteLength(content) };
  }

  async #write(method, path, body?, type = 'application/octet-stream') {
    const url = new URL(path, `http://${this.#backend}`);
    const reply = await fetch(url, { method, body, headers: { 'content-type': type } });
    if (!reply.ok) throw new Error(`the registry refused ${path}: ${await reply.text()}`);
    return reply;
  }

  async [Symbol.asyncDispose]() {
    if (this.#process.kill('SIGKILL')) await once(this.#process, 'exit');
    await super[Symbol.asyncDispose]();
  }
}

export const startWebServer = (options: ServerOptions = {}) => new LoopbackServer().open(options);
export const startHelmRepository = (options: ServerOptions = {}) =>
  new HelmRepository().open(options);
export const startGitServer = (options: ServerOptions = {}) => new GitServer().open(options);
export const startRegistry = (options: ServerOptions = {}) => new Registry().open(options);
