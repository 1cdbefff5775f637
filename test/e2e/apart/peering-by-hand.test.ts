// No Peering here: the tests play liqoctl and the consumers, honest or not.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { identities, renews, resourceSlices, tenants } from '../../../src/api/liqo.ts';
import {
  clusterRoleBindings,
  configMaps,
  fromBase64,
  namespaces,
  pods,
  resourceQuotas,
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
  keyFingerprintOf,
  newPrivateKey,
  signNonce,
} from '../../../src/peering/credentials/keys.ts';
import { loginOf } from '../../../src/peering/credentials/principals.ts';
import { validityOf } from '../../../src/peering/credentials/validity.ts';
import {
  clientOf,
  codeOf,
  configure,
  pod,
  provider,
  PROVIDER,
  registerHub,
  saying,
  tenantKey,
  tracesOf,
  untilAnswered,
  untilCode,
  verdicts,
} from '../../support/peering.ts';
import { jsonIn, needsReferenceData } from '../../support/reference-data.ts';
import { oddRequest } from '../../support/requests.ts';
import {
  eventually,
  folder,
  hub,
  slipwayOk,
  unique,
  untilGone,
  withCondition,
} from '../../support/sandbox.ts';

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

/** A made-up consumer with a nonce and a good proof. */
async function newGuest({ id = unique('guest'), keyType = 'Ed25519', nonce: given } = {}) {
  const [key, nonce] = await Promise.all([newPrivateKey(keyType), nonceFor(id, given)]);
  const proof = await proofOf(id, key, nonce);
  const where = tenantKey(id);
  const copyLabels = { 'liqo.io/replicated': 'true', 'liqo.io/originID': id, ...peerLabel(id) };
  return {
    id,
    key,
    nonce,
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
    async send(kind, name, spec, expected) {
      const metadata = { namespace: where.namespace, name, labels: copyLabels };
      await provider.apply(kind, { metadata, spec: { consumerClusterID: id, ...spec } });
      return untilAnswered(provider, kind, metadata, expected);
    },
  };
}

async function expectNothingFor({ id, until }, expected) {
  expect((await until(expected)).status.authParams).toBeUndefined();
  expect((await tracesOf(id, provider)).filter((trace) => !/^Tenant|nonce$/.test(trace))).toEqual(
    [],
  );
}

beforeAll(registerHub);
beforeAll(async () => {
  await Promise.all([configure(PROVIDER, OPEN), configure('hub', { enabled: true })]);
});

afterAll(async () => {
  for (const { metadata } of await provider.list(tenants)) await provider.delete(tenants, metadata);
  await eventually(async () => expect(await provider.list(tenants)).toEqual([]));
  await Promise.all([configure(PROVIDER, {}), configure('hub', {})]);
});

