// Fetches from `git http-backend`. The fetcher is called directly.
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { confiningEnvironment } from '../../../src/sandbox/confinement/settings.ts';
import { times } from '../../support/heavy-input.ts';
import { projectPath, run } from '../../support/programs.ts';
import {
  endlessly,
  errorOf,
  fetcher,
  redirecting,
  stalled,
  TEAM,
} from '../../support/sources/fetching.ts';
import { startGitServer, startWebServer } from '../../support/sources/servers.ts';

const credentials = { username: 'ci', password: 'hunter2' };
const sourceAt = (server, settings = {}, name = 'apps') => ({
  git: { url: server.urlOf(name), ...settings },
});

test.each(['2', '0'])(
  'a ref is a branch, a tag, a range or a commit, in version %s of the protocol',
  async (protocol) => {
    await using server = await startGitServer();
    if (protocol === '0') server.intercept = ({ headers }) => !delete headers['git-protocol'];
    const commits = [];
    for (const command of [
      ['status'],
      ['tag', 'v1.0.0'],
      ['tag', '-am', 'Release', 'v1.1.0'],
      ['branch', '2.x'],
      ['tag', 'v2.0.0'],
      ['branch', 'feature/a'],
    ]) {
      commits.push(await server.commit('apps', { 'a.yaml': `n: ${commits.length}` }));
      await server.git('apps', ...command);
    }
    const { fetch, resolve } = fetcher();
    for (const [ref, name, n] of [
      [undefined, 'main@', 5],
      ['feature/a', 'feature/a@', 5],
      ['refs/tags/v1.0.0', 'v1.0.0@', 1],
      ['v1.1.0', 'v1.1.0@', 2],
      ['>=1.0.0 <2', 'v1.1.0@', 2],
      ['2.x', '2.x@', 3],
      [commits[0].toUpperCase(), '', 0],
    ]) {
      const version = name + commits[n].slice(0, 12);
      expect(await fetch(sourceAt(server, { ref }))).toEqual({
        version,
        path: '',
        files: { 'a.yaml': `n: ${n}` },
      });
      expect(await resolve(sourceAt(server, { ref }))).toBe(version);
    }
    const marker = join(server.folder, 'ran');
    for (const ref of [
      'mian',
      'a',
      '3.x',
      'a\0',
      commits[0].slice(0, 8),
      'f'.repeat(40),
      `--upload-pack=touch ${marker}`,
    ]) {
      expect(await errorOf(fetch(sourceAt(server, { ref })))).toEqual(stalled('VersionNotFound'));
    }
    expect(existsSync(marker)).toBe(false);
  },
);

test('a commit elsewhere in the repository gives the same files, and neither links nor submodules there matter', async () => {
  await using server = await startGitServer();
  const commit = await server.commit('apps', {
    'base/kustomization.yaml': 'resources: [map.yaml]',
    'base/map.yaml': { link: '../shared/ü map.yaml' },
    'shared/ü map.yaml': 'kind: ConfigMap',
    'prod/kustomization.yaml': 'resources: [../base]',
  });
  const fetchAt = (path) => fetcher().fetch(sourceAt(server, { path }));
  const before = await fetchAt('prod');
  expect(before.files['base/map.yaml']).toBe('kind: ConfigMap');

  await server.commit('apps', {
    'base/README.md': 'Hello',
    'out/a.yaml': { link: '../../a.yaml' },
    'dev/kustomization.yaml': 'resources: [../vendor/lib/base]',
  });
  await server.git('apps', 'update-index', '--add', '--cacheinfo', `160000,${commit},vendor/lib`);
  await server.git('apps', 'commit', '--message', 'Add a submodule');
  const after = await fetchAt('prod');
  expect(after.version).not.toBe(before.version);
  expect(after.files).toEqual(before.files);
  for (const path of ['vendor', 'vendor/lib/base', 'dev']) {
    expect(await errorOf(fetchAt(path))).toEqual(stalled('InvalidSource', 'submodule'));
  }
  expect(await errorOf(fetchAt('out'))).toEqual(stalled('UnsafeSource', 'leads outside'));
  expect(await errorOf(fetchAt('none'))).toEqual(stalled('PathNotFound'));
});

