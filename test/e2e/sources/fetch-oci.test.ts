// Fetches from Debian's docker-registry. Tokens, pages and redirects are simulated in front of it.
import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import {
  ADMINISTRATOR,
  chartFiles,
  errorOf,
  fetcher,
  redirecting,
  stalled,
  TEAM,
} from '../../support/sources/fetching.ts';
import { byName, useFakeResolver } from '../../support/sources/names.ts';
import {
  authorizationOf,
  hasRegistry,
  startRegistry,
  startWebServer,
} from '../../support/sources/servers.ts';

const credentials = { username: 'ci', password: 'hunter2' };
const FILES = { 'deploy/a.yaml': 'a: 1' };

describe.runIf(await hasRegistry())('a registry', () => {
  let registry, digest;
  const artifact = (ref?, url = registry.ociURL) => ({
    oci: { url: `${url}/team/apps`, ref, path: 'deploy' },
  });
  const chart = (version?, name = 'web') => ({
    helm: { repo: `${registry.ociURL}/charts`, chart: name, version },
  });

  beforeAll(async () => {
    registry = await startRegistry();
    for (const tag of ['v1.0.0', 'v1.1.0', 'v2.0.0', 'latest']) {
      digest = await registry.pushArtifact('team/apps', tag, FILES);
    }
  });
  beforeEach(() => {
    registry.intercept = undefined;
    registry.requests.length = 0;
  });
  afterAll(() => registry[Symbol.asyncDispose]());

  test('gives an artifact by tag, range or digest, and a check downloads no layer', async () => {
    const { fetch, resolve } = fetcher(TEAM, { url: `${registry.ociURL}/team` });
    const short = digest.slice(7, 19);
    const cases = [
      [undefined, `latest@${short}`],
      ['v1.0.0', `v1.0.0@${short}`],
      ['1.x', `v1.1.0@${short}`],
      [digest, `sha256:${short}`],
    ];
    for (const [ref, version] of cases) expect(await resolve(artifact(ref))).toBe(version);
    expect(registry.requests.filter(({ url }) => url.includes('/blobs/'))).toEqual([]);
    for (const [ref, version] of cases) {
      expect(await fetch(artifact(ref))).toEqual({ version, path: 'deploy', files: FILES });
    }
    for (const ref of ['3.x', 'main', '../../other/manifests/latest', `sha256:${'0'.repeat(64)}`]) {
      expect(await errorOf(fetch(artifact(ref)))).toEqual(stalled('VersionNotFound', '"v2.0.0"'));
    }
  });

  test('gives a chart that helm has pushed, and a new version when its tag is pushed again', async () => {
    const { fetch, resolve } = fetcher();
    for (const version of ['1.0.0', '1.1.0+b7', '2.0.0-rc.1']) {
      await registry.pushChart(chartFiles('web', version));
    }
    const { version, files } = await fetch(chart());
    expect(version).toMatch(/^1\.1\.0\+b7@[0-9a-f]{12}$/);
    expect(files['Chart.yaml']).toContain('1.1.0+b7');
    expect(await resolve(chart('1.1.0+b7'))).toBe(version);
    await registry.pushChart(chartFiles('web', '1.1.0+b7', { description: 'Again' }));
    expect(await resolve(chart())).not.toBe(version);

    expect(await errorOf(fetch(chart('', 'wbe')))).toEqual(stalled('SourceNotFound'));
    expect(await errorOf(fetch(chart('', 'web:1.0.0')))).toEqual(stalled('InvalidURL'));
    expect(await errorOf(fetch(chart('latest', '../team/apps')))).toEqual(
      stalled('InvalidSource', 'not a Helm chart'),
    );
    const team = fetcher(TEAM, { url: `${registry.ociURL}/team` });
    const climbing = { helm: { repo: `${registry.ociURL}/team`, chart: '../charts/web' } };
    expect(await errorOf(team.fetch(climbing))).toEqual(stalled('SourceNotAllowed'));
  });

  test("is read through all its pages of tags, which cannot lead a team to another's", async () => {
    const { resolve } = fetcher(TEAM, { url: `${registry.ociURL}/team` });
    const pagedTo =
      (next) =>
      ({ url }, response) =>
        url.endsWith('/tags/list') &&
        response.writeHead(200, { link: `<${next}>; rel="next"` }).end('{"tags":["v1.0.0"]}');
    registry.intercept = pagedTo('/v2/team/apps/tags/list?last=v1.0.0');
    expect(await resolve(artifact('*'))).toMatch(/^v2\.0\.0@/);
    registry.intercept = pagedTo('/v2/charts/web/tags/list');
    expect(await errorOf(resolve(artifact('*')))).toEqual(stalled('SourceNotAllowed'));
  });

  test('that sends other bytes than a digest names is refused', async () => {
    for (const part of ['/blobs/', '/manifests/']) {
      registry.intercept = ({ url }, response) => url.includes(part) && response.end('{}');
      expect(await errorOf(fetcher().fetch(artifact(digest)))).toEqual(stalled('ChecksumMismatch'));
    }
  });

  test('with its tokens and its layers on other hosts needs a Repository for each', async () => {
    await using tokens = await startWebServer({ credentials });
    await using storage = await startWebServer();
    await tokens.put({ token: '{"token":"t0ken"}' });
    storage.answer = (request, response) => registry.answer(request, response);
    registry.intercept = (request, response) =>
      request.headers.authorization === 'Bearer t0ken'
        ? redirecting(/.*\/blobs\/.*/, `${storage.url}$&?signature=s3cret`)(request, response)
        : response
            .writeHead(401, {
              'www-authenticate': `Bearer realm="${tokens.url}/token",service="test"`,
            })
            .end();
    const own = { url: `${registry.ociURL}/team`, credentials };
    const fetchWith = (...specs) => fetcher(TEAM, ...specs).fetch(artifact());

    expect(await errorOf(fetchWith(own))).toEqual(
      stalled('SourceNotAllowed', `${tokens.url}/token, which`),
    );
    expect(tokens.requests).toEqual([]);
    expect(await errorOf(fetchWith(own, { url: tokens.url }))).toEqual(
      stalled('SourceNotAllowed', /\/blobs\/sha256:\w+, which/),
    );
    expect((await fetchWith(own, { url: tokens.url }, { url: storage.url })).files).toEqual(FILES);
    expect(tokens.requests[0]).toEqual({
      method: 'GET',
      url: '/token?service=test&scope=repository%3Ateam%2Fapps%3Apull',
      authorization: authorizationOf(credentials),
    });
    expect(storage.requests).toMatchObject([{ authorization: undefined }]);
    const wrong = { ...own, credentials: { ...credentials, password: 'wrong' } };
    expect(await errorOf(fetchWith(wrong, { url: tokens.url }))).toEqual(
      stalled('AuthenticationFailed', 'Repository repository-0'),
    );
  });

  test('with a token service of its own needs no second Repository', async () => {
    registry.intercept = ({ url, headers }, response) => {
      if (url.startsWith('/token')) return response.end('{"access_token":"t0ken"}');
      const challenge = { 'www-authenticate': `Bearer realm="${registry.url}/token"` };
      return headers.authorization !== 'Bearer t0ken' && response.writeHead(401, challenge).end();
    };
    expect(
      (await fetcher(TEAM, { url: `${registry.ociURL}/team` }).fetch(artifact())).files,
    ).toEqual(FILES);
  });

  test('keeps its credentials from a host that it redirects to, even if that asks for them', async () => {
    await using storage = await startWebServer();
    storage.intercept = (_, response) =>
      response.writeHead(401, { 'www-authenticate': `Bearer realm="${storage.url}/token"` }).end();
    registry.intercept = redirecting(/.*\/blobs\/.*/, `${storage.url}/layer`);
    const { fetch } = fetcher(ADMINISTRATOR, { url: registry.ociURL, credentials });
    expect(await errorOf(fetch(artifact()))).toEqual(stalled('AuthenticationFailed'));
    expect(storage.requests).toMatchObject([{ url: '/layer', authorization: undefined }]);
  });

  test('without TLS needs insecureAllowHTTP, except on loopback', async () => {
    useFakeResolver();
    const url = byName(registry.ociURL);
    expect(await errorOf(fetcher().fetch(artifact('latest', url)))).toEqual(
      stalled('InsecureURL', 'insecureAllowHTTP'),
    );
    expect(registry.requests).toEqual([]);
    expect(
      (await fetcher(TEAM, { url, insecureAllowHTTP: true }).fetch(artifact('latest', url))).files,
    ).toEqual(FILES);
  });

  test('with TLS and a password needs both the authority and the credentials', async () => {
    await using secure = await startRegistry({ tls: true, credentials });
    await secure.pushArtifact('team/apps', 'latest', FILES);
    const { ociURL: url, caBundle } = secure;
    const fetchWith = (spec) => fetcher(TEAM, { url, ...spec }).fetch(artifact('latest', url));
    expect(await errorOf(fetchWith({ credentials }))).toEqual(stalled('CertificateNotTrusted'));
    expect(await errorOf(fetchWith({ caBundle }))).toEqual(stalled('AuthenticationFailed'));
    expect((await fetchWith({ caBundle, credentials })).files).toEqual(FILES);
  });
});
