// These tests use no Peering. They play the part of liqoctl and of the consumers.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { identities, renews, resourceSlices, tenants } from '../../../src/api/liqo.ts';
import {
  configMaps,
  fromBase64,
  namespaces,
  pods,
  roleBindings,
  secretData,
  secrets,
  toBase64,
} from '../../../src/kube/builtin.ts';
import { KubeClient } from '../../../src/kube/client.ts';
import { createCsr } from '../../../src/peering/credentials/csr.ts';
import { fetchKey } from '../../../src/peering/credentials/key-store.ts';
import {
  encodePublicKey,
  newPrivateKey,
  signNonce,
} from '../../../src/peering/credentials/keys.ts';
import { loginOf } from '../../../src/peering/credentials/principals.ts';
import { validityOf } from '../../../src/peering/credentials/validity.ts';
import {
  codeOf,
  configurePeering,
  connectWithIdentity,
  listPeerObjects,
  pod,
  provider,
  PROVIDER,
  registerHub,
  sliceConditions,
  tenantKey,
  untilAnswered,
  untilCode,
} from '../../support/peering/peering.ts';
import { customRequest } from '../../support/peering/signing-requests.ts';
import { jsonIn, needsReferenceData } from '../../support/reference-data.ts';
import {
  eventually,
  folder,
  hub,
  slipwayOk,
  unique,
  untilGone,
  withCondition,
  withReadyReason,
} from '../../support/sandbox/sandbox.ts';

const OPEN = {
  enabled: true,
  offer: { cpu: 100, memory: '1Ti', pods: 10_000, 'ephemeral-storage': '1Ti' },
};
const READY = withCondition('Ready');
const stalled = (reason, message = '') =>
  withCondition('Stalled', { reason, message: expect.stringMatching(message) });
const peerLabel = (id) => ({ 'liqo.io/remote-cluster-id': id });
const base64 = (bytes) => bytes.toString('base64');

async function tenantNamespace(id, member = provider) {
  const name = `liqo-tenant-${id}`;
  await member.apply(namespaces, {
    metadata: { name, labels: { 'liqo.io/tenant-namespace': 'true', ...peerLabel(id) } },
  });
  return name;
}

const untilKey = (member, { metadata }, key) =>
  eventually(async () => {
    const { data } = await member.get(secrets, metadata);
    expect(data?.[key]).toBeDefined();
    return data[key];
  });

async function nonceFor(id, given) {
  const metadata = {
    namespace: await tenantNamespace(id),
    name: 'liqo-nonce',
    labels: { 'liqo.io/nonce': 'true', ...peerLabel(id) },
  };
  const secret = await provider.create(secrets, {
    metadata,
    data: given && secretData({ nonce: given }),
  });
  return fromBase64(await untilKey(provider, secret, 'nonce'));
}

const proofOf = async (id, key, nonce) => ({
  clusterID: id,
  publicKey: base64(encodePublicKey(key)),
  signature: base64(signNonce(nonce, key)),
  csr: base64(await createCsr(loginOf({ consumer: id }), key)),
});

/** A made-up consumer with a nonce and a valid proof. */
async function newGuest(keyType = 'Ed25519') {
  const id = unique('guest');
  const [key, nonce] = await Promise.all([newPrivateKey(keyType), nonceFor(id)]);
  const proof = await proofOf(id, key, nonce);
  const where = tenantKey(id);
  return {
    id,
    key,
    proof,
    namespace: where.namespace,
    within: { namespace: where.namespace },
    apply: (spec) => provider.apply(tenants, { metadata: where, spec: { ...proof, ...spec } }),
    until: (expected) => untilAnswered(provider, tenants, where, expected),
    clientWith: ({ signedCRT }) =>
      KubeClient.to({
        ...provider.endpoint,
        credentials: {
          cert: fromBase64(signedCRT),
          key: key.export({ type: 'pkcs8', format: 'pem' }),
        },
      }),
  };
}

async function expectNothingFor({ id, until }, expected) {
  expect((await until(expected)).status.authParams).toBeUndefined();
  expect(
    (await listPeerObjects(id, provider)).filter((trace) => !/^Tenant|nonce$/.test(trace)),
  ).toEqual([]);
}

beforeAll(registerHub);
beforeAll(async () => {
  await Promise.all([configurePeering(PROVIDER, OPEN), configurePeering('hub', { enabled: true })]);
});

afterAll(async () => {
  for (const { metadata } of await provider.list(tenants)) await provider.delete(tenants, metadata);
  await eventually(async () => expect(await provider.list(tenants)).toEqual([]));
  await Promise.all([configurePeering(PROVIDER, {}), configurePeering('hub', {})]);
});

