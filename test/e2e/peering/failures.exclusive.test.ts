import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { pipeline } from 'node:stream';
import { afterEach, expect, onTestFinished, test } from 'vitest';
import { clusters } from '../../../src/api/cluster.ts';
import { identities, resourceSlices, tenants } from '../../../src/api/liqo.ts';
import { peerings } from '../../../src/api/peering.ts';
import { configMaps, namespaces, roleBindings } from '../../../src/kube/builtin.ts';
import { startFrontEnd } from '../../support/peering/front-end.ts';
import {
  applyPeering,
  certificateOf,
  configurePeering,
  connectWithIdentity,
  consumer,
  CONTROL_PLANE,
  listPeerObjects,
  onConsumer,
  provider,
  PROVIDER,
  registerHub,
  tenantKey,
  unpeer,
  unpeerAll,
  untilAnswered,
  untilNoPeerObjects,
  untilPeered,
} from '../../support/peering/peering.ts';
import {
  eventually,
  hub,
  members,
  slipway,
  untilStatus,
  whileFrozen,
  withReadyReason,
} from '../../support/sandbox/sandbox.ts';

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
  onTestFinished(() => {
    front.close();
    proxy.close();
  });

  const peering = await applyPeering({ slices: [{ name: 'far', resources: { cpu: 1 } }] });
  await untilPeered(peering);
  const { serialNumber } = certificateOf(await connectWithIdentity(CONTROL_PLANE));
  await hub.patch(peerings, peering.metadata, { spec: { apiServer: front.apiServer } });
  await untilStatus(
    peerings,
    peering,
    withReadyReason('CredentialNotWorking', /certificate.*spec\.caData/),
  );

  const proxyURL = `http://127.0.0.1:${proxy.address().port}`;
  await hub.patch(peerings, peering.metadata, { spec: { caData: front.caData, proxyURL } });
  await untilPeered(peering);
  expect(certificateOf(await connectWithIdentity(CONTROL_PLANE)).serialNumber).toBe(serialNumber);
  await eventually(async () =>
    expect((await connectWithIdentity('resourceslice-far')).endpoint).toMatchObject({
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
  await untilStatus(peerings, peering, withReadyReason('Peered', "tried by the hub's own route"));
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
    await eventually(async () => expect(await listPeerObjects(PROVIDER, consumer)).toEqual([]));
  });
  await provider.patch(tenants, tenantKey(), { spec: { tenantCondition: 'Drained' } });
  await untilAnswered(provider, tenants, tenantKey(), withReadyReason('Drained'));
  expect(await provider.list(roleBindings, { namespace: tenantKey().namespace })).toEqual([]);
  await provider.patch(tenants, tenantKey(), { spec: { tenantCondition: 'Active' } });

  const next = await applyPeering();
  await consumer.patch(configMaps, brake.metadata, { metadata: { finalizers: null } });
  await untilPeered(next);
  await unpeer(next);
  await untilNoPeerObjects();
});

test('two members and the hub peer in all six directions at once, and nothing is doubled or left behind', async () => {
  onTestFinished(await registerHub());
  const servers = { ...members, hub };
  const names = Object.keys(servers);
  const offer = { cpu: 8, memory: '64Gi', pods: 1000 };
  await Promise.all(names.map((name) => configurePeering(name, { offer })));
  onTestFinished(() => Promise.all(names.map((name) => configurePeering(name, {}))));

  const pairs = names.flatMap((from) =>
    names.filter((to) => to !== from).map((to) => ({ from, to })),
  );
  expect(pairs).toHaveLength(6);
  await Promise.all(
    pairs.map(async ({ from, to }) => {
      const slices = [{ name: `to-${to}`, resources: { cpu: 1 } }];
      await untilPeered(await applyPeering({ consumer: from, provider: to, slices }));
    }),
  );
  for (const { from, to } of pairs) {
    const count = async (server, kind, peer) =>
      (await server.list(kind, { namespace: `liqo-tenant-${peer}` })).length;
    expect([
      await count(servers[to], tenants, from),
      await count(servers[from], identities, to),
      await count(servers[to], resourceSlices, from),
    ]).toEqual([1, 2, 2]);
    expect(
      (await listPeerObjects(from, servers[to])).filter((trace) =>
        /^(CertificateSigningRequest|grant)|nonce/.test(trace),
      ),
    ).toEqual([`grant ${from}.to-${to}`, 'Secret liqo-nonce', 'Secret liqo-signed-nonce']);
  }

  await unpeerAll();
  await eventually(async () => {
    const traces = await Promise.all(
      pairs.map(({ from, to }) => listPeerObjects(from, servers[to])),
    );
    expect(traces.flat()).toEqual([]);
  });
});
