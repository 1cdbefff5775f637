// The tests share one spare cluster. Its Clusters stay Pending, so nothing is delivered there.
import { once } from 'node:events';
import { createServer as createProxy } from 'node:http';
import { createServer } from 'node:https';
import { connect, type AddressInfo } from 'node:net';
import { pipeline } from 'node:stream';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { clusters } from '../../../src/api/cluster.ts';
import {
  clusterRoleBindings,
  nodes,
  secrets,
  secretText,
  serviceAccounts,
  toBase64,
} from '../../../src/kube/builtin.ts';
import { KubeClient } from '../../../src/kube/client.ts';
import { parseStoredKubeconfig, renderKubeconfig } from '../../../src/kube/stored-kubeconfig.ts';
import { createAuthority, issueCertificate } from '../../../src/pki/certificates.ts';
import { controllersOf } from '../../../src/sandbox/clusters/control-plane.ts';
import { startMember } from '../../../src/sandbox/clusters/members.ts';
import { freePort } from '../../../src/sandbox/processes/ports.ts';
import { runSlipway } from '../../support/programs.ts';
import {
  eventually,
  folder,
  hub,
  processes,
  slipway,
  slipwayOk,
  unique,
  untilGone,
  untilStatus,
} from '../../support/sandbox/sandbox.ts';

const ACCOUNT = { namespace: 'slipway-system', name: 'slipway-hub' };
const SPARE = unique('spare');
const endpoint = await startMember(folder, SPARE);
const spare = KubeClient.to(endpoint);

afterAll(async () => {
  spare.close();
  for (const name of [controllersOf(SPARE), SPARE]) await processes.kill(name);
});

const kubeconfigOf = (access) =>
  folder.write(`state/${unique('kubeconfig')}`, renderKubeconfig('it', access));
const secretKeyOf = (name) => ({ namespace: 'slipway-system', name: `member-${name}` });
const joinArgs = (name, from = endpoint) => [
  'join',
  name,
  '--from',
  kubeconfigOf(from),
  '--region',
  'north',
];
const fetchStored = async (name) =>
  parseStoredKubeconfig(secretText(await hub.get(secrets, secretKeyOf(name)), 'value'), name);
const fetchTokens = () => spare.list(secrets, { namespace: ACCOUNT.namespace });
const failure = (text) => ({ status: 1, stdout: '', stderr: expect.stringMatching(text) });

/** A name for a Cluster. After the test, neither the hub nor the member has anything of it. */
function newName() {
  const name = unique('edge');
  onTestFinished(async () => {
    await hub.delete(clusters, { name });
    await untilGone(hub, clusters, { name });
    await spare.delete(clusterRoleBindings, { name: ACCOUNT.name });
    await spare.delete(serviceAccounts, ACCOUNT);
    for (const { metadata } of await fetchTokens()) await spare.delete(secrets, metadata);
  });
  return name;
}

async function expectNothingLeft(name) {
  expect(await fetchTokens()).toEqual([]);
  expect(await spare.get(serviceAccounts, ACCOUNT)).toBeUndefined();
  expect(await spare.get(clusterRoleBindings, { name: ACCOUNT.name })).toBeUndefined();
  expect(await hub.get(secrets, secretKeyOf(name))).toBeUndefined();
  expect(await hub.get(clusters, { name })).toBeUndefined();
}

/** Asks the member without going through its cache of accepted tokens, which a new audience bypasses. */
async function isAccepted({ credentials: { token } }) {
  const audiences = ['https://kubernetes.default.svc', unique('audience')];
  const path = '/apis/authentication.k8s.io/v1/tokenreviews';
  const { status } = await spare.send({
    method: 'POST',
    path,
    body: { spec: { token, audiences } },
  });
  return status.authenticated === true;
}

async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** A proxy with a CA and a login of its own, which does not know the cluster's tokens. Rancher's is one. */
async function startLoginProxy() {
  const ca = await createAuthority('proxy-ca');
  const serving = await issueCertificate(ca, { commonName: 'proxy', hosts: ['127.0.0.1'] });
  async function relay(request, response) {
    if (request.headers.authorization !== 'Bearer login') return response.writeHead(401).end();
    const text = Buffer.concat(await request.toArray()).toString();
    const [code, body] = await spare
      .send({
        method: request.method,
        path: request.url,
        contentType: request.headers['content-type'],
        body: text ? JSON.parse(text) : undefined,
      })
      .then(
        (answer) => [200, answer],
        (error) => [error.code, error.status],
      );
    return response.writeHead(code).end(JSON.stringify(body));
  }
  const server = createServer(serving, (request, response) => void relay(request, response));
  return {
    server: `https://${await listen(server)}`,
    ca: ca.cert,
    credentials: { token: 'login' },
  };
}

