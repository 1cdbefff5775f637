import { once } from 'node:events';
import { createServer } from 'node:net';
import { connect } from 'node:tls';
import { beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { TEMPORAL_HOST, TEMPORAL_SECRET } from '../../../src/install/bundled-temporal.ts';
import { secrets, secretText } from '../../../src/kube/builtin.ts';
import { ensureCertificates } from '../../../workers/temporal-proxy/certificates.ts';
import { TlsProxy } from '../../../workers/temporal-proxy/tls-proxy.ts';
import { MemoryServer } from '../../support/kube/memory-server.ts';

const YEAR_MS = 365 * 24 * 60 * 60 * 1000;

/** A hub on which the chart has made the Secret, and the proxy has filled it. */
async function installed() {
  const { client: hub } = new MemoryServer('hub');
  await hub.create(secrets, { metadata: TEMPORAL_SECRET, data: {} });
  const server = await ensureCertificates(hub);
  const secret = await hub.get(secrets, TEMPORAL_SECRET);
  const [cert, key] = ['CERT', 'KEY'].map((part) =>
    secretText(secret, `TEMPORAL_TLS_CLIENT_${part}_DATA`),
  );
  return { hub, server, client: { cert, key } };
}

describe("the certificates of the chart's Temporal server", () => {
  test('are kept until half of their life is over, or until one is removed', async () => {
    const { hub, server } = await installed();
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 4 * YEAR_MS });
    onTestFinished(() => vi.useRealTimers());
    expect(await ensureCertificates(hub)).toEqual(server);
    vi.setSystemTime(Date.now() + 2 * YEAR_MS);
    const renewed = await ensureCertificates(hub);
    expect(renewed.ca).not.toBe(server.ca);
    await hub.patch(secrets, TEMPORAL_SECRET, { data: { 'server.key': null } });
    expect((await ensureCertificates(hub)).ca).not.toBe(renewed.ca);
  });
});

describe('the proxy', () => {
  let ours, theirs;
  beforeAll(async () => void ([ours, theirs] = await Promise.all([installed(), installed()])));

  async function startProxy() {
    let callers = 0;
    const upstream = createServer((socket) =>
      socket.on('error', () => {}).write(`caller ${++callers}`),
    );
    await once(upstream.listen(0, '127.0.0.1'), 'listening');
    const host = '127.0.0.1';
    const proxy = new TlsProxy(ours.server, { host, port: upstream.address().port });
    const port = await proxy.listen({ host, port: 0 });
    onTestFinished(() => [proxy, upstream].forEach((each) => each.close()));
    function call(credentials, { ca } = ours.server) {
      const socket = connect({ host, port, servername: TEMPORAL_HOST, ca, ...credentials });
      const closed = new Promise((resolve) => socket.on('error', () => {}).on('close', resolve));
      const data = new Promise((resolve) => socket.on('data', (chunk) => resolve(String(chunk))));
      return { closed, answer: Promise.race([data, closed.then(() => 'refused')]) };
    }
    return { proxy, call };
  }

  test('lets only the generated client certificate reach the server', async () => {
    const { call } = await startProxy();
    const { cert, key } = ours.server;
    for (const credentials of [{}, theirs.client, { cert, key }]) {
      expect(await call(credentials).answer).toBe('refused');
    }
    expect(await call(ours.client).answer).toBe('caller 1');
  });

  test('ends the connections of a certificate that was replaced', async () => {
    const { proxy, call } = await startProxy();
    const open = call(ours.client);
    await open.answer;
    proxy.replaceIdentity(theirs.server);
    await open.closed;
    expect(await call(ours.client, theirs.server).answer).toBe('refused');
    expect(await call(theirs.client, theirs.server).answer).toBe('caller 2');
  });
});