describe.concurrent('at once', () => {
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
      verdicts({ Authentication: 'Accepted', Resources: 'Accepted' }),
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
      await codeOf((await clientOf('by-hand', hub)).list(resourceSlices, { namespace: remote })),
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
      verdicts({ Authentication: 'Accepted', Resources: 'Accepted' }),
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
    await eventually(async () => expect(await tracesOf(PROVIDER, hub)).toEqual([]));
  });

  test('a forged signature or an extra group gets nothing, and status says why', async () => {
    const guest = await newGuest();
    await guest.apply({
      signature: base64(signNonce(guest.nonce, await newPrivateKey('Ed25519'))),
    });
    await expectNothingFor(guest, stalled('SignatureVerificationFailed'));
    await guest.apply({
      csr: await oddRequest(guest.key, [{ O: ['liqo.io'] }, { O: ['admins'] }, { CN: [guest.id] }]),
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

  test('a key cannot be swapped, and a nonce works once', async () => {
    const guest = await newGuest({ keyType: 'RSA' });
    await guest.apply();
    const { authParams } = (await guest.until(READY)).status;
    const thief = await proofOf(guest.id, await newPrivateKey('Ed25519'), guest.nonce);
    await guest.apply(thief);
    expect((await guest.until(stalled('KeyChanged'))).status.authParams).toEqual(authParams);

    const neighbour = await newGuest({ nonce: guest.nonce });
    await neighbour.apply();
    await expectNothingFor(neighbour, stalled('NonceReused'));

    // Torn out without its clean-up, the Tenant leaves a nonce that still knows its key.
    await provider.patch(tenants, tenantKey(guest.id), {
      metadata: { annotations: { 'slipway.dev/paused': 'true' } },
    });
    await provider.delete(tenants, tenantKey(guest.id));
    await provider.patch(tenants, tenantKey(guest.id), { metadata: { finalizers: null } });
    await guest.apply(thief);
    expect((await guest.until(stalled('NonceReused'))).status.authParams).toBeUndefined();

    await provider.delete(tenants, tenantKey(guest.id));
    await eventually(async () => expect(await tracesOf(guest.id, provider)).toEqual([]));
    await guest.apply();
    await expectNothingFor(guest, stalled('NonceNotFound'));
    expect(await codeOf(guest.clientWith(authParams).list(resourceSlices, guest.within))).toBe(403);
  });

  test('a slice or a Renew gets no certificate for another subject, key or identity', async () => {
    const guest = await newGuest();
    await guest.apply();
    const { authParams } = (await guest.until(READY)).status;
    const { user } = loginOf({ consumer: guest.id, slice: 'pool' });
    const other = await newPrivateKey('Ed25519');
    for (const csr of [
      await oddRequest(guest.key, [{ O: [guest.id] }, { O: ['admins'] }, { CN: [user] }]),
      await oddRequest(other, [{ O: [guest.id] }, { CN: [user] }]),
    ]) {
      const { status } = await guest.send(
        resourceSlices,
        'pool',
        { csr },
        verdicts({ Authentication: 'Denied', Resources: 'Denied' }),
      );
      expect([status.authParams, status.resources, status.message]).toEqual([
        undefined,
        undefined,
        expect.stringContaining('spec.csr'),
      ]);
    }
    const refusals = [
      [
        {
          identityType: 'ControlPlane',
          csr: await oddRequest(other, [{ O: ['liqo.io'] }, { CN: [guest.id] }]),
        },
        stalled('InvalidCSR'),
      ],
      [
        {
          identityType: 'ControlPlane',
          csr: await oddRequest(guest.key, [{ O: ['liqo.io'] }, { CN: ['admin'] }]),
        },
        stalled('InvalidCSR'),
      ],
      [
        { identityType: 'ResourceSlice', resourceSliceRef: { name: 'pool' }, csr: guest.proof.csr },
        saying('UnknownIdentity'),
      ],
      [{ identityType: 'Administrator' }, saying('UnknownIdentity')],
    ];
    for (const [spec, expected] of refusals) {
      expect(
        (await guest.send(renews, unique('renew'), spec, expected)).status.authParams,
      ).toBeUndefined();
    }
    expect((await guest.until(READY)).status.authParams).toEqual(authParams);

    // Liqo 1.0 names the provider. It is answered, from the Tenant's own request.
    const misnamed = await oddRequest(guest.key, [{ O: ['liqo.io'] }, { CN: [PROVIDER] }]);
    const { status } = await guest.send(
      renews,
      'old',
      { identityType: 'ControlPlane', csr: misnamed },
      READY,
    );
    expect(
      await codeOf(guest.clientWith(status.authParams).list(resourceSlices, guest.within)),
    ).toBe(200);
  });

  test("an ID that is reserved, has rights already, or is the provider's own is refused", async () => {
    const privileged = unique('ops');
    const apiGroup = 'rbac.authorization.k8s.io';
    await provider.create(clusterRoleBindings, {
      metadata: { name: privileged },
      roleRef: { apiGroup, kind: 'ClusterRole', name: 'view' },
      subjects: [{ apiGroup, kind: 'Group', name: privileged }],
    });
    for (const [id, cause] of [
      ['admin', 'reserved'],
      [PROVIDER, "provider's own"],
      [privileged, 'already has rights'],
    ]) {
      const guest = await newGuest({ id });
      await guest.apply();
      await expectNothingFor(guest, stalled('InvalidClusterID', cause));
      await provider.delete(secrets, { namespace: guest.namespace, name: 'liqo-nonce' });
    }
  });

  test('a Tenant outside its namespace is told so, and cannot harm the real one', async () => {
    const guest = await newGuest();
    await guest.apply();
    const { authParams } = (await guest.until(READY)).status;
    const stray = { namespace: 'default', name: guest.id };
    await provider.apply(tenants, { metadata: stray, spec: guest.proof });
    await untilAnswered(
      provider,
      tenants,
      stray,
      stalled('WrongLabels', 'liqo.io/tenant-namespace=true'),
    );
    await provider.patch(tenants, stray, {
      metadata: { finalizers: ['tenant.liqo.io/finalizer'] },
      spec: { tenantCondition: 'Drained' },
    });
    await provider.delete(tenants, stray);
    await untilGone(provider, tenants, stray);
    expect(await codeOf(guest.clientWith(authParams).list(resourceSlices, guest.within))).toBe(200);
  });

  test('a consumer that may write its Tenant still cannot lift its cordon', async () => {
    const guest = await newGuest();
    await guest.apply({ tenantCondition: 'Cordoned' });
    const { authParams } = (await guest.until(saying('Cordoned'))).status;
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

  test('a copy that is made unanswerable, or says that it is in progress, keeps nothing by it', async () => {
    const guest = await newGuest();
    await guest.apply();
    const { authParams } = (await guest.until(READY)).status;
    const { user } = loginOf({ consumer: guest.id, slice: 'pool' });
    const namesake = await provider.apply(tenants, {
      metadata: { ...guest.within, name: 'namesake' },
      spec: { clusterID: user },
    });
    const spec = {
      csr: base64(await createCsr(loginOf({ consumer: guest.id, slice: 'pool' }), guest.key)),
      resources: { cpu: 2 },
    };
    const granted = verdicts({ Authentication: 'Accepted', Resources: 'Accepted' });
    const { metadata, status } = await guest.send(resourceSlices, 'pool', spec, granted);
    await provider.delete(tenants, namesake.metadata);
    const { namespace } = status;
    const slice = guest.clientWith(status.authParams);
    await untilCode(() => slice.create(pods, pod(namespace, '500m')), 200);

    const forger = guest.clientWith(authParams);
    const forgery = { status: { phase: 'Progressing', resources: { cpu: '64' } } };
    // A pass that is under way overwrites a forgery without seeing it.
    await eventually(async () => {
      const { notice } = (await provider.get(resourceSlices, metadata)).status;
      if (!notice) await forger.patch(resourceSlices, metadata, forgery, 'status');
      expect(notice).toBeDefined();
    });
    await untilAnswered(provider, resourceSlices, metadata, {
      phase: 'Ready',
      notice: expect.stringContaining('cpu 64'),
      resources: status.resources,
    });

    await guest.send(
      resourceSlices,
      'pool',
      { ...spec, providerClusterID: 'elsewhere' },
      { reason: 'WrongProvider', ...verdicts({ Authentication: 'Accepted', Resources: 'Denied' }) },
    );
    await untilCode(() => slice.list(pods, { namespace }), 403);
    const quota = await provider.get(resourceQuotas, { namespace, name: 'slipway-grant' });
    expect(new Set(Object.values(quota.spec.hard))).toEqual(new Set(['0']));
    const { data } = await provider.get(configMaps, { namespace: 'liqo', name: 'slipway-grants' });
    expect(JSON.parse(data[`${guest.id}.pool`]), 'only what its pod holds').toEqual({
      suspended: true,
      resources: { cpu: '500m', memory: '128Mi', pods: '1' },
    });
    await guest.send(resourceSlices, 'pool', spec, granted);
    await untilCode(() => slice.create(pods, pod(namespace, '500m')), 200);
  });

  test('TolerateNoHandshake needs no key, and its slices still get credentials', async () => {
    const guest = await newGuest();
    await guest.apply({
      authzPolicy: 'TolerateNoHandshake',
      publicKey: undefined,
      signature: undefined,
      csr: undefined,
    });
    const { status } = await guest.until({ ...READY, tenantNamespace: guest.namespace });
    expect(status.authParams).toBeUndefined();
    expect(await provider.list(roleBindings, guest.within)).toEqual([]);
    const csr = base64(await createCsr(loginOf({ consumer: guest.id, slice: 'pool' }), guest.key));
    await guest.send(
      resourceSlices,
      'pool',
      { csr },
      verdicts({ Authentication: 'Accepted', Resources: 'Accepted' }),
    );
  });
});

test('with trustedKeys only those get in, and one that is struck off loses its rights', async () => {
  const [known, stranger] = await Promise.all([newGuest(), newGuest()]);
  for (const { metadata } of await provider.list(tenants)) await provider.delete(tenants, metadata);
  await configure(PROVIDER, { ...OPEN, trustedKeys: [keyFingerprintOf(known.key)] });
  await Promise.all([known.apply(), stranger.apply()]);
  const client = known.clientWith((await known.until(READY)).status.authParams);
  await expectNothingFor(stranger, stalled('UntrustedKey', keyFingerprintOf(stranger.key)));
  await untilCode(() => client.list(resourceSlices, known.within), 200);
  await configure(PROVIDER, { ...OPEN, trustedKeys: [] });
  await known.until(stalled('UntrustedKey'));
  await untilCode(() => client.list(resourceSlices, known.within), 403);
});
