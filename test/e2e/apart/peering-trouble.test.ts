import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { pipeline } from 'node:stream';
import { afterEach, expect, onTestFinished, test } from 'vitest';
import { clusters } from '../../../src/api/cluster.ts';
import { identities, resourceSlices, tenants } from '../../../src/api/liqo.ts';
import { peerings } from '../../../src/api/peering.ts';
import {
  configMaps,
  namespaces,
  roleBindings,
  secretData,
  secrets,
} from '../../../src/kube/builtin.ts';
import { newNonce } from '../../../src/peering/credentials/keys.ts';
import { sandboxRestart } from '../../../src/sandbox/sandbox.ts';
import { certifiedUser, startFrontEnd } from '../../support/front-end.ts';
import {
  applyPeering,
  certificateOf,
  clientOf,
  configure,
  consumer,
  CONTROL_PLANE,
  onConsumer,
  onProvider,
  provider,
  PROVIDER,
  registerHub,
  saying,
  tenantKey,
  tracesOf,
  unpeer,
  unpeerAll,
  untilAnswered,
  untilNoTraces,
  untilPeered,
} from '../../support/peering.ts';
import {
  eventually,
  folder,
  hub,
  members,
  slipway,
  untilStatus,
  whileFrozen,
  withCondition,
} from '../../support/sandbox.ts';

afterEach(unpeerAll);

