import { describe, expect, test } from 'vitest';
import { checkRepositories } from '../../../../src/cli/doctor/repositories.ts';
import { isUnder, normalURL } from '../../../../src/delivery/sources/fetch/access/urls.ts';
import {
  ADMINISTRATOR,
  errorOf,
  fetcher,
  redirecting,
  stalled,
  TEAM,
} from '../../../support/sources/fetching.ts';
import { byName, setProxyVariables, useFakeResolver } from '../../../support/sources/names.ts';
import { authorizationOf, startWebServer } from '../../../support/sources/servers.ts';

const credentials = { username: 'ci', password: 'hunter2' };
const FILES = { 'team/a.yaml': 'a: 1', 'other/a.yaml': 'b: 2' };
const at = (url) => ({ http: { url } });

async function startServer(options?) {
  const server = await startWebServer(options);
  await server.put(FILES);
  return server;
}

test.each([
  ['https://h.test/team', true],
  ['https://h.test/team/a/b.yaml?x=/..', true],
  ['HTTPS://H.Test:443/te%61m/a', true],
  ['https://h.test/other/../team/a', true],
  ['https://h.test/team/group%2Fproject/a..b', true],
  ['https://h.test/team-b/a', false],
  ['https://h.test/Team/a', false],
  ['https://h.test//team/a', false],
  ['https://h.test/team%2fa', false],
  ['https://h.test/team/../other', false],
  ['https://h.test/team/%2e%2E/other', false],
  ['https://h.test/team/..%2fother', false],
  ['https://h.test/team/a%2f..%2f..%2fother', false],
  ['https://h.test/team/..%5cother', false],
  ['https://h.test/team\\..\\other', false],
  ['https://h.test/team/%252e%252e/other', false],
  ['https://h.test/team/..;/other', false],
  ['https://h.test:8443/team/a', false],
  ['https://h.test.evil.test/team/a', false],
  ['https://h.test@evil.test/team/a', false],
  ['http://h.test/team/a', false],
  ['oci://h.test/team/a', false],
])('%s lies under https://h.test/team: %s', (url, expected) => {
  for (const prefix of ['https://h.test/team', 'https://h.test/team/']) {
    expect(isUnder(normalURL(url), normalURL(prefix))).toBe(expected);
  }
});

test('an oci:// URL is normalised like any other', () => {
  expect(normalURL('oci://H.Test:443/team/%2e%2e/other').href).toBe('oci://h.test/other');
});

describe('a team', () => {
  test('fetches only under a Repository that allows its namespace', async () => {
    await using server = await startServer();
    const { fetch, resolve } = fetcher(
      TEAM,
      { url: `${server.url}/team` },
      { url: server.url, allowedNamespaces: ['team-b'] },
    );
    const other = `${server.url}/other`;
    for (const source of [
      at(`${other}/a.yaml`),
      { http: { url: `${other}/a.yaml`, sha256: 'a'.repeat(64) } },
      { git: { url: other, ref: 'a'.repeat(40) } },
      { helm: { repo: other, chart: 'web' } },
      { oci: { url: `${server.url.replace('http', 'oci')}/team/a` } },
    ]) {
      for (const call of [fetch, resolve]) {
        expect(await errorOf(call(source))).toEqual(
          stalled('SourceNotAllowed', 'namespace team-a'),
        );
      }
    }
    expect(server.requests).toEqual([]);
    expect((await fetch(at(`${server.url}/team/a.yaml`))).files).toEqual({
      'manifests.yaml': 'a: 1',
    });
  });

  test('follows a redirect only under a Repository, and learns which URL to have allowed', async () => {
    await using first = await startServer();
    await using second = await startServer();
    first.intercept = redirecting(/.+/, `${second.url}/other/a.yaml?signature=s3cret`);
    const own = { url: first.url, credentials };

    const error = await errorOf(fetcher(TEAM, own).fetch(at(`${first.url}/a.yaml`)));
    expect(error).toEqual(
      stalled('SourceNotAllowed', `leads to ${second.url}/other/a.yaml, which`),
    );
    expect(error.message).not.toContain('s3cret');
    expect(second.requests).toEqual([]);

    await fetcher(TEAM, own, { url: second.url }).fetch(at(`${first.url}/a.yaml`));
    expect(first.requests[0].authorization).toBe(authorizationOf(credentials));
    expect(second.requests).toMatchObject([{ authorization: undefined }]);
  });

  test('never gets the credentials of a longer Repository that does not allow it', async () => {
    await using server = await startServer();
    const closed = { url: `${server.url}/team`, credentials, allowedNamespaces: [] };
    await fetcher(TEAM, closed, { url: server.url, allowedNamespaces: ['*'] }).fetch(
      at(`${server.url}/team/a.yaml`),
    );
    expect(server.requests).toMatchObject([{ authorization: undefined }]);
  });
});

