import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { afterAll, afterEach, describe, expect, test, vi } from 'vitest';
import { impersonationHeaders } from '../../../src/kube/impersonation.ts';
import { kubeconfigOfPod } from '../../../src/kube/kubeconfig-files.ts';
import { connectionIn, loadOperatorKubeconfig } from '../../../src/kube/operator-kubeconfig.ts';
import { proxyFromEnvironment } from '../../../src/kube/proxy-variables.ts';

const folder = mkdtempSync(join(tmpdir(), 'slipway-kubeconfig-'));
afterAll(() => rmSync(folder, { recursive: true }));
afterEach(() => {
  vi.unstubAllEnvs();
  vi.useRealTimers();
});

function write(user, { name = 'config', cluster } = {}) {
  const file = join(folder, name);
  const config = {
    'current-context': 'hub',
    contexts: [{ name: 'hub', context: { cluster: 'hub', user: 'me' } }],
    clusters: [{ name: 'hub', cluster: { server: 'https://hub.example', ...cluster } }],
    users: [{ name: 'me', user: { token: 'admin', ...user } }],
  };
  writeFileSync(file, JSON.stringify(config));
  return file;
}

const endpointOf = (user, flags) =>
  loadOperatorKubeconfig({ kubeconfig: write(user), ...flags }).endpoint;

describe('impersonation', () => {
  const FULL = { as: 'ann', 'as-groups': ['a', 'b'], 'as-uid': '7', 'as-user-extra': { k: ['v'] } };
  const ANN = { user: 'ann', groups: ['a', 'b'], uid: '7', extra: { k: ['v'] } };

  test.for([
    ['every field of the kubeconfig', FULL, {}, ANN],
    ['the spelling act-as', { 'act-as': 'ann', 'act-as-groups': ['a'] }, {}, { groups: ['a'] }],
    ['--as in place of the name alone', FULL, { as: 'bob' }, { ...ANN, user: 'bob' }],
    ['--as-group in place of the groups', FULL, { asGroup: ['c'] }, { ...ANN, groups: ['c'] }],
    ['flags alone', {}, { as: 'bob', asUid: '8' }, { user: 'bob', uid: '8' }],
  ])('honours %s', ([, user, flags, expected]) => {
    expect(endpointOf(user, flags).impersonate).toMatchObject(expected);
  });

  test.for([
    [{ 'as-groups': ['a'] }, {}, 'without a user'],
    [{ 'as-user-extra': { k: ['v'] } }, {}, 'without a user'],
    [{}, { asGroup: ['a'] }, 'without a user'],
    [{ as: 'ann', 'as-group': ['a'] }, {}, 'unknown field "as-group"'],
    [{ as: 'ann', 'as-groups': 'a' }, {}, 'malformed as-groups'],
    [{ as: 1001 }, {}, 'malformed as'],
  ])('refuses %j with flags %j, and does not act as the user beneath', ([user, flags, text]) => {
    expect(() => endpointOf(user, flags)).toThrow(text);
  });

  test('of several files, comes from the first that has the user', () => {
    const files = [write({ as: 'ann' }, { name: 'first' }), write({}, { name: 'second' })];
    vi.stubEnv('KUBECONFIG', files.join(delimiter));
    expect(loadOperatorKubeconfig({}).endpoint.impersonate.user).toBe('ann');
    vi.stubEnv('KUBECONFIG', files.toReversed().join(delimiter));
    expect(loadOperatorKubeconfig({}).endpoint.impersonate).toBeUndefined();
  });

  test('never sends an empty name, which the API server would ignore', () => {
    expect(() => impersonationHeaders({ user: ' ' })).toThrow('no name');
  });
});

test('tokenFile is found beside the kubeconfig, and wins over token', async () => {
  writeFileSync(join(folder, 'token'), 'lowered\n');
  expect((await endpointOf({ tokenFile: 'token' }).credentials()).token).toBe('lowered');
});

test('certificates are inline, or in files beside the kubeconfig', async () => {
  writeFileSync(join(folder, 'hub.crt'), 'authority');
  writeFileSync(join(folder, 'me.crt'), 'certificate');
  const kubeconfig = write(
    { token: null, 'client-certificate': 'me.crt', 'client-key-data': btoa('key') },
    { cluster: { 'certificate-authority': 'hub.crt' } },
  );
  const { endpoint } = loadOperatorKubeconfig({ kubeconfig });
  expect(endpoint.ca).toBe('authority');
  expect(await endpoint.credentials()).toEqual({ cert: 'certificate', key: 'key' });
});