describe('the command line', () => {
  test('cannot act with more rights than its kubeconfig or --as gives it', async () => {
    const pause = ['pause', 'cluster/member-1'];
    const lowered = kubeconfigOf({ ...hub.endpoint, impersonate: { user: 'nobody' } });
    const name = newName();
    const results = await Promise.all([
      slipway('--kubeconfig', lowered, ...pause),
      slipway(...pause, '--as', 'nobody', '--as-group', 'a', '--as-group', 'b'),
      slipway(...joinArgs(name, { ...endpoint, impersonate: { user: 'nobody' } })),
    ]);
    expect(results).toEqual(results.map(() => failure('User "nobody" cannot')));
    await expectNothingLeft(name);
  });

  test('tells the API server every part of an identity', async () => {
    const [uid, groups, extra] = ['7', ['a,b', 'c'], { 'example.com/team': ['x', 'y'] }];
    const path = '/apis/authentication.k8s.io/v1/selfsubjectreviews';
    const { status } = await hub
      .as({ user: 'Zoë', uid, groups, extra })
      .send({ method: 'POST', path, body: {} });
    expect(status.userInfo).toEqual({
      username: 'Zoë',
      uid,
      groups: [...groups, 'system:authenticated'],
      extra,
    });
  });

  test('goes through HTTPS_PROXY, except to loopback', async () => {
    const tunnels = new Set();
    const proxy = createProxy().on('connect', ({ url }, client) => {
      tunnels.add(url);
      client.write('HTTP/1.1 200 OK\r\n\r\n');
      const upstream = connect(Number(new URL(hub.endpoint.server).port), '127.0.0.1');
      pipeline(client, upstream, client, () => {});
    });
    const env = { HTTPS_PROXY: await listen(proxy), NO_PROXY: 'other.invalid' };
    // This address is not a loopback one, and yet leads only to this machine.
    const server = hub.endpoint.server.replace('127.0.0.1', '0.0.0.0');
    const remote = renderKubeconfig('hub', { ...hub.endpoint, server, ca: undefined }).replace(
      /^( +)server:/m,
      '$1insecure-skip-tls-verify: true\n$&',
    );
    const ask = (file) => runSlipway(['--kubeconfig', file, 'retry', 'cluster/none'], { env });
    expect(await ask(folder.hubKubeconfig)).toEqual(failure('does not exist'));
    expect([...tunnels]).toEqual([]);
    expect(await ask(folder.write(`state/${unique('remote')}`, remote))).toEqual(
      failure('does not exist'),
    );
    expect([...tunnels]).toEqual([new URL(server).host]);
  });
});

describe('join', () => {
  test('cannot revive a token whose Secret or whose binding was deleted', async () => {
    const name = newName();
    await slipwayOk(...joinArgs(name));
    for (const revoke of [
      async () => spare.delete(secrets, (await fetchTokens())[0].metadata),
      () => spare.delete(clusterRoleBindings, { name: ACCOUNT.name }),
    ]) {
      const old = await fetchStored(name);
      expect(await isAccepted(old)).toBe(true);
      await revoke();
      await slipwayOk(...joinArgs(name));
      expect([await isAccepted(old), await isAccepted(await fetchStored(name))]).toEqual([
        false,
        true,
      ]);
    }
  });

  test('leaves no token behind when it fails at a proxy, and goes past it with --server', async () => {
    const name = newName();
    const join = joinArgs(name, await startLoginProxy());
    expect(await slipway(...join)).toEqual(failure('--server'));
    await expectNothingLeft(name);

    const direct = [...join, '--server', endpoint.server];
    const authority = (ca) => [
      '--certificate-authority',
      folder.write(`state/${unique('ca')}`, ca),
    ];
    expect(await slipway(...direct, ...authority(hub.endpoint.ca))).toEqual(failure('certificate'));
    await expectNothingLeft(name);

    await slipwayOk(...direct, ...authority(endpoint.ca));
    await slipwayOk(...join);
    expect(await fetchStored(name)).toMatchObject({ server: endpoint.server, ca: endpoint.ca });
    await untilStatus(clusters, { metadata: { name } }, { readyNodeCount: 2 });
  });

  test('leaves nothing behind if neither it nor the hub reaches --server', async () => {
    const name = newName();
    const closed = `https://127.0.0.1:${await freePort()}`;
    expect(await slipway(...joinArgs(name), '--server', closed)).toEqual(
      failure('probes fail too'),
    );
    await expectNothingLeft(name);
  });

  test('replaces inline credentials, which rotate cannot revoke', async () => {
    const name = newName();
    const { server, ca, credentials } = endpoint;
    const spec = {
      apiServer: server,
      caData: toBase64(ca),
      certData: toBase64(credentials.cert),
      keyData: toBase64(credentials.key),
    };
    const path = `/apis/${clusters.apiVersion}/clusters`;
    const body = { apiVersion: clusters.apiVersion, kind: 'Cluster', metadata: { name }, spec };
    await hub.send({ method: 'POST', path, query: { fieldManager: 'kubectl' }, body });
    await untilStatus(clusters, body, { readyNodeCount: 2 });
    expect(await slipway('rotate', `cluster/${name}`)).toEqual(failure('slipway join'));

    await slipwayOk(...joinArgs(name));
    const joined = await hub.get(clusters, { name });
    expect(Object.keys(joined.spec).join()).not.toContain('Data');
    expect(joined.spec.secretRef.name).toBe(`member-${name}`);
    expect(await isAccepted(await fetchStored(name))).toBe(true);
  });
});

test("the hub's token for a joined member cannot be used after a rotation, nor one that a crash left", async () => {
  const name = newName();
  await slipwayOk(...joinArgs(name));
  const old = await fetchStored(name);
  const left = { ...ACCOUNT, name: 'slipway-hub-left' };
  await hub.patch(secrets, secretKeyOf(name), {
    metadata: { annotations: { 'slipway.dev/issued-tokens': left.name } },
  });
  await spare.create(secrets, {
    metadata: { ...left, annotations: { 'kubernetes.io/service-account.name': ACCOUNT.name } },
    type: 'kubernetes.io/service-account-token',
  });

  await slipwayOk('rotate', `cluster/${name}`);
  await expect(KubeClient.to(old).list(nodes)).rejects.toMatchObject({ code: 401 });
  expect(await KubeClient.to(await fetchStored(name)).list(nodes)).toHaveLength(2);
  expect(await fetchTokens()).toHaveLength(1);
  const since = Date.now();
  await eventually(async () => {
    const { status } = await hub.get(clusters, { name });
    expect(Date.parse(status.lastKeepAliveTime)).toBeGreaterThan(since);
  });
});