describe('credentials', () => {
  test('come from the longest Repository, and do not follow a redirect out of it', async () => {
    await using server = await startServer();
    server.intercept = redirecting(/^\/team\/moved/, '/other');
    const { fetch } = fetcher(
      ADMINISTRATOR,
      { url: `${server.url}/team`, credentials: { token: 'short' } },
      {
        url: `${server.url}/team/moved`,
        credentials: { token: '\uFEFFlong\r\n' },
        allowedNamespaces: [],
      },
    );
    await fetch(at(`${server.url}/team/moved/a.yaml`));
    expect(server.requests.map(({ authorization }) => authorization)).toEqual([
      'Bearer long',
      undefined,
    ]);
  });

  test('that are wrong or missing stall, and no message repeats them or the answer', async () => {
    await using server = await startServer();
    server.intercept = ({ headers }, response) =>
      response.writeHead(401, `${headers.authorization}`).end(headers.authorization);
    const url = `${server.url}/team/a.yaml`;
    const errorWith = (spec) =>
      errorOf(fetcher(TEAM, { url, ...spec }).fetch(at(`${url}?key=s3cret`)));
    expect(await errorWith({ credentials })).toMatchObject({
      reason: 'AuthenticationFailed',
      message: `${url} answered 401 Unauthorized; check the URL, or correct the credentials in the Secret of Repository repository-0`,
    });
    expect(await errorWith({})).toEqual(stalled('AuthenticationFailed', 'spec.secretRef'));
    expect(await errorWith({ secretRef: { name: 'gone' } })).toEqual(
      stalled('SecretNotFound', 'slipway-system/gone'),
    );
    expect(await errorWith({ credentials: { token: 'a\nb: c' } })).toEqual(
      stalled('InvalidCredentials'),
    );
  });
});

test("a server's certificate must come from the Repository's authority, and it cannot lead to plain HTTP", async () => {
  await using secure = await startServer({ tls: true });
  await using plain = await startServer();
  const source = at(`${secure.url}/team/a.yaml`);
  expect(await errorOf(fetcher().fetch(source))).toEqual(
    stalled('CertificateNotTrusted', 'spec.caBundle'),
  );

  const caBundle = `\uFEFF${secure.caBundle.replaceAll('\n', '\r\n')}`;
  const { fetch } = fetcher(ADMINISTRATOR, { url: secure.url, caBundle });
  expect((await fetch(source)).files).toEqual({ 'manifests.yaml': 'a: 1' });

  secure.intercept = redirecting(/^/, plain.url);
  expect(await errorOf(fetch(source))).toEqual(stalled('InsecureURL', 'from HTTPS to plain HTTP'));
  expect(plain.requests).toEqual([]);
});

test('plain HTTP to a host other than loopback needs insecureAllowHTTP, for an administrator too', async () => {
  useFakeResolver();
  await using server = await startServer();
  const url = byName(`${server.url}/team/a.yaml`);
  for (const { fetch } of [fetcher(), fetcher(TEAM, { url })]) {
    expect(await errorOf(fetch(at(url)))).toEqual(stalled('InsecureURL', 'insecureAllowHTTP'));
  }
  expect(server.requests).toEqual([]);
  await fetcher(TEAM, { url, insecureAllowHTTP: true }).fetch(at(url));
  expect(server.requests).toHaveLength(1);
});

test('requests go through the proxy of the environment, unless NO_PROXY exempts the host', async () => {
  useFakeResolver();
  await using server = await startServer();
  await using proxy = await startServer();
  const url = byName(`${server.url}/team/a.yaml`);
  const { fetch } = fetcher(TEAM, { url, insecureAllowHTTP: true });
  for (const NO_PROXY of ['', '.test']) {
    setProxyVariables({ HTTP_PROXY: proxy.url, NO_PROXY });
    await fetch(at(url));
  }
  expect(proxy.requests).toMatchObject([{ url }]);
  expect(server.requests).toHaveLength(1);
});

test('a wrong URL stalls, and an outage is an error that is tried again', async () => {
  useFakeResolver();
  await using server = await startServer();
  const errorAt = (url) => errorOf(fetcher().fetch(at(url)));
  expect(await errorAt(`${server.url}/none`)).toEqual(stalled('SourceNotFound', '404'));
  expect(await errorAt('https://none.test/a')).toEqual(stalled('SourceNotFound', 'does not exist'));
  expect(await errorAt(server.url.replace('http', 'https'))).toEqual(stalled('InsecureURL', 'TLS'));
  server.intercept = redirecting(/^/, '');
  expect(await errorAt(server.url)).toEqual(stalled('SourceNotFound', 'redirects more than'));
  server.intercept = redirecting(/.+/, 'file:///etc/hostname');
  expect(await errorAt(server.url)).toEqual(stalled('InvalidURL'));

  for (const intercept of [
    (_, response) => response.writeHead(503).end(),
    (_, response) => response.writeHead(429).end(),
    (_, response) => [
      response.writeHead(200, { 'content-length': 9 }).write('a', () => response.destroy()),
    ],
  ]) {
    server.intercept = intercept;
    expect(await errorAt(server.url)).toMatchObject({ name: 'Error' });
  }
  await server.stop();
  expect(await errorAt(server.url)).toMatchObject({
    name: 'Error',
    message: expect.stringContaining('ECONNREFUSED'),
  });
});

test('a cancelled fetch ends although the server says nothing', async () => {
  await using server = await startServer();
  const { fetch, options } = fetcher();
  const controller = new AbortController();
  options.signal = controller.signal;
  server.intercept = () => [controller.abort(new Error('cancelled'))];
  await expect(fetch(at(server.url))).rejects.toThrow(/^cancelled$/);
});

test('the doctor finds what makes a Repository unusable', async () => {
  const url = 'https://h.test';
  const { options } = fetcher(
    ADMINISTRATOR,
    { url, credentials },
    { url, secretRef: { name: 'gone' } },
    { url, caBundle: '-----BEGIN CERTIFICATE-----' },
    { url: 'http://h.test' },
  );
  expect(await checkRepositories(options.hub)).toMatchObject([
    { isWell: true, message: 'has credentials, and is open to team-a' },
    ...['slipway-system/gone', 'spec.caBundle', 'insecureAllowHTTP'].map((cause) => ({
      isWell: false,
      message: expect.stringContaining(cause),
    })),
  ]);
});