test('a new address and a proxy reach the consumer with the same certificate, and a wrong one is not called Ready', async () => {
  const front = await startFrontEnd(provider);
  const tunnels = [];
  const proxy = createServer().on('connect', ({ url }, client) => {
    tunnels.push(`https://${url}`);
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    pipeline(client, connect(new URL(front.apiServer).port, '127.0.0.1'), client, () => {});
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => (front.close(), proxy.close(), undefined));

  const peering = await applyPeering({ slices: [{ name: 'far', resources: { cpu: 1 } }] });
  await untilPeered(peering);
  const { serialNumber } = certificateOf(await clientOf(CONTROL_PLANE));
  await hub.patch(peerings, peering.metadata, { spec: { apiServer: front.apiServer } });
  await untilStatus(peerings, peering, saying('CredentialNotWorking', /certificate.*spec\.caData/));

  const proxyURL = `http://127.0.0.1:${proxy.address().port}`;
  await hub.patch(peerings, peering.metadata, { spec: { caData: front.caData, proxyURL } });
  await untilPeered(peering);
  expect(certificateOf(await clientOf(CONTROL_PLANE)).serialNumber).toBe(serialNumber);
  await eventually(async () =>
    expect((await clientOf('resourceslice-far')).endpoint).toMatchObject({
      server: front.apiServer,
      proxyURL,
    }),
  );
  expect(tunnels).toContain(front.apiServer);

  const { apiServer, caData } = (await hub.get(clusters, { name: PROVIDER })).spec;
  const reachBy = (spec) => hub.patch(clusters, { name: PROVIDER }, { spec });
  onTestFinished(() => reachBy({ apiServer, caData, proxyURL: null }));
  await reachBy({ apiServer: front.apiServer, caData: front.caData, proxyURL });
  await hub.patch(peerings, peering.metadata, { spec: { proxyURL: null } });
  await untilStatus(peerings, peering, saying('Peered', "tried by the hub's own route"));
});

test('where Ed25519 is refused it says so, and a new Peering with RSA works in spite of leftovers', async () => {
  const {
    close,
    hold: _,
    ...address
  } = await startFrontEnd(provider, (request) =>
    request.socket.getPeerX509Certificate()?.publicKey.asymmetricKeyType === 'ed25519'
      ? undefined
      : certifiedUser(request),
  );
  onTestFinished(close);
  const first = await applyPeering(address);
  await untilStatus(peerings, first, saying('CredentialNotWorking', 'keyType RSA'));
  const { metadata, data } = await provider.get(secrets, onProvider('liqo-remote-certificate'));
  await unpeer(first);

  const leave = (member, key, labels, content) =>
    member.create(secrets, { metadata: { ...key, labels }, data: content });
  const stale = secretData({ nonce: newNonce(), signedNonce: 'old' });
  await leave(provider, onProvider(metadata.name), metadata.labels, data);
  await leave(
    provider,
    onProvider('liqo-nonce'),
    { ...metadata.labels, 'liqo.io/nonce': 'true' },
    stale,
  );
  await leave(
    consumer,
    onConsumer('liqo-signed-nonce'),
    { 'liqo.io/remote-cluster-id': PROVIDER, 'liqo.io/signed-nonce': 'true' },
    stale,
  );
  const second = await applyPeering({ ...address, keyType: 'RSA' });
  await untilPeered(second);
  expect(certificateOf(await clientOf(CONTROL_PLANE)).publicKey.asymmetricKeyType).toBe('rsa');
  expect((await provider.get(secrets, onProvider('liqo-nonce'))).data.nonce).not.toBe(stale.nonce);
  await unpeer(second);
  await untilNoTraces();
});

test('a Peering waits for a Cluster that is not there, and a half-made one is removed', async () => {
  const absent = await applyPeering({ provider: 'nowhere' });
  await untilStatus(peerings, absent, saying('ClusterUnavailable', 'nowhere is not registered'));
  await configure(PROVIDER, { trustedKeys: [] });
  onTestFinished(() => configure(PROVIDER, {}));
  const refused = await applyPeering();
  await untilStatus(peerings, refused, withCondition('Stalled', { reason: 'UntrustedKey' }));
  await unpeerAll();
  await untilNoTraces();
});

test('unpeering ends while the provider is gone and the tenant namespace is terminating, and a new Peering follows', async () => {
  const peering = await applyPeering({ slices: [{ name: 'lost', resources: { cpu: 1 } }] });
  await untilPeered(peering);
  const { namespace } = onConsumer();
  const brake = await consumer.create(configMaps, {
    metadata: { namespace, name: 'brake', finalizers: ['example.invalid/brake'] },
  });
  await whileFrozen(PROVIDER, async () => {
    await consumer.delete(namespaces, { name: namespace });
    await untilStatus(clusters, { metadata: { name: PROVIDER } }, { state: 'Offline' });
    expect(await slipway('unpeer', peering.metadata.name, '--force')).toMatchObject({
      status: 0,
      stderr: expect.stringContaining(`${PROVIDER} cannot be reached`),
    });
    await eventually(async () => expect(await tracesOf(PROVIDER, consumer)).toEqual([]));
  });
  await provider.patch(tenants, tenantKey(), { spec: { tenantCondition: 'Drained' } });
  await untilAnswered(provider, tenants, tenantKey(), saying('Drained'));
  expect(await provider.list(roleBindings, { namespace: tenantKey().namespace })).toEqual([]);
  await provider.patch(tenants, tenantKey(), { spec: { tenantCondition: 'Active' } });

  const next = await applyPeering();
  await consumer.patch(configMaps, brake.metadata, { metadata: { finalizers: null } });
  await untilPeered(next);
  await unpeer(next);
  await untilNoTraces();
});

test('SIGKILL of the worker after each write of a handshake doubles nothing', async () => {
  onTestFinished(await registerHub());
  const servers = { ...members, hub };
  const fronts = {};
  for (const [name, server] of Object.entries(servers)) {
    const { apiServer, caData } = (await hub.get(clusters, { name })).spec;
    const front = (fronts[name] = await startFrontEnd(server));
    const peering = { offer: { cpu: 8, memory: '64Gi', pods: 1000 } };
    await hub.patch(
      clusters,
      { name },
      { spec: { apiServer: front.apiServer, caData: front.caData, peering } },
    );
    onTestFinished(async () => {
      await hub.patch(clusters, { name }, { spec: { apiServer, caData } });
      await configure(name, {});
      front.close();
    });
  }

  // Six directions, so that one blow lands on six different steps.
  const names = Object.keys(servers);
  const pairs = names.flatMap((from) =>
    names.filter((to) => to !== from).map((to) => ({ from, to })),
  );
  const onProviderSide =
    (call) =>
    ({ from, to }) =>
      fronts[to].hold(new RegExp(call.replaceAll('PEER', from)));
  const onConsumerSide =
    (call) =>
    ({ from, to }) =>
      fronts[from].hold(new RegExp(call.replaceAll('PEER', to)));
  const rounds = [
    [
      onProviderSide('^POST \\S+/liqo-tenant-PEER/secrets.*liqo-nonce'),
      onConsumerSide('^POST \\S+/liqo-tenant-PEER/secrets.*liqo-signed-nonce'),
      onProviderSide('^PATCH \\S+/tenants/PEER'),
      onProviderSide('^PATCH \\S+/liqo-tenant-PEER/rolebindings'),
      onProviderSide('^POST \\S+/certificatesigningrequests.*"PEER"'),
      onProviderSide('^PUT \\S+/approval.*"PEER"'),
    ],
    [
      onProviderSide('^PATCH \\S+/liqo-tenant-PEER/secrets/liqo-remote-certificate '),
      onConsumerSide('^PATCH \\S+/identities/controlplane-PEER'),
      onConsumerSide('^PATCH \\S+/secrets/kubeconfig-controlplane-PEER'),
      onConsumerSide('^PATCH \\S+/liqo-tenant-PEER/resourceslices/to-PEER'),
      onProviderSide('^PATCH \\S+/liqo-tenant-PEER/resourceslices/to-'),
      onProviderSide('^PATCH \\S+/namespaces/slice-PEER-\\S+/resourcequotas'),
    ],
  ];
  const [early, late] = rounds.map((steps) =>
    Promise.all(steps.map((holdAt, index) => holdAt(pairs[index]))),
  );
  const made = await Promise.all(
    pairs.map(({ from, to }) =>
      applyPeering({
        consumer: from,
        provider: to,
        slices: [{ name: `to-${to}`, resources: { cpu: 1 } }],
      }),
    ),
  );
  for (const held of [early, late]) {
    await held;
    await sandboxRestart(folder, 'worker');
  }

  await Promise.all(made.map(untilPeered));
  for (const { from, to } of pairs) {
    const count = async (server, kind, peer) =>
      (await server.list(kind, { namespace: `liqo-tenant-${peer}` })).length;
    expect([
      await count(servers[to], tenants, from),
      await count(servers[from], identities, to),
      await count(servers[to], resourceSlices, from),
    ]).toEqual([1, 2, 2]);
    expect(
      (await tracesOf(from, servers[to])).filter((trace) =>
        /^(CertificateSigningRequest|grant)|nonce/.test(trace),
      ),
    ).toEqual([`grant ${from}.to-${to}`, 'Secret liqo-nonce', 'Secret liqo-signed-nonce']);
  }
  await unpeerAll();
  await eventually(async () =>
    expect(
      (await Promise.all(pairs.map(({ from, to }) => tracesOf(from, servers[to])))).flat(),
    ).toEqual([]),
  );
});