test('a team fetches over TLS with credentials, and a redirect cannot take it elsewhere', async () => {
  await using server = await startGitServer({ tls: true, credentials });
  for (const name of ['team/apps', 'other/apps']) await server.commit(name, { 'a.yaml': name });
  const own = { url: server.urlOf('team'), caBundle: server.caBundle, credentials };
  const fetchWith = (spec, name = 'team/apps') =>
    fetcher(TEAM, { ...own, ...spec }).fetch(sourceAt(server, {}, name));
  expect((await fetchWith({})).files).toEqual({ 'a.yaml': 'team/apps' });
  expect(await errorOf(fetchWith({ caBundle: undefined }))).toEqual(
    stalled('CertificateNotTrusted'),
  );
  expect(await errorOf(fetchWith({ credentials: { token: 'wrong' } }))).toEqual(
    stalled('AuthenticationFailed'),
  );
  expect(await errorOf(fetchWith({}, 'team/none'))).toEqual(stalled('SourceNotFound', '404'));

  server.intercept = redirecting(/^\/team\/old\/info/, '/team/apps/info');
  expect((await fetchWith({}, 'team/old')).files).toEqual({ 'a.yaml': 'team/apps' });
  for (const request of [/^\/team(?=.*info)/, /^\/team(?=\/apps\/git-upload-pack)/]) {
    server.intercept = redirecting(request, '/other');
    expect(await errorOf(fetchWith({}))).toEqual(stalled('SourceNotAllowed', '/other/apps'));
  }
  expect(server.requests.filter(({ url }) => url.startsWith('/other'))).toEqual([]);
  await server.stop();
  expect(await errorOf(fetchWith({}))).toMatchObject({
    name: 'Error',
    message: expect.stringContaining('ECONNREFUSED'),
  });
});

test('an empty repository and a web page are named as such', async () => {
  await using server = await startGitServer();
  await server.git('.', 'init', '--bare', 'apps');
  expect(await errorOf(fetcher().fetch(sourceAt(server)))).toEqual(
    stalled('VersionNotFound', 'default branch'),
  );
  await using pages = await startWebServer();
  pages.intercept = (_, response) => response.end('<html>Sign in</html>');
  expect(await errorOf(fetcher().fetch({ git: { url: pages.url } }))).toEqual(
    stalled('SourceNotFound', 'as a Git server does'),
  );
});

test('2,000 files of 8 MB together are fetched, and a file or a download over the limit is refused', async () => {
  await using server = await startGitServer();
  const files = Object.fromEntries(
    times(2000, (n) => [`many/${n}.yaml`, `a: ${String(n).padEnd(4000, 'a')}`]),
  );
  await server.commit('apps', { ...files, 'large/a.yaml': Buffer.alloc(40 * 2 ** 20) });
  const fetchAt = (path) => fetcher().fetch(sourceAt(server, { path }));
  expect((await fetchAt('many')).files).toEqual(files);
  expect(await errorOf(fetchAt('large'))).toEqual(stalled('SourceTooLarge', '16 MiB'));

  // A list of refs that never ends.
  const packets = Buffer.from(`fff0${'.'.repeat(0xfff0 - 4)}`.repeat(16));
  server.intercept = endlessly(packets, {
    'content-type': 'application/x-git-upload-pack-advertisement',
  });
  expect(await errorOf(fetchAt('many'))).toEqual(stalled('SourceTooLarge', '100 MiB'));
});

test('a few objects that stand for a billion files are refused', async () => {
  await using server = await startGitServer();
  await server.commit('apps', { 'a.yaml': 'a: 1' });
  let tree = await server.git('apps', 'rev-parse', 'HEAD^{tree}');
  for (let level = 0; level < 9; level++) {
    const entry = (n) => Buffer.concat([Buffer.from(`40000 ${n}\0`), Buffer.from(tree, 'hex')]);
    await server.put({ tree: Buffer.concat(times(10, entry)) });
    tree = await server.git('apps', 'hash-object', '-w', '-t', 'tree', '../tree');
  }
  await server.git(
    'apps',
    'update-ref',
    'HEAD',
    await server.git('apps', 'commit-tree', '-m', 'Many', tree),
  );
  expect(await errorOf(fetcher().fetch(sourceAt(server)))).toEqual(stalled('SourceTooLarge'));
});

// Only Linux has more than one loopback address by default.
test.runIf(process.platform === 'linux')(
  "the sandbox's confinement holds for every kind of source",
  async () => {
    let connections = 0;
    const outside = createServer((socket) => [connections++, socket.destroy()]);
    await once(outside.listen(0, '127.0.0.2'), 'listening');
    onTestFinished(() => void outside.close());
    const host = `127.0.0.2:${outside.address().port}`;
    const sources = [
      { git: { url: `http://${host}/a` } },
      { oci: { url: `oci://${host}/a` } },
      { helm: { repo: `https://${host}`, chart: 'a' } },
      { http: { url: `http://${host}/a` } },
    ];
    const script = `
    import { fetchSource } from ${JSON.stringify(projectPath('src/delivery/sources/fetch/fetch-source.ts'))};
    await import(${JSON.stringify(projectPath('test/support/use-toolchain.ts'))});
    const options = { hub: { list: () => [] }, sender: { isAdministrative: true }, signal: new AbortController().signal };
    for (const source of ${JSON.stringify(sources)}) await fetchSource(source, options).catch(({ message }) => console.log(message));`;
    const { stdout } = await run(process.execPath, ['--input-type=module', '--eval', script], {
      env: confiningEnvironment(undefined),
    });
    expect(stdout.match(/the sandbox connects only to 127\.0\.0\.1/g)).toHaveLength(sources.length);
    expect(connections).toBe(0);
  },
);