test.for([
  [{ token: 'issued' }, { token: 'issued' }],
  [
    { clientCertificateData: 'certificate', clientKeyData: 'key' },
    { cert: 'certificate', key: 'key' },
  ],
])('an exec plugin may issue %j', async ([status, expected]) => {
  const exec = { command: 'echo', args: [JSON.stringify({ status })] };
  expect(await endpointOf({ token: null, exec }).credentials()).toEqual(expected);
});

test('a pod uses its service account, goes past the proxy, and follows a new token', async () => {
  const account = mkdtempSync(join(folder, 'account-'));
  const files = { 'ca.crt': 'authority', namespace: 'slipway-system', token: 'first' };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(account, name), text);
  vi.stubEnv('HTTPS_PROXY', 'http://proxy.example:3128');

  const { endpoint, namespace } = connectionIn(kubeconfigOfPod('fd00::1', '443', account), {});
  expect(namespace).toBe('slipway-system');
  expect(endpoint).toMatchObject({
    server: 'https://[fd00::1]:443',
    ca: 'authority',
    proxyURL: undefined,
    insecureSkipVerify: false,
  });
  expect((await endpoint.credentials()).token).toBe('first');

  writeFileSync(join(account, 'token'), 'second');
  vi.setSystemTime(Date.now() + 60_000);
  expect((await endpoint.credentials()).token).toBe('second');
});

test.for([
  [{ server: 'http://hub.example' }, 'hub', 'has an http address'],
  [{ server: null }, 'hub', /cluster "hub" of kubeconfig .* missing or malformed server/],
  [{}, 'other', 'has no usable context "other"; its contexts are hub'],
])('refuses the cluster %j in context %s', ([cluster, context, text]) => {
  const kubeconfig = write({}, { cluster });
  expect(() => loadOperatorKubeconfig({ kubeconfig, context })).toThrow(text);
});

describe('proxies', () => {
  const PROXY = 'http://proxy.example:3128';

  test.for([
    ['https://api.example.com', '', true],
    ['https://localhost:6443', '', false],
    ['https://127.0.0.2:6443', '', false],
    ['https://[::1]:6443', '', false],
    ['http://api.example.com', '', false],
    ['https://api.example.com', '*', false],
    ['https://api.example.com', 'other.org, EXAMPLE.com', false],
    ['https://example.com', 'example.com', false],
    ['https://example.com', '.example.com', true],
    ['https://api.example.com', '*.example.com', false],
    ['https://badexample.com', 'example.com', true],
    ['https://example.com', 'example.com:443', false],
    ['https://example.com:6443', 'example.com:443', true],
    ['https://10.1.2.3:6443', '10.0.0.0/8', false],
    ['https://11.1.2.3:6443', '10.0.0.0/8,fd00::/8', true],
    ['https://10.1.2.3:6443', '10.1.2.3:6443', false],
    ['https://10.1.2.3', '2.3', true],
    ['https://[fd00::1]', 'fd00::/8', false],
    ['https://[fd00::1]', 'fd00:0::1', false],
    ['https://[fd00::1]:6443', '[fd00::1]:6443', false],
  ])('%s with NO_PROXY=%j goes through HTTPS_PROXY: %s', ([server, NO_PROXY, isProxied]) => {
    expect(proxyFromEnvironment(server, { HTTPS_PROXY: PROXY, NO_PROXY })).toBe(
      isProxied ? PROXY : undefined,
    );
  });

  test('a variable may be in lower case and lack its scheme', () => {
    const env = { https_proxy: 'proxy.example:3128' };
    expect(proxyFromEnvironment('https://hub.example', env)).toBe(PROXY);
  });

  test("a kubeconfig's proxy-url wins over the variables", () => {
    vi.stubEnv('HTTPS_PROXY', PROXY);
    vi.stubEnv('NO_PROXY', 'other.example');
    expect(endpointOf({}).proxyURL).toBe(PROXY);
    const kubeconfig = write({}, { cluster: { 'proxy-url': 'http://own.example' } });
    expect(loadOperatorKubeconfig({ kubeconfig }).endpoint.proxyURL).toBe('http://own.example');
  });
});