describe.concurrent("Liqo's four kinds without a Peering", () => {
  test("Liqo's own Tenants, slice and three Renews get the verdicts that they should", async (context) => {
    needsReferenceData(context);
    const vectors = jsonIn('samples/peering/vectors.json');
    const id = vectors.consumerClusterID;
    const where = tenantKey(id);
    await nonceFor(id, vectors.nonce);
    const cases = (expected) => vectors.tenants.filter((each) => each.expected === expected);
    for (const { object } of cases('reject')) {
      await provider.applyManifest(object);
      await expectNothingFor(
        { id, until: (status) => untilAnswered(provider, tenants, where, status) },
        withCondition('Stalled'),
      );
    }
    for (const { object } of cases('accept').toReversed()) {
      await provider.delete(tenants, where);
      await untilGone(provider, tenants, where);
      await provider.delete(secrets, { ...where, name: 'liqo-nonce' });
      await nonceFor(id, vectors.nonce);
      await provider.applyManifest(object);
      await untilAnswered(provider, tenants, where, {
        ...READY,
        tenantNamespace: where.namespace,
        authParams: { signedCRT: expect.any(String) },
      });
    }

    const { object: slice } = vectors.resourceSlice;
    await provider.applyManifest(slice);
    await untilAnswered(provider, resourceSlices, slice.metadata, { reason: 'WrongProvider' });
    await provider.applyManifest({
      ...slice,
      spec: { ...slice.spec, providerClusterID: PROVIDER },
    });
    await untilAnswered(
      provider,
      resourceSlices,
      slice.metadata,
      sliceConditions({ Authentication: 'Accepted', Resources: 'Accepted' }),
    );
    for (const { name, object } of vectors.renews) {
      const [kind, key] = object.spec.resourceSliceRef
        ? [resourceSlices, slice.metadata]
        : [tenants, where];
      const before = (await provider.get(kind, key)).status.authParams.signedCRT;
      await provider.applyManifest(object);
      const { signedCRT } = (await untilAnswered(provider, renews, object.metadata, READY)).status
        .authParams;
      expect(validityOf(signedCRT).expiresAt > validityOf(before).expiresAt, name).toBe(
        object.spec.csr !== undefined,
      );
    }
  });

  test('the hub as a consumer: a signed nonce, an Identity, and a slice whose status comes back', async () => {
    const nonce = await nonceFor('hub');
    const namespace = await tenantNamespace(PROVIDER, hub);
    const labels = { 'liqo.io/signed-nonce': 'true', ...peerLabel(PROVIDER) };
    const signed = await hub.create(secrets, {
      metadata: { namespace, name: 'liqo-signed-nonce', labels },
      data: secretData({ nonce: 'pay to the bearer' }),
    });
    await eventually(async () => {
      const { metadata, data } = await hub.get(secrets, signed.metadata);
      expect([metadata.annotations?.['slipway.dev/refused'], data.signedNonce]).toEqual([
        expect.stringContaining('Only a nonce'),
        undefined,
      ]);
    });
    await hub.patch(secrets, signed.metadata, { data: secretData({ nonce: `${nonce}\n` }) });
    const proof = await proofOf('hub', await fetchKey(hub, { namespace: 'liqo' }), nonce);
    await provider.apply(tenants, {
      metadata: tenantKey('hub'),
      spec: { ...proof, signature: await untilKey(hub, signed, 'signedNonce') },
    });
    const { authParams, tenantNamespace: remote } = (
      await untilAnswered(provider, tenants, tenantKey('hub'), READY)
    ).status;

    const identity = { namespace, name: 'by-hand' };
    const applyIdentity = (more) =>
      hub.apply(identities, {
        metadata: identity,
        spec: {
          clusterID: PROVIDER,
          type: 'ControlPlane',
          namespace: remote,
          authParams: { ...authParams, ...more },
        },
      });
    await applyIdentity({ apiServer: authParams.apiServer.replace('https', 'http') });
    await untilAnswered(hub, identities, identity, stalled('InvalidAddress'));
    await applyIdentity({ ca: toBase64(`${fromBase64(authParams.ca)}\0\0`) });
    await untilAnswered(hub, identities, identity, {
      ...READY,
      kubeconfigSecretRef: { name: 'kubeconfig-by-hand' },
    });
    expect(
      await codeOf(
        (await connectWithIdentity('by-hand', hub)).list(resourceSlices, { namespace: remote }),
      ),
    ).toBe(200);

    const slice = { namespace, name: 'pool' };
    await hub.apply(resourceSlices, {
      metadata: slice,
      spec: { providerClusterID: PROVIDER, resources: { cpu: 1 } },
    });
    await untilAnswered(hub, resourceSlices, slice, { reason: 'MissingLabels' });
    await hub.patch(resourceSlices, slice, {
      metadata: { labels: { 'liqo.io/replication': 'true', 'liqo.io/remoteID': PROVIDER } },
    });
    await untilAnswered(
      hub,
      resourceSlices,
      slice,
      sliceConditions({ Authentication: 'Accepted', Resources: 'Accepted' }),
    );
    expect(await slipwayOk('status', 'resourceslice/pool', '-n', namespace)).toContain(
      `Steps of resourceslice/hub/${namespace}/pool`,
    );

    const expiry = async () => (await hub.get(identities, identity)).status.expiresAt;
    const before = await expiry();
    await hub.patch(identities, identity, {
      metadata: { annotations: { 'liqo.io/renew': 'true' } },
    });
    await eventually(async () =>
      expect(Date.parse(await expiry())).toBeGreaterThan(Date.parse(before)),
    );

    await hub.delete(resourceSlices, slice);
    await untilGone(provider, resourceSlices, { namespace: remote, name: 'pool' });
    await hub.delete(identities, identity);
    await hub.delete(secrets, signed.metadata);
    await eventually(async () => expect(await listPeerObjects(PROVIDER, hub)).toEqual([]));
  });

  test('a CSR with an extra group gets nothing, and "slipway status" shows the step that failed', async () => {
    const guest = await newGuest();
    await guest.apply({
      csr: await customRequest(guest.key, [
        { O: ['liqo.io'] },
        { O: ['admins'] },
        { CN: [guest.id] },
      ]),
    });
    await expectNothingFor(guest, stalled('InvalidCSR', /O=admins.*must be exactly/));
    const printed = await slipwayOk(
      'status',
      `tenant/${guest.id}`,
      '-n',
      guest.namespace,
      '--kubeconfig',
      folder.path(`members/${PROVIDER}.kubeconfig`),
    );
    expect(printed).toMatch(/✗ Verify the signature and the CSR[^]*O=admins/);
  });

  test('a copy that cannot be answered loses its rights and keeps what its pod uses, until it is corrected', async () => {
    const guest = await newGuest();
    await guest.apply();
    await guest.until(READY);
    const labels = {
      'liqo.io/replicated': 'true',
      'liqo.io/originID': guest.id,
      ...peerLabel(guest.id),
    };
    const metadata = { ...guest.within, name: 'pool', labels };
    const csr = base64(await createCsr(loginOf({ consumer: guest.id, slice: 'pool' }), guest.key));
    const send = async (providerClusterID, reason) => {
      const spec = { consumerClusterID: guest.id, providerClusterID, csr, resources: { cpu: 2 } };
      await provider.apply(resourceSlices, { metadata, spec });
      return (await untilAnswered(provider, resourceSlices, metadata, { reason })).status;
    };
    const { namespace, authParams } = await send(PROVIDER, 'Granted');
    const slice = guest.clientWith(authParams);
    await untilCode(() => slice.create(pods, pod(namespace, '500m')), 200);

    await send('elsewhere', 'WrongProvider');
    await untilCode(() => slice.list(pods, { namespace }), 403);
    const { data } = await provider.get(configMaps, { namespace: 'liqo', name: 'slipway-grants' });
    expect(JSON.parse(data[`${guest.id}.pool`])).toEqual({
      suspended: true,
      resources: { cpu: '500m', memory: '128Mi', pods: '1' },
    });

    await send(PROVIDER, 'Granted');
    await untilCode(() => slice.create(pods, pod(namespace, '500m')), 200);
  });

  test('a consumer with an RSA key that may write its Tenant still cannot lift its cordon', async () => {
    const guest = await newGuest('RSA');
    await guest.apply({ tenantCondition: 'Cordoned' });
    const { authParams } = (await guest.until(withReadyReason('Cordoned'))).status;
    const apiGroup = 'rbac.authorization.k8s.io';
    await provider.create(roleBindings, {
      metadata: { namespace: guest.namespace, name: 'bootstrap' },
      roleRef: { apiGroup, kind: 'ClusterRole', name: 'cluster-admin' },
      subjects: [{ apiGroup, kind: 'User', name: guest.id }],
    });
    const edit = (spec) =>
      guest.clientWith(authParams).patch(tenants, tenantKey(guest.id), { spec });
    await untilCode(() => edit({ proxyURL: null }), 200);
    await expect(edit({ tenantCondition: 'Active' })).rejects.toThrow('only the provider');
    await expect(edit({ authzPolicy: 'TolerateNoHandshake' })).rejects.toThrow('only the provider');
    const client = guest.clientWith(authParams);
    await expect(
      client.patch(tenants, tenantKey(guest.id), { metadata: { finalizers: null } }),
    ).rejects.toThrow('finalizers');
    await expect(
      client.apply(tenants, { metadata: { ...guest.within, name: 'second' }, spec: guest.proof }),
    ).rejects.toThrow('one Tenant');
  });
});
